"""Nearest neighbours by Euclidean distance, nearest first, with ties going to the lower row."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import Array
from starfold.base.compiling import kernel
from starfold.base.seeds import generator
from starfold.base.threads import side_by_side
from starfold.engine.kdsearch import search
from starfold.engine.kdtree import build_tree

EXACT_ROWS = 10_000
EXACT_COLUMNS = 10  # so few columns let the tree stay far from quadratic at any length

_RECALL = 0.95
_MOST_VISITORS = 50_000  # to the average cell
_VISITS = 6  # for a vote: rows that need more have many neighbours that are about as near
_PROBE_ROWS = 256
_CENTRE_ROUNDS = 4
_CELL_ROWS = 64  # that settle each cell's centre


class Neighbours(NamedTuple):
    index: Array  # type: ignore[assignment]
    distance: Array
    exact: bool


def nearest_neighbours(points: Array, k: int, seed: int = 0) -> Neighbours:
    """Each row's `k` nearest other rows; approximate only if the table is long and wide."""
    if exact := _is_affordable(points, points):
        tree = build_tree(points)
        index, squared = search(tree, tree, k, skip_self=True)
    else:
        index, squared = _search_by_cell(points, *_cells(points, k, seed), None, k)
    return Neighbours(index, np.sqrt(squared, out=squared), exact)


def nearest_among(points: Array, queries: Array, k: int, seed: int = 0) -> Array:
    """Each query's `k` nearest points; approximate only if the pairs are many and wide."""
    if _is_affordable(points, queries):
        return _nearest(points, queries, k)[0]
    return _search_by_cell(points, *_cells(points, k, seed), queries, k)[0]


def searcher(points: Array, k: int) -> Callable[[Array], tuple[Array, Array]]:
    """For any queries, their `k` nearest points and the squared distances.

    It is approximate only if the points are many and wide, so a batch changes no answer.
    """
    if _is_affordable(points, points):
        return partial(_nearest, points, k=k)
    return partial(_search_by_cell, points, *_cells(points, k, 0, _VISITS), k=k)


def _is_affordable(points: Array, queries: Array) -> bool:
    is_short = len(points) < _CELL_ROWS * _CELL_ROWS or len(points) * len(queries) <= EXACT_ROWS**2
    return is_short or points.shape[1] <= EXACT_COLUMNS


def query_neighbours(points: Array, queries: Array, k: int) -> Neighbours:
    """Each query's `k` nearest points. Always exact, so that a batch changes no answer."""
    if len(queries) == 0:
        return Neighbours(np.empty((0, k), np.int32), np.empty((0, k), np.float32), True)
    index, squared = _nearest(points, queries, k)
    return Neighbours(index, np.sqrt(squared, out=squared), True)


def _nearest(points: Array, queries: Array, k: int) -> tuple[Array, Array]:
    if points.shape[1] != queries.shape[1]:
        raise ValueError("the queries and the points differ in their number of columns")
    return search(build_tree(points), build_tree(queries), k)


def _cells(points: Array, k: int, seed: int, count: int = 0) -> tuple[Array, Array, list[Array]]:
    """The centres of k-means cells, each row's nearest, and each cell's visitors."""
    centres = _centres(points, rng := generator(seed, "neighbours"))
    count = min(count, len(centres)) or _visits_needed(points, centres, k, rng)
    visits, _ = _nearest(centres, points, count)
    return centres, visits[:, :1].copy(), _rows_by_cell(visits, len(centres))


def _search_by_cell(
    points: Array, centres: Array, own: Array, guests: list[Array], queries: Array | None, k: int
) -> tuple[Array, Array]:
    """Every row visits its few nearest cells, and a query looks among its cell's visitors.

    Without queries, the rows look for one another.
    """
    nearest = own if queries is None else _nearest(centres, queries, 1)[0]
    index, squared = np.empty((len(nearest), k), np.int32), np.empty((len(nearest), k), np.float32)
    homes = _rows_by_cell(nearest, len(centres))

    def search_cell(cell: int) -> None:
        residents = homes[cell]
        visitors = guests[cell] if len(guests[cell]) > k else np.arange(len(points))
        if queries is not None:
            found, squared[residents] = _nearest(points[visitors], queries[residents], k)
            index[residents] = visitors[found]
            return
        found, distances = _nearest(points[visitors], points[residents], k + 1)
        found = visitors[found]
        others = found != residents[:, None]
        others[:, -1] &= ~others.all(axis=1)  # a row with many twins may not have found itself
        index[residents] = found[others].reshape(-1, k)
        squared[residents] = distances[others].reshape(-1, k)

    list(side_by_side(search_cell, [cell for cell, rows in enumerate(homes) if len(rows)]))
    return index, squared


def _rows_by_cell(cells: Array, n_cells: int) -> list[Array]:
    """For each cell, the rows of `cells` that name it, in order."""
    flat = cells.ravel().astype(np.int16)
    rows = np.argsort(flat, kind="stable") // cells.shape[1]
    return np.split(rows, np.bincount(flat, minlength=n_cells).cumsum()[:-1])


def _centres(points: Array, rng: np.random.Generator) -> Array:
    n_cells = math.isqrt(len(points)) // 2
    sample = points[rng.choice(len(points), _CELL_ROWS * n_cells, replace=False)]
    centres = sample[:n_cells]
    for _ in range(_CENTRE_ROUNDS):
        cells = _rows_by_cell(_nearest(centres, sample, 1)[0], len(centres))
        # A nearly empty cell would draw as many visitors as any, for little gain.
        centres = np.array([sample[rows].mean(axis=0) for rows in cells if len(rows) >= 8])
    return centres


def _visits_needed(points: Array, centres: Array, k: int, rng: np.random.Generator) -> int:
    """Enough to find nearly all true neighbours of some probes, within a bound on the work."""
    probes = points[rng.choice(len(points), _PROBE_ROWS)]
    most = math.ceil(len(centres) * min(_MOST_VISITORS / len(points), 1))
    homes, _ = _nearest(centres, probes, 1)
    neighbours, _ = _nearest(points, probes, k + 1)
    visits, _ = _nearest(centres, points[neighbours[:, 1:].ravel()], most)
    recall = (visits == homes.repeat(k, axis=0)).mean(axis=0).cumsum()
    return min(int(np.searchsorted(recall, _RECALL)) + 1, most)


def distance_matrix(rows: Array, others: Array) -> Array:
    """Of a few `rows` from each of the `others`."""
    return _distances(*(np.ascontiguousarray(each, np.float32) for each in (rows, others.T)))


@kernel
def _distances(rows: Array, columns: Array) -> Array:
    distances = np.zeros((len(rows), columns.shape[1]), np.float32)
    for row in range(len(rows)):
        out = distances[row]
        for at in range(len(columns)):
            own, column = rows[row, at], columns[at]
            for other in range(len(out)):
                out[other] += (column[other] - own) * (column[other] - own)
        for other in range(len(out)):
            out[other] = np.sqrt(out[other])
    return distances


@kernel
def squared_distances(points: Array, centre: Array) -> Array:
    """From each point to one place, with no copy of the points."""
    lengths = np.zeros(len(points))
    for row in range(0, len(points), 2):  # two at once, so that one sum need not wait
        other, own, others = min(row + 1, len(points) - 1), 0.0, 0.0
        for column in range(len(centre)):
            own += np.float64(points[row, column] - centre[column]) ** 2
            others += np.float64(points[other, column] - centre[column]) ** 2
        lengths[row], lengths[other] = own, others
    return lengths
