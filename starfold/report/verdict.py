"""A run's conclusions in plain words, for the terminal and the page alike.

Real classes often overlap, so nothing here says that two groups are the same thing.
"""

from collections import Counter

from starfold.catalogue.calibration import FAMILIES
from starfold.record.findings import Calibration
from starfold.record.schema import Record
from starfold.record.treatments import Cause
from starfold.report.levels import borders_of, levels_of, titles
from starfold.report.reliance import comes_back, distinct, is_supported, marked, named, reliable
from starfold.report.text import counted, label, listed, number, p_value, percent

# The numbers to read first.
KEY_METRICS = (
    "borders.p",
    "calibration.p",
    "search.gap",
    "refits.recurrence_mean",
    "consensus.contrast",
    "refits.unresolved_mass",
    "truth.recovery",
)
LEVELS = {"groups_supported": "strong", "not_tested": "middling", "not_supported": "weak"}
STATUSES = {
    "distinct": "the rows thin out towards each of its neighbours, or it is a peak among them",
    "slice": "there is no valley between it and some neighbour",
    "undecided": "a valley can be neither shown nor ruled out",
}


def headline(record: Record) -> str:
    if not record.groups:
        return "No groups were found"
    return {
        "groups_supported": "Groups are supported",
        "not_supported": "No groups are supported",
        "not_tested": "No verdict, as calibration was off",
    }[record.verdict]


def account(record: Record) -> list[str]:
    """What was found and how far it holds, then what the other checks add."""
    causes = [f"But {cause(record, each)}." for each in record.causes[:1]]
    causes += [f"Also, {cause(record, each)}." for each in record.causes[1:]]
    if not record.groups:
        rows = counted(record.metrics["table.rows"] or 0, "row")
        return [" ".join([f"The fit leaves all {rows} outside any group.", *causes])]
    parts = _peaks, _misplaced, _noise, _copies, _refits, _reliance
    checks = " ".join(filter(None, (part(record) for part in parts)))
    return [" ".join([_finding(record), *causes]), *filter(None, [checks])]


def cause(record: Record, found: Cause) -> str:
    """A clause that follows "but"."""
    if found.kind == "near_copies":
        names = titles(record, 40)
        return f"the rows of {listed([names[g] for g in found.groups])} are near copies of one row"
    return {
        "one_column": f"the groups differ in one column only, {label(found.column or '')}",
        "row_totals": "the groups follow the totals of the rows' counts, and not their make-up",
        "row_order": "each group is a run of consecutive rows in a series that drifts",
        "shared_blanks": f"a pattern of blanks in {found.count} columns, such as "
        f"{label(found.column or '')}, divides the rows, and the fit does not use it",
    }[found.kind]


def outcome(test: Calibration) -> str:
    copies = FAMILIES[test.family].title
    if test.p is None:
        return (
            f"The test against {copies} was skipped, because no division of the table repeats "
            "well enough to stand out from them."
        )
    reached = f"Of {len(test.copy_statistics)} {copies}, {test.exceedances or 'none'}"
    floor = ", the lowest that this many copies can give" if test.at_floor else ""
    return f"{reached} scored as well as the table (p = {p_value(test.p)}{floor})."


def count_interval(record: Record) -> str:
    """How many groups the refits mostly found, or "" if nothing was refitted."""
    low, high = (record.metrics.get(f"groups.count_{end}") for end in ("low", "high"))
    if low is None or high is None or not record.metrics.get("refits.count"):
        return ""
    return counted(high, "group") if low == high else f"{low:,} to {high:,} groups"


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
        f"The fits laid out {sample('search.fitted_rows')}, and each other row followed its "
        "nearest among them.": "search.extended",
        f"The calibration used {sample('calibration.rows')}.": "calibration.sampled",
        "Nearest neighbours were found by a seeded, approximate search.": "neighbours.approximate",
    }
    said = [note for note, key in notes.items() if metrics.get(key)]
    if sampled_pairs:
        said.append(f"The contrast was measured on {sample('consensus.pair_rows')}.")
    lost = record.table.left_out.items()
    return said + [f"Left out: {counted(rows, 'row')} ({reason})." for reason, rows in lost if rows]


