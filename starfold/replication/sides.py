"""The two sides that are compared. Each array has the run's input rows, and then the new ones."""

import re
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import ABSENT, Array
from starfold.base.errors import InputError, listed
from starfold.describe.covariates import categories
from starfold.record.profiles import OTHER, other_columns
from starfold.record.replication import Comparison
from starfold.record.schema import Run
from starfold.replication.design import Design
from starfold.replication.samples import Samples
from starfold.tables.cells import RawColumn
from starfold.tables.second import SecondTable

_CONTROL = re.compile(
    r"(?i)ref(erence)?|c(on)?tro?l|un(treat|stim)\w*|before|pre|old|baseline|placebo|vehicle|dmso"
    r"|mock|sham|healthy|normal|wt"
)


class Question(NamedTuple):
    by: str | None = None
    unit: str | None = None
    reference: str | None = None


def choose_sides(
    run: Run, table: SecondTable, samples: Samples, question: Question
) -> tuple[Comparison, Design, Design]:
    """Also the design of shares and shifts, and the one by whose units a new group is judged."""
    by, unit, reference = question
    was_used, used = run.arrays["labels"] != ABSENT, samples.new.row_of >= 0
    fitted, before = samples.new.spread(samples.fresh) == 0, _old_units(run, unit)
    if unit and before is None and not by:
        raise InputError(
            f"the run kept no column {unit!r} with each row's unit; put both samples in one table, "
            "and give --by"
        )
    old_units = np.full(len(was_used), "") if before is None else before
    units = np.r_[old_units, table.design["unit"]] if unit else None
    names = ["First", "Second"]
    side = np.r_[np.where(was_used, 0, ABSENT), np.where(used, 1, ABSENT)]
    of_samples = Design.of(np.where(np.r_[~was_used, fitted], ABSENT, side), units)
    if by:
        cells = np.where(used, table.design["by"], "")
        names = _two_values(cells, fitted, reference)
        new_side = np.select([cells == name for name in names], [0, 1], ABSENT)
        side = np.r_[np.full(len(was_used), ABSENT), new_side]
    design = Design.of(side, units)
    counts = np.count_nonzero(design.rows, axis=1).tolist() if unit else []
    if min(counts, default=2) < 2:
        raise InputError(
            f"one side has {min(counts)} of the units in {unit!r}, and a test needs 2 on each; "
            "name the column of patients, plates or the like"
        )
    rows, paired = design.rows.sum(axis=1).tolist(), bool(unit and design.paired)
    comparison = Comparison(
        by, unit, names, rows, counts, paired, design.unused_units, design.least_p
    )
    return comparison, design, design if before is None and unit else of_samples


def _two_values(cells: Array, fitted: Array, reference: str | None) -> list[str]:
    """First comes the one that the run was fitted on, or a control by its name, or the lower."""
    names = categories(cells[cells != ""])[0]
    if len(names) != 2:
        raise InputError(
            f"--by compares two values, but the column has {len(names):,} ({listed(names, 4)}); "
            "choose two with --where, or leave it out"
        )
    if reference not in (None, *names):
        raise InputError(f"--reference is {reference!r}; give one of {listed(names)}")
    return sorted(
        names,
        key=lambda name: (
            name != reference,
            fitted[cells == name].mean() <= 0.5,
            not _CONTROL.fullmatch(name),
        ),
    )


def _old_units(run: Run, name: str | None) -> Array | None:
    """None unless the run kept that column, and each of its values."""
    column = next((each for each in other_columns(run.arrays) if each.name == name), None)
    if column is None or OTHER in (column.categories or ()):
        return None
    if column.categories is None:
        return RawColumn(column.name, column.values).labels()
    return np.array([*column.categories, ""], object)[column.values]
