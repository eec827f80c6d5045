"""The contents of `replication.json`, and the values that a run keeps for a second sample."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from starfold.base.arrays import Array, Floats, Ints
from starfold.base.seeds import generator
from starfold.record.levels import BorderKind, BorderStatus
from starfold.record.profiles import Markers, Profile
from starfold.record.schema import Group

Status = Literal["replicated", "not_replicated", "undecided"]
Reason = Literal["borders shown", "no rows", "border missing", "too few rows", "not distinct"]

KEPT_CELLS = 3_000_000


def kept_arrays(values: Floats, row_of: Ints, drawn_cells: int, seed: int) -> dict[str, Array]:
    """Every feature of an even sample of the input rows, unless the map has the whole table."""
    rows = np.argsort(row_of, kind="stable")[np.count_nonzero(row_of < 0) :]
    if drawn_cells == len(rows) * values.shape[1]:
        return {}
    rows = generator(seed, "kept rows").permutation(rows)[: KEPT_CELLS // values.shape[1]]
    return {"kept.rows": rows.astype(np.int32), "kept.values": values[row_of[rows]].T}


def kept_features(arrays: Mapping[str, Array]) -> tuple[Ints, Floats]:
    """Some input rows, and their values as features x rows."""
    source = "kept" if "kept.rows" in arrays else "drawn"
    return arrays[f"{source}.rows"], arrays[f"{source}.values"]


@dataclass(frozen=True)
class Comparison:
    """What shares and shifts compare."""

    by: str | None  # None: the run's rows with the new ones
    unit: str | None
    sides: list[str]  # the two values of `by`, the reference first
    rows: list[int]  # on each side
    units: list[int]  # on each side; empty without `unit`
    paired: bool
    unused_units: int  # those with one side among paired units, or with both among unpaired
    least_p: float  # that so many units can give


@dataclass(frozen=True)
class GroupAgain:
    group: int
    status: Status
    reason: Reason
    p: float | None  # that of its weakest border, on the new rows
    size: int
    share_before: float
    share: float
    change_low: float  # of a 95% interval for the difference of the two, not adjusted
    change_high: float
    p_share: float


@dataclass(frozen=True)
class BorderAgain:
    a: int
    b: int
    kind: BorderKind
    status_before: BorderStatus
    p_before: float
    status: BorderStatus
    p: float
    separation: float | None  # None, like the valley, if the groups' new rows do not touch
    valley: list[int] | None


@dataclass(frozen=True)
class Shift:
    group: int
    column: str
    before: float  # the median, or a gene's or category's mean; with units, the mean of theirs
    after: float
    effect: float  # Cohen's d of the ranks, or of a gene's logarithms
    p: float
    by_unit: list[list[float]]  # the units' own on each side, in one order if they are paired


@dataclass(frozen=True, kw_only=True)
class ReplicationRecord:
    format: int = 1
    run: str  # the name of its table
    run_checksum: str
    table: str
    alpha: float
    rows: int  # of the new table that were used
    rows_unlike: int  # outside the world of the run's table
    rows_fitted: int  # that the run had too, and that therefore test no border
    comparison: Comparison
    moved: bool  # the whole sample
    rose: list[str]  # the columns that did so in most groups, strongest first
    fell: list[str]
    groups: list[GroupAgain]
    borders: list[BorderAgain]
    new_groups: list[Group]
    nearest: list[int]  # for each new group, the run's group that most of its rows are nearest to
    markers: list[Markers]  # of the new groups, like the profiles
    profiles: list[Profile]
    unproven_groups: int  # new by their rows, but not by their units
    shifts_tested: int
    shifts_found: int
    shifts: list[Shift]  # each group's strongest; `shifts.csv` has all
    rows_kept: int | None  # of the run's, if shifts in the features rest on a sample of them
    columns_left_out: list[str]  # of which the run kept no values
    genes_left_out: bool  # the run kept none that the new cells' could be compared with
    versions: dict[str, str]

    @property
    def holds(self) -> bool:
        """What `--check` asks."""
        return not self.new_groups and all(g.status != "not_replicated" for g in self.groups)
