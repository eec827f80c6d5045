"""Two runs side by side: their metrics, and what became of each group."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from starfold.base.arrays import ABSENT, NOISE, Ints
from starfold.base.errors import InputError
from starfold.bench.differences import MISSING, band_name, changed_values, label_distance, step
from starfold.bench.formats import cell, told_apart
from starfold.record.findings import Metrics
from starfold.record.schema import Record, Run
from starfold.report.text import counted, grid, p_value


@dataclass(frozen=True)
class Fate:
    """Groups of the first run, and those of the second that hold the same rows."""

    before: list[int]
    after: list[int]
    rows_before: int
    rows_after: int
    rows_shared: int
    rows_to_noise: int

    @property
    def kind(self) -> str:
        match len(self.before), len(self.after):
            case _, 0:
                return "vanished"
            case 0, _:
                return "appeared"
            case 1, 1 if 2 * self.rows_shared < self.rows_before:
                return "shrank"
            case 1, 1:
                return "grew" if 2 * self.rows_shared < self.rows_after else "kept"
            case 1, _:
                return "split"
            case _, 1:
                return "merged"
        return "regrouped"


def matched_labels(a: Run, b: Run, *, same_rows: bool = False) -> tuple[Ints, Ints, str]:
    """Both runs' labels for the rows that both used, and how those rows were matched."""
    labels_a, labels_b = a.arrays["labels"], b.arrays["labels"]
    table_a, table_b = a.record.table, b.record.table
    by_id = _has_ids(a) and _has_ids(b)
    if not (same_rows or table_a.is_same(table_b) or (by_id and _same_things(a, b))):
        raise InputError(
            f"these runs are of different tables ({table_a.name!r}, checksum "
            f"{table_a.checksum[:12]}; {table_b.name!r}, {table_b.checksum[:12]}); "
            "if their ids or row positions stand for the same things, add --same-rows"
        )
    if by_id and not np.array_equal(a.arrays["ids"], b.arrays["ids"]):
        rows_a, rows_b = _rows_by_id(a), _rows_by_id(b)
        shared = [name for name in rows_a if name in rows_b]
        labels_a = labels_a[[rows_a[name] for name in shared]]
        labels_b = labels_b[[rows_b[name] for name in shared]]
    elif len(labels_a) != len(labels_b):
        raise InputError(
            f"one run has {len(labels_a)} rows and the other {len(labels_b)}, so they cannot be "
            "matched by position; compare two run folders that were made with --id"
        )
    used = (labels_a != ABSENT) & (labels_b != ABSENT)
    if not used.any():
        raise InputError("these runs have no row in common; check that both name the same --id")
    return labels_a[used], labels_b[used], "id" if by_id else "position"


def group_fates(a: Ints, b: Ints) -> list[Fate]:
    """Two groups are linked when they share half the smaller one. Linked groups have one fate."""
    sizes_a, sizes_b = Counter(a.tolist()), Counter(b.tolist())
    shared = Counter(zip(a.tolist(), b.tolist(), strict=True))
    groups = [("A", x) for x in sorted(sizes_a)] + [("B", y) for y in sorted(sizes_b)]
    families = DisjointSet(group for group in groups if group[1] != NOISE)
    for (x, y), rows in shared.items():
        if NOISE not in (x, y) and 2 * rows >= min(sizes_a[x], sizes_b[y]):
            families.merge(("A", x), ("B", y))
    fates = []
    for family in families.subsets():
        before, after = (sorted(group for run, group in family if run == side) for side in "AB")
        rows_a, rows_b = sum(sizes_a[x] for x in before), sum(sizes_b[y] for y in after)
        in_both = sum(shared[pair] for pair in product(before, after))
        to_noise = sum(shared[x, NOISE] for x in before)
        fates.append(Fate(before, after, rows_a, rows_b, in_both, to_noise))
    return fates


