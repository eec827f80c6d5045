"""A run's conclusions in plain words, for the terminal and the page alike."""

from collections import Counter

from starfold.catalogue.calibration import FAMILIES
from starfold.catalogue.metrics import lookup
from starfold.record.findings import Calibration
from starfold.record.schema import Record
from starfold.report.text import counted, number, percent

# The numbers to read first.
KEY_METRICS = (
    "calibration.p",
    "search.gap",
    "refits.recurrence_mean",
    "consensus.contrast",
    "refits.unresolved_mass",
    "truth.recovery",
)
LEVELS = {"groups_supported": "strong", "not_tested": "middling", "not_supported": "weak"}


def headline(record: Record) -> str:
    if not record.groups:
        return "No groups were found"
    return {
        "groups_supported": "Groups are supported",
        "not_supported": "No groups are supported",
        "not_tested": "Groups were found, but not tested",
    }[record.verdict]


def account(record: Record) -> list[str]:
    """What was found, what the test says, and how the groups fared in the refits."""
    rows = counted(record.metrics["table.rows"] or 0, "row")
    if not record.groups:
        return [f"The fit calls all {rows} noise."]
    share = record.metrics["groups.noise_share"]
    noise = f"{percent(share)} left as noise" if share else "no noise"
    found = f"The fit finds {counted(len(record.groups), 'group')} in {rows}, with {noise}."
    return [f"{found} {_test(record)}", *([_recurrence(record)] if record.consensus else [])]


def outcome(test: Calibration) -> str:
    copies = FAMILIES[test.family].title
    if test.p is None:
        return (
            f"The test against {copies} was skipped, because no division of the table repeats "
            "well enough to stand out from them."
        )
    reached = f"Of {len(test.copy_statistics)} {copies}, {test.exceedances or 'none'}"
    floor = ", the lowest that this many copies can give" if test.at_floor else ""
    return f"{reached} scored as well as the table (p = {test.p:.3g}{floor})."


def disclosures(record: Record) -> list[str]:
    """Whatever a reader would wrongly assume if it went unsaid."""
    metrics = record.metrics

    def sample(key: str) -> str:
        return f"a seeded sample of {number(metrics.get(key))} rows"

    distinct = metrics.get("table.distinct_rows") or 0
    sampled_pairs = (metrics.get("consensus.pair_rows") or distinct) < distinct
    repeats = counted(metrics.get("table.repeated_rows") or 0, "repeated row")
    notes = {
        "Each refit first moved the values by their measurement errors.": "refits.perturbed",
        f"Distinct rows were fitted once, and stand for {repeats} too.": "table.repeated_rows",
        f"Settings were scored on {sample('search.rows')}.": "search.sampled",
        f"The calibration used {sample('calibration.rows')}.": "calibration.sampled",
        "Nearest neighbours were found by a seeded, approximate search.": "neighbours.approximate",
    }
    said = [note for note, key in notes.items() if metrics.get(key)]
    if sampled_pairs:
        said.append(f"The contrast was measured on {sample('consensus.pair_rows')}.")
    lost = record.table.left_out.items()
    return said + [f"Left out: {counted(rows, 'row')} ({reason})." for reason, rows in lost if rows]


def _test(record: Record) -> str:
    if not record.calibration:
        return "A table without groups can be cut up too, and no test has ruled that out."
    result = outcome(record.calibration[0])
    if record.verdict == "groups_supported":
        return f"The table has more structure than copies of it that hold no groups. {result}"
    if len(record.groups) == 1:
        return f"One group is no division of the table, whatever the test says. {result}"
    return f"They may be mere slices of one population. {result}"


def _recurrence(record: Record) -> str:
    metric = lookup("refits.recurrence_mean")
    found = Counter(metric.band(group.recurrence) for group in record.groups)
    tally = ", ".join(f"{found[band]} {band.name}" for band in metric.bands if found[band])
    low, high = (record.metrics[f"groups.count_{end}"] or 0 for end in ("low", "high"))
    count = counted(high, "group") if low == high else f"{low:,} to {high:,} groups"
    return (
        f"The verdict concerns the whole table. Single groups are rated by how well they come "
        f"back: {tally}. The {number(record.metrics['refits.count'])} refits mostly found {count}."
    )
