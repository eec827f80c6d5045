"""What to do next. All advice passes through here, so that it follows the verdict."""

import math
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from starfold.catalogue.flags import FLAGS, Flag
from starfold.catalogue.rules import holds
from starfold.catalogue.types import Band, Metric
from starfold.record.schema import FIRM, Group, Record
from starfold.report.levels import borders_of, levels_of, titles
from starfold.report.reliance import batches, distinct, is_supported, marked, named, reliable
from starfold.report.text import counted, label, listed
from starfold.report.verdict import count_interval

# These metrics ask whether there are groups at all, which the verdict has answered.
_ABOUT_EXISTENCE = ("calibration.", "search.")
_CAUSES = {
    "one_column": "If it is a setting or a batch, run again with it in `--exclude`.",
    "row_totals": "If the totals are a nuisance, divide each row by its total and run again.",
    "near_copies": "If they are repeated entries, remove them and run again.",
    "row_order": "If the drift is an instrument's, remove it and run again.",
    "shared_blanks": "If a blank means too little to detect, give it a low value and run again.",
}


@dataclass(frozen=True)
class Step:
    action: str  # may hold users' text
    detail: str  # never does, and marks code with `backticks`
    command: str = ""  # to copy


def next_steps(record: Record, folder: Path | None = None) -> list[Step]:
    """The weightiest first. `folder` holds the run, if it was saved."""
    shared = [each for each in record.causes if each.kind == "shared_blanks"]
    blanks = [Step("Look at the pattern of blanks.", _CAUSES[each.kind]) for each in shared]
    if not record.groups:
        listing = "`--dry-run` lists them and their scaling."
        return [*blanks, Step("Check which columns were used.", listing)]
    if record.verdict == "not_tested" or (is_supported(record) and not record.tree):
        return [Step("Test the borders before you claim groups.", "Run the table again.")]
    if not is_supported(record):
        use = "Real classes can overlap with no valley, but that needs other evidence."
        more = "More rows, or fewer and more telling `--columns`, may reveal some."
        refrain = Step("Do not report these groups as separate populations.", use)
        further = blanks + _finer(record) or [Step("If you expect groups, look again.", more)]
        return [refrain, *further] if record.groups[1:] else further
    doubts = [Step("Rule out the recording as the cause.", _CAUSES[c.kind]) for c in record.causes]
    batch = _batch(record)
    if not batch and (followed := _followed(record)):
        nuisance = "If that is a nuisance, correct for it and run again."
        doubts.append(Step(f"Check why the groups follow {followed}.", nuisance))
    steps = [
        *doubts[:1],
        *batch,
        *_use(record),
        *_coarser(record),
        *_merge(record),
        *_finer(record),
    ]
    return [*steps, _publish(folder)][:3]


def figures_command(folder: Path) -> str:
    return shlex.join(["starfold", "figures", "./" * str(folder).startswith("-") + str(folder)])


def cautions(record: Record) -> list[Flag]:
    """The warnings that ask for something which the verdict has not already said."""
    return [each for each in _raised(record) if each.level == "warning" and each.advice]


def notes(record: Record) -> list[Flag]:
    return [each for each in _raised(record) if each.level == "note" or not each.advice]


def tone(record: Record, band: Band) -> str:
    """Slices score well too, so nothing is shown as good news unless the groups are supported."""
    return band.level if is_supported(record) or band.level == "weak" else "plain"


def decision(record: Record, metric: Metric, band: Band) -> str:
    overruled = band.level == "weak" and metric.key.startswith(_ABOUT_EXISTENCE)
    return band.decision if is_supported(record) and not overruled else ""


def _raised(record: Record) -> list[Flag]:
    """With this run's details, and without advice that presumes what the verdict denies."""
    raised = []
    for flag in (FLAGS[name] for name in record.flags if name in FLAGS):
        meaning = flag.meaning
        if flag.name == "groups_follow_covariate" and (followed := _followed(record)):
            meaning = f"The groups closely follow {followed}, which took no part in the fit."
        if flag.name == "rows_rejected_nonfinite":
            rows = record.metrics.get("table.rows_nonfinite") or 0
            meaning = meaning.replace("Some rows", counted(rows, "row"))
        if flag.name == "count_unstable" and (interval := count_interval(record)):
            meaning = f"{meaning[:-1]}: mostly {interval.partition(' group')[0]}."
        applies = flag.about == "run" or (flag.about == "groups" and is_supported(record))
        raised.append(replace(flag, meaning=meaning, advice=flag.advice if applies else ""))
    return raised


