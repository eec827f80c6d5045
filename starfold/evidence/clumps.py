"""Tight clumps in a field: each starts as a peak of density, and ends at its rim."""

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.compiling import kernel
from starfold.engine.neighbours import Neighbours
from starfold.engine.spanning import find_root
from starfold.evidence import lines
from starfold.evidence.borders import LINKS, SHALLOWEST, examine
from starfold.evidence.valley import find_rim

LEAST_ROWS = 12  # of a clump, or any other part of a group
_MOST_FAILURES = 3
_REDRAWS = 3
_RIM = 3


def find_clumps(points: Floats, rows: Ints, neighbours: Neighbours, chance: float) -> Ints:
    """Number the clumps among `rows` from 1. `neighbours` are theirs among one another.

    A clump is judged against all the `points` around it, whichever group they are in.
    """
    spacing = neighbours.distance[:, :LINKS].mean(axis=1, dtype=np.float64)
    index = np.ascontiguousarray(neighbours.index[:, :LINKS])
    prominence, sizes, following = _peaks(np.argsort(spacing, kind="stable"), index, spacing)
    labels, tried = np.zeros(len(rows), np.int32), np.zeros(len(rows), bool)
    failures = 0
    for peak in np.argsort(-prominence, kind="stable")[: np.count_nonzero(prominence)].tolist():
        seed = _chain(peak, sizes[peak], following)
        if tried[seed].any():
            continue
        tried[seed] = True
        found = _within_rim(points, np.sort(rows[seed[spacing[seed] <= np.median(spacing[seed])]]))
        inside = np.isin(rows, found[0] if found else []) & (labels == 0)
        tried |= inside
        left = np.count_nonzero(labels == 0)
        if found and LEAST_ROWS <= inside.sum() <= left - LEAST_ROWS:
            field = rows[(labels == 0) & ~inside]
            if examine(points, rows[inside], field, len(points), len(points)).chance <= chance:
                labels[inside] = labels.max() + 1
                continue
        if (failures := failures + 1) == _MOST_FAILURES:
            break
    return labels


def _within_rim(points: Floats, core: Ints) -> tuple[Ints, Ints] | None:
    """The rows of the clump around `core`, and all the rows near it. None if it has no rim."""
    most = min(16 * len(core) + 300, len(points) - 1)
    squared = np.square(points - points[core].mean(axis=0)).sum(axis=1)
    rows = np.union1d(np.flatnonzero(squared <= np.partition(squared, most)[most]), core)
    near, inside = points[rows], np.isin(rows, core)
    for _ in range(_REDRAWS):
        if not 3 <= np.count_nonzero(inside) <= len(rows) - 3:
            return None
        outward = lines.outward(near, inside)
        valley = find_rim(outward, inside, len(points), SHALLOWEST)
        if valley is None or valley.chance > 1:
            return None
        # The rim is where the clump's rows no longer outnumber those of the valley's floor.
        floor = (valley.middle.rows + 1) / valley.middle.width
        within = np.sort(outward[outward <= valley.middle.centre])
        inside = outward <= within[np.argmax(np.arange(len(within)) - _RIM * floor * within)]
    return rows[inside], rows


@kernel
def _peaks(order: Ints, index: Ints, spacing: Floats) -> tuple[Floats, Ints, Ints]:
    """Flood the graph from its densest rows, and note each basin as it meets another.

    Gives, at a basin's first row, the most that it stood out and its size then. Its rows follow
    one another from there.
    """
    rows = len(order)
    parent, last, following = np.arange(rows), np.arange(rows), np.arange(rows)
    sizes, totals = np.zeros(rows, np.int64), np.zeros(rows)
    prominence, size_then = np.zeros(rows), np.zeros(rows, np.int64)
    for row in order:
        sizes[row], totals[row] = 1, spacing[row]
        for other in index[row]:
            if not sizes[other]:
                continue
            large, small = find_root(parent, int(other)), find_root(parent, row)
            if sizes[large] < sizes[small]:
                large, small = small, large
            if large == small:
                continue
            for basin in (large, small):
                contrast = 1 - totals[basin] / sizes[basin] / (spacing[row] + 1e-30)
                height = contrast * np.sqrt(min(sizes[basin], 4 * LEAST_ROWS))
                if sizes[small] >= LEAST_ROWS // 2 and height > prominence[basin]:
                    prominence[basin], size_then[basin] = height, sizes[basin]
            parent[small], following[last[large]], last[large] = large, small, last[small]
            sizes[large] += sizes[small]
            totals[large] += totals[small]
    for row in range(rows):  # a basin that meets no other stands out most
        if parent[row] == row and LEAST_ROWS <= sizes[row] <= rows // 2:
            prominence[row], size_then[row] = rows, sizes[row]
    return prominence, size_then, following


@kernel
def _chain(first: int, size: int, following: Ints) -> Ints:
    rows = np.empty(size, np.int64)
    for at in range(size):
        rows[at], first = first, following[first]
    return rows