def _finding(record: Record) -> str:
    groups = counted(len(record.groups), "group")
    borders = Counter[str](border.status for border in borders_of(record, record.level))
    if len(record.groups) == 1:
        if any(border.status == "separated" for border in borders_of(record, record.level + 1)):
            return "There is only one group, but the rows thin out inside it."
        return "There is only one group, which is no division of the table."
    if not borders:
        return f"No border between the {groups} was tested, so they may be slices."
    if (coarsest := len(levels_of(record)[0])) > 1:
        if borders["separated"]:
            return _statuses(record, borders)
        return (
            f"No neighbours among the {groups} have a valley between them, but joined into "
            f"{coarsest:,} larger ones they do."
        )
    if borders["separated"]:
        return (
            f"The rows thin out at {borders['separated']:,} of the {borders.total():,} borders, "
            f"but no valley is shown to divide the {groups} in two."
        )
    if not borders["undecided"]:
        return (
            f"The rows do not thin out between the {groups}. With no valley between them, they are "
            "slices of one spread of rows."
        )
    if not borders["continuous"]:
        return f"Whether the rows thin out between the {groups} can be neither shown nor ruled out."
    return (
        f"The rows are not seen to thin out between the {groups}. There is no valley at "
        f"{borders['continuous']:,} of their {borders.total():,} borders, and the rest are "
        "undecided."
    )


def _statuses(record: Record, borders: Counter[str]) -> str:
    found, total = Counter[str](group.status for group in record.groups), len(record.groups)
    distinct, slices, undecided = (found[status] for status in STATUSES)
    shown = "a valley or a peak marks the border" if _has_peak(record) else "the rows thin out"
    if distinct == total:
        every = "Both" if total == 2 else f"All {total:,}"
        return f"{every} groups are distinct: {shown} between them."
    if distinct:
        verb, each = ("is", "it") if distinct == 1 else ("are", "each")
        lead = (
            f"{distinct:,} of the {total:,} groups {verb} distinct: {shown} between {each} and its "
            "neighbours."
        )
    else:
        lead = (
            f"The rows thin out at {borders['separated']:,} of the {borders.total():,} borders "
            f"between the {total:,} groups, but no group is cut off on every side."
        )
    rest = []
    if slices:
        kind = "is a slice" if slices == 1 else "are slices"
        rest.append(f"{slices:,} {kind}, with no such valley on some side")
    if undecided:
        rest.append(f"{undecided:,} {'is' if undecided == 1 else 'are'} undecided")
    if distinct and len(rest) == 1:
        return f"{lead} The other {rest[0].removeprefix('1 ')}."
    return f"{lead} Of {'the rest' if distinct else 'the groups'}, {', and '.join(rest)}."


def _has_peak(record: Record) -> bool:
    return any(border.kind == "peak" for border in borders_of(record, record.level))


def _peaks(record: Record) -> str:
    """A peak's neighbour may be a smaller slice of the field."""
    rank = [(group.status != "distinct", group.size) for group in record.groups]
    on_peak = {
        min(border.a, border.b, key=rank.__getitem__)
        for border in borders_of(record, record.level)
        if border.kind == "peak"
    }
    names = listed([name for group, name in enumerate(titles(record, 40)) if group in on_peak])
    return f"The rows of {names} are far denser than the field around them." if on_peak else ""


def _misplaced(record: Record) -> str:
    rows = record.metrics.get("groups.misplaced_rows")
    if not rows or record.method != "labels":
        return ""
    verb = "lies" if rows == 1 else "lie"
    where = "the column lies_in of labels.csv names it"
    return f"{counted(rows, 'row')} {verb} inside the group of another label; {where}."


def _noise(record: Record) -> str:
    share = record.metrics.get("groups.noise_share")
    return f"{percent(share).replace('<', 'Under ')} of the rows are in no group." if share else ""


def _copies(record: Record) -> str:
    if not record.calibration:
        return ""
    test = record.calibration[0]
    if test.p is None:
        return outcome(test)
    p = f"p = {p_value(test.p)}" + ", the lowest possible" * test.at_floor
    stands_out = test.p <= record.config.alpha or test.at_floor
    against = f"{len(test.copy_statistics)} copies of it without groups ({p})"
    said = f"The table as a whole {'stands' if stands_out else 'does not stand'} out from {against}"
    if stands_out != is_supported(record):
        blind = "a curved population can too" if stands_out else "that test misses some groups"
        return f"{said}, but {blind}."
    return f"{said}."


def _refits(record: Record) -> str:
    """Slices come back too, so this is said only of the distinct groups."""
    apart = distinct(record)
    if not apart or apart[0].recurrence is None:
        return ""
    if _has_peak(record) and record.config.revises and record.clusterer is None:
        return "The refits are given each peak as it stands, so its evidence is its p."
    stable, kind = sum(map(comes_back, apart)), "distinct " * (apart != record.groups)
    how_many = {0: f"no {kind}group", len(apart): f"every {kind}group"}
    verb = "comes" if stable in (1, *how_many) else "come"
    said = how_many.get(stable, f"{stable:,} of the {kind}groups")
    return f"Refitted on subsets of the rows, {said} {verb} back well."


def _reliance(record: Record) -> str:
    groups = reliable(record)
    return f"That leaves {named(record, groups)} to rely on." if marked(record) else ""