def side_by_side(a: Run, b: Run, *, same_rows: bool = False) -> str:
    labels_a, labels_b, matched_by = matched_labels(a, b, same_rows=same_rows)
    agreement = 1 - label_distance(labels_a, labels_b)
    fates = group_fates(labels_a, labels_b)
    header = ["fate", "in A", "in B", "rows in A", "in B", "in both", "to noise", "status"]
    in_a = {f.after[0]: f"A{f.before[0]}" for f in fates if len(f.before) == len(f.after) == 1}
    borders = _borders(a.record, "A", {}), _borders(b.record, "B", in_a)
    return "\n".join(
        [
            *_beside("Runs", _overview(a.record, b.record), _overview(b.record, a.record)),
            f"Groups: {counted(len(labels_a), 'row')} matched by {matched_by}; "
            f"ARI {agreement:.3f}, with noise as one more group",
            *grid([header, *(_fate_row(fate, a.record, b.record) for fate in fates)]),
            "",
            *_beside("Levels, from coarse to fine", _levels(a.record), _levels(b.record)),
            *_beside("Borders of the default level", *borders),
            "Metrics",
            *grid(_metric_rows(a.record.metrics, b.record.metrics)),
        ]
    )


def _has_ids(run: Run) -> bool:
    """Without an id column a run's ids are only its row numbers."""
    return "ids" in run.arrays and any(each.role == "id" for each in run.record.table.columns)


def _same_things(a: Run, b: Run) -> bool:
    """One table read with other options, or reordered. Ids alone could be anyone's 1, 2, 3."""
    return {*a.arrays["ids"]} == {*b.arrays["ids"]} and (
        a.record.table.name == b.record.table.name
        or np.array_equal(a.arrays["model.points"], b.arrays["model.points"])
    )


def _rows_by_id(run: Run) -> dict[str, int]:
    rows: dict[str, int] = {}
    for row, name in enumerate(run.arrays["ids"].tolist()):
        if name and rows.setdefault(name, row) != row:
            raise InputError(
                f"the id {name!r} names several rows of {run.record.table.name!r}, so rows cannot "
                "be matched; make both runs with an --id column that has no repeats"
            )
    return rows


def _fate_row(fate: Fate, a: Record, b: Record) -> list[str]:
    groups = ["+".join(map(str, side)) or "-" for side in (fate.before, fate.after)]
    rows = fate.rows_before, fate.rows_after, fate.rows_shared, fate.rows_to_noise
    statuses = (
        "+".join(dict.fromkeys(g.status for g in record.groups if g.label in side)) or "-"
        for record, side in ((a, fate.before), (b, fate.after))
    )
    return [fate.kind, *groups, *map(str, rows), " -> ".join(dict.fromkeys(statuses))]


def _beside(title: str, a: Mapping[str, object], b: Mapping[str, object]) -> list[str]:
    """A section with a line for each key of either run, if there is any."""
    rows = [[key, cell(a.get(key, "-")), cell(b.get(key, "-"))] for key in {**a, **b}]
    return [title, *grid([["", "A", "B"], *rows]), ""] if rows else []


def _overview(own: Record, other: Record) -> dict[str, object]:
    """Of the configuration and the versions, only what differs from the other run's."""
    differing = changed_values(own.config, other.config)
    differing += changed_values(own.provenance.versions, other.provenance.versions)
    return {
        "table": own.table.name,
        "checksum": own.table.checksum[:12],
        "seed": own.seed,
        **{each.name: each.before for each in differing},
        "verdict": own.verdict,
        **{f"flag {flag}": "raised" for flag in own.flags},
    }


def _levels(record: Record) -> dict[str, str]:
    sizes = Counter(branch.level for branch in record.tree)
    distinct = Counter(branch.level for branch in record.tree if branch.status == "distinct")
    return {
        f"level {level}": f"{counted(size, 'group')}, {distinct[level]} distinct"
        + (" (default)" if level == record.level else "")
        for level, size in sorted(sizes.items())
    }


def _borders(record: Record, run: str, names: Mapping[int, str]) -> dict[str, str]:
    """A group of B that corresponds to one of A takes its name, so their borders share a line."""
    found = {}
    for border in (each for each in record.borders if each.level == record.level):
        sides = sorted(names.get(group, f"{run}{group}") for group in (border.a, border.b))
        found["|".join(sides)] = f"{border.status}, p {p_value(border.p)}"
    return found


def _metric_rows(a: Metrics, b: Metrics) -> list[list[str]]:
    rows = [["metric", "A", "B", "change", "band"]]
    for key in a | b:
        before, after = a.get(key, MISSING), b.get(key, MISSING)
        change = "" if before == after else step(before, after)
        bands = dict.fromkeys(band for side in (a, b) if (band := band_name(key, side)))
        rows.append([key, *told_apart(before, after), change, " -> ".join(bands)])
    return rows