def _followed(record: Record) -> str:
    """The columns that raise the warning about a covariate."""
    rule = FLAGS["groups_follow_covariate"].rule
    close = (c for c in record.covariates if holds(rule, {"covariates.strongest": c.strength}))
    return listed([label(covariate.column) for covariate in close])


def _batch(record: Record) -> list[Step]:
    names = titles(record)
    found = [f"{names[group]} ({batch})" for group, batch in batches(record).items()]
    check = "If that column is a nuisance, correct for it and run again."
    return [Step(f"Rule out a batch as the cause of {listed(found, 2)}.", check)] if found else []


def _use(record: Record) -> list[Step]:
    where = "`labels.csv` gives each row's group."
    if groups := reliable(record):
        action = f"Rely on {named(record, groups)}." if marked(record) else "Use the groups."
        return [Step(action, f"{where} {_clean_sample(groups)}".strip())]
    if batches(record) or not (groups := distinct(record)):
        return []
    names = titles(record)
    which = listed([names[group.label] for group in groups])
    doubt = "The borders hold, but the refits often draw them elsewhere."
    return [Step(f"Report {which} as distinct, with uncertain members.", doubt)]


def _coarser(record: Record) -> list[Step]:
    """Where most rows are in no distinct group, the coarsest level is what can be claimed."""
    apart = sum(group.size for group in distinct(record))
    if not record.level or 2 * apart >= sum(group.size for group in record.groups):
        return []
    count = len(levels_of(record)[0])
    action = f"For a division of the whole table, claim the {count:,} coarser groups."
    return [Step(action, "They are in `level_0`, and are shown to stand apart.")]


def _clean_sample(groups: list[Group]) -> str:
    """A cut is advised only if it drops 1% of the rows, and leaves most of every group."""
    kept = [group.firm_rows or 0 for group in groups]
    least = min(rows / group.size for rows, group in zip(kept, groups, strict=True))
    if least <= 0.5 or sum(kept) > 0.99 * sum(group.size for group in groups):
        return ""
    each = f", and at least {math.floor(100 * least)}% of each" * (len(groups) > 1)
    return (
        f"For a cleaner sample, keep `own_support` of {FIRM} or more: {sum(kept):,} of these "
        f"{sum(group.size for group in groups):,} rows{each}."
    )


def _merge(record: Record) -> list[Step]:
    """An undecided border is no reason to merge."""
    borders = [b for b in borders_of(record, record.level) if b.status == "continuous"]
    if not borders:
        return []
    a, b = (titles(record)[group] for group in (borders[0].a, borders[0].b))
    more = f", nor at {counted(len(borders) - 1, 'other border')}" * (len(borders) > 1)
    detail = f"There is no valley between them{more}."
    return [Step(f"Merge {a} and {b}, unless other evidence tells them apart.", detail)]


def _publish(folder: Path | None) -> Step:
    if folder is None:
        return Step("Write it up.", "`result.plot` draws the figures for a paper.")
    return Step("Write it up.", "This saves the figures for a paper:", figures_command(folder))


def _finer(record: Record) -> list[Step]:
    """The groups with a separated border inside them."""
    finer = record.level + 1
    levels = levels_of(record)
    holding = {
        levels[finer][border.a].parent
        for border in borders_of(record, finer)
        if border.status == "separated"
        and levels[finer][border.a].parent == levels[finer][border.b].parent
    }
    split = [name for group, name in enumerate(titles(record)) if group in holding]
    if not split:
        return []
    detail = f"`level_{finer}` has {counted(len(levels[finer]), 'group')}."
    which = listed(split) if len(split) <= 3 else f"the {len(split):,} groups that split further"
    return [Step(f"Look inside {which}.", detail)]
