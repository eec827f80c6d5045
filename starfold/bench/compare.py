"""Two runs side by side: their metrics, and what became of each group."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from starfold.base.arrays import ABSENT, NOISE, Ints, cross_cells
from starfold.base.errors import InputError
from starfold.bench.differences import MISSING, band_name, changed_values, label_distance, step
from starfold.bench.formats import cell, told_apart, versions_line
from starfold.record.findings import Metrics
from starfold.record.levels import Border
from starfold.record.schema import Record, Run
from starfold.report.text import counted, grid, p_value


@dataclass(frozen=True)
class Fate:
    """Groups of the first run, and those of the second that hold the same rows."""

    kind: str
    before: list[int]
    after: list[int]
    rows_before: int
    rows_after: int
    rows_shared: int
    rows_to_noise: int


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
    grouped = (a != NOISE) & (b != NOISE)
    of_a, of_b, shared, _ = cross_cells(a[grouped], b[grouped])
    sizes_a, sizes_b = np.bincount(a[a != NOISE]), np.bincount(b[b != NOISE])
    linked = 2 * shared >= np.minimum(sizes_a[of_a], sizes_b[of_b])
    split_at, nodes = len(sizes_a), len(sizes_a) + len(sizes_b)
    ends = of_a[linked], split_at + of_b[linked]
    count, family = connected_components(coo_array((shared[linked], ends), shape=(nodes, nodes)))
    # Noise, at index -1, gets a family of its own.
    in_a, in_b = np.r_[family[:split_at], count][a], np.r_[family[split_at:], count][b]
    kinds = in_a, in_b, in_a[in_a == in_b], in_a[b == NOISE]
    tallies = np.array([np.bincount(kind, minlength=count + 1) for kind in kinds]).T.tolist()
    fates = []
    for each, rows in enumerate(tallies[:count]):
        before = np.flatnonzero((family[:split_at] == each) & (sizes_a > 0))
        after = np.flatnonzero((family[split_at:] == each) & (sizes_b > 0))
        if len(before) or len(after):
            kind = _kind(len(before), len(after), *rows[:3])
            fates.append(Fate(kind, before.tolist(), after.tolist(), *rows))
    return fates


def side_by_side(a: Run, b: Run, *, same_rows: bool = False) -> str:
    labels_a, labels_b, matched_by = matched_labels(a, b, same_rows=same_rows)
    agreement = 1 - label_distance(labels_a, labels_b)
    fates = group_fates(labels_a, labels_b)
    header = ["fate", "in A", "in B", "rows in A", "in B", "in both", "to noise", "status"]
    versions = changed_values(a.record.provenance.versions, b.record.provenance.versions)
    return "\n".join(
        [
            *grid(_overview(a.record, b.record)),
            *([f"  {versions_line(versions)}"] if versions else []),
            "",
            f"Groups: {counted(len(labels_a), 'row')} matched by {matched_by}; "
            f"ARI {agreement:.3f}, with noise as one more group",
            *grid([header, *(_fate_row(fate, a.record, b.record) for fate in fates)]),
            *_section("Levels, from coarse to fine", _level_rows(a.record, b.record)),
            *_section("Borders of the default level", _border_rows(a.record, b.record, fates)),
            "",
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
    ids = run.arrays["ids"].tolist()
    rows = {name: row for row, name in enumerate(ids) if name}
    for row, name in enumerate(ids):
        if name and rows[name] != row:
            raise InputError(
                f"the id {name!r} names several rows of {run.record.table.name!r}, so rows cannot "
                "be matched; make both runs with an --id column that has no repeats"
            )
    return rows


def _kind(groups_a: int, groups_b: int, rows_a: int, rows_b: int, shared: int) -> str:
    match groups_a, groups_b:
        case _, 0:
            return "vanished"
        case 0, _:
            return "appeared"
        case 1, 1:
            return "shrank" if 2 * shared < rows_a else "grew" if 2 * shared < rows_b else "kept"
        case 1, _:
            return "split"
        case _, 1:
            return "merged"
    return "regrouped"


def _fate_row(fate: Fate, a: Record, b: Record) -> list[str]:
    groups = ["+".join(map(str, side)) or "-" for side in (fate.before, fate.after)]
    rows = fate.rows_before, fate.rows_after, fate.rows_shared, fate.rows_to_noise
    statuses = (
        "+".join(dict.fromkeys(g.status for g in record.groups if g.label in side)) or "-"
        for record, side in ((a, fate.before), (b, fate.after))
    )
    return [fate.kind, *groups, *map(str, rows), " -> ".join(dict.fromkeys(statuses))]


def _section(title: str, rows: list[list[str]]) -> list[str]:
    return ["", title, *grid(rows)] if rows[1:] else []


def _level_rows(a: Record, b: Record) -> list[list[str]]:
    def described(record: Record, level: int) -> str:
        statuses = [branch.status for branch in record.tree if branch.level == level]
        if not statuses:
            return "-"
        words = f"{counted(len(statuses), 'group')}, {statuses.count('distinct')} distinct"
        return words + (" (default)" if level == record.level else "")

    levels = sorted({branch.level for branch in a.tree + b.tree})
    return [["level", "A", "B"], *([str(n), described(a, n), described(b, n)] for n in levels)]


def _border_rows(a: Record, b: Record, fates: list[Fate]) -> list[list[str]]:
    """Two borders share a line when the groups on both sides correspond one to one."""
    twin = {f.before[0]: f.after[0] for f in fates if len(f.before) == len(f.after) == 1}
    of_b = {frozenset((each.a, each.b)): each for each in b.borders if each.level == b.level}
    pairs: list[tuple[Border | None, Border | None]] = [
        (each, of_b.pop(frozenset((twin.get(each.a, NOISE), twin.get(each.b, NOISE))), None))
        for each in a.borders
        if each.level == a.level
    ]
    pairs += [(None, each) for each in of_b.values()]

    def described(border: Border | None) -> list[str]:
        if border is None:
            return ["-", "", ""]
        return [f"{border.a}|{border.b}", border.status, p_value(border.p)]

    rows = [described(first) + described(second) for first, second in pairs]
    return [["in A", "status", "p", "in B", "status", "p"], *rows]


def _overview(a: Record, b: Record) -> list[list[str]]:
    rows: list[tuple[object, ...]] = [
        ("", "A", "B"),
        ("table", a.table.name, b.table.name),
        ("checksum", a.table.checksum[:12], b.table.checksum[:12]),
        ("seed", a.seed, b.seed),
        *((each.name, each.before, each.after) for each in changed_values(a.config, b.config)),
        ("verdict", a.verdict, b.verdict),
    ]
    for flag in dict.fromkeys(a.flags + b.flags):
        rows.append((f"flag {flag}", *("raised" if flag in r.flags else "-" for r in (a, b))))
    return [[cell(value) for value in row] for row in rows]


def _metric_rows(a: Metrics, b: Metrics) -> list[list[str]]:
    rows = [["metric", "A", "B", "change", "band"]]
    for key in a | b:
        before, after = a.get(key, MISSING), b.get(key, MISSING)
        change = "" if before == after else step(before, after)
        bands = dict.fromkeys(band for side in (a, b) if (band := band_name(key, side)))
        rows.append([key, *told_apart(before, after), change, " -> ".join(bands)])
    return rows
