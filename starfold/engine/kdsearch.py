"""Exact neighbours in a k-d tree, found for one leaf of queries at a time."""

from typing import Any, NamedTuple

import numpy as np

from starfold.base.arrays import Array
from starfold.base.compiling import inline, kernel
from starfold.base.threads import side_by_side
from starfold.engine.kdtree import MAX_DEPTH, Tree, box_distance, descend, partition
from starfold.engine.lanes import WIDTH, at_most, below, first_lane, lane_count, load, spread, store

_BISECTIONS = 8
_PIECE = 256  # leaves of queries
_UNSORTED: Any = np.int64(0)  # a plain 0 would make numba compile the callee twice


class _Shortlists(NamedTuple):
    """Each lane's candidates, in no order. None beyond (limit, last_row) can be a neighbour."""

    squared: Array
    bits: Array  # the same memory as integers, which order as the distances do
    rows: Array
    length: Array
    limit: Array
    last_row: Array
    keys: Array


def search(
    tree: Tree, queries: Tree, k: int, *, skip_self: bool = False, only_last: bool = False
) -> tuple[Array, Array]:
    """Rows and squared distances of each query's `k` nearest points, or of the k-th alone."""
    if not 0 < k <= tree.size - skip_self:
        raise ValueError(f"cannot find {k} neighbours among {tree.size} rows")
    shape = queries.size, 1 if only_last else k
    index, squared = np.empty(shape, np.int32), np.empty(shape, np.float32)

    def piece(first: int) -> None:
        stack, tile = np.empty(MAX_DEPTH, np.int64), np.empty(WIDTH * WIDTH, np.float32)
        _walk(tree, queries, first, k, skip_self, _shortlists(k), stack, tile, index, squared)

    list(side_by_side(piece, range(0, len(queries.leaves), _PIECE)))
    return index, squared


def _shortlists(k: int) -> _Shortlists:
    room = 2 * k + 4 * WIDTH
    candidates = np.empty((WIDTH, room), np.float32)
    return _Shortlists(
        squared=candidates,
        bits=candidates.view(np.int32),
        rows=np.empty((WIDTH, room), np.int32),
        length=np.empty(WIDTH, np.int64),
        limit=np.empty(WIDTH, np.float32),
        last_row=np.empty(WIDTH, np.float32),
        keys=np.empty(room, np.int64),
    )


@inline
def _thin(lists: _Shortlists, lane: int, k: int) -> None:
    """Drop most candidates beyond the k-th, by bisecting for a limit that `k` still meet."""
    squared, rows = lists.squared, lists.rows
    start = lane * squared.shape[1]
    stop = start + lists.length[lane]
    store(squared, stop, np.nan)
    low, high = np.float32(0), lists.limit[lane]
    if high == np.inf:
        high = low
        for at in range(lists.length[lane]):
            high = max(high, squared[lane, at])
    for _ in range(_BISECTIONS):
        middle = (low + high) * np.float32(0.5)
        within = 0
        for at in range(start, stop, WIDTH):
            within += lane_count(at_most(load(squared, at), middle))
        low, high = (low, middle) if within >= k else (middle, high)
    end = np.uint64(0)
    for at in range(lists.length[lane]):  # without a branch, which half of them would take
        value = squared[lane, at]
        squared[lane, end], rows[lane, end] = value, rows[lane, at]
        end += np.uint64(value <= high)
    lists.length[lane], lists.limit[lane], lists.last_row[lane] = end, high, np.inf


@kernel
def _shorten(lists: _Shortlists, lane: int, k: int, n_sorted: int) -> None:
    """Make room in a list. Given `n_sorted`, keep exactly `k`, that many of the last in order."""
    _thin(lists, lane, k)
    bits, rows, keys, count = lists.bits[lane], lists.rows[lane], lists.keys, lists.length[lane]
    if n_sorted == 0 and count <= k + k // 2:
        return
    for at in range(count):
        keys[at] = (np.int64(bits[at]) << 32) | rows[at]
    first = k - max(n_sorted, 1)
    partition(keys[:count], first)
    if count > k + WIDTH:
        partition(keys[first:count], k - first)
        count = k
    # Counting smaller keys is quadratic, but it vectorises and never branches.
    rest = keys[first : first + (count - first + WIDTH - 1) // WIDTH * WIDTH]
    for at in range(count - first, len(rest)):
        rest[at] = 2**63 - 1
    for at in range(count):
        key, rank = keys[at], min(at, first)
        if at >= first:
            for other in range(len(rest)):
                rank += rest[other] < key
        bits[rank], rows[rank] = key >> 32, key & 0xFFFFFFFF
    lists.length[lane] = k
    lists.limit[lane], lists.last_row[lane] = lists.squared[lane, k - 1], rows[k - 1]


@inline
def _measure(points: Array, leaf: int, queries: Array, group: int, mask: int, tile: Array) -> None:
    """Fill `tile` with the distances from the queries in `mask`, in turn, to a leaf's points."""
    columns = points.shape[1]
    for at in range(0, lane_count(mask) * WIDTH, 4 * WIDTH):
        # Four queries share each load, and their sums do not wait for one another.
        second = mask & (mask - 1)
        third = second & (second - 1)
        fourth = third & (third - 1)
        lane_a, lane_b = first_lane(mask), first_lane(second) % WIDTH
        lane_c, lane_d = first_lane(third) % WIDTH, first_lane(fourth) % WIDTH
        mask = fourth & (fourth - 1)
        sum_a = sum_b = sum_c = sum_d = spread(0.0)
        for column in range(columns):
            values = load(points, (leaf * columns + column) * WIDTH)
            a, b = values - queries[group, column, lane_a], values - queries[group, column, lane_b]
            c, d = values - queries[group, column, lane_c], values - queries[group, column, lane_d]
            sum_a, sum_b, sum_c, sum_d = sum_a + a * a, sum_b + b * b, sum_c + c * c, sum_d + d * d
        store(tile, at, sum_a)
        store(tile, at + WIDTH, sum_b)
        store(tile, at + 2 * WIDTH, sum_c)
        store(tile, at + 3 * WIDTH, sum_d)


@kernel
def _walk(
    tree: Tree,
    queries: Tree,
    first: int,
    k: int,
    skip_self: bool,
    lists: _Shortlists,
    stack: Array,
    tile: Array,
    index: Array,
    squared: Array,
) -> None:
    room, n_wanted = lists.rows.shape[1], index.shape[1]
    for group in range(first, min(first + _PIECE, len(queries.leaves))):
        n_lanes = min(WIDTH, queries.size - group * WIDTH)
        for lane in range(WIDTH):
            lists.length[lane], lists.last_row[lane] = 0, np.inf
            lists.limit[lane] = np.inf if lane < n_lanes else -1
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = stack[depth]
            gap, limit = box_distance(tree.boxes, node, queries.leaves, group), load(lists.limit, 0)
            wins_ties = below(np.float32(tree.first_row[node]), load(lists.last_row, 0))
            near = below(gap, limit) | (at_most(gap, limit) & wins_ties)
            if not near:
                continue
            if tree.child[node] >= 0:
                depth = descend(tree, node, queries.leaves, group, stack, depth)
                continue
            leaf = ~tree.child[node]
            _measure(tree.leaves, leaf, queries.leaves, group, near, tile)
            filled = (1 << min(WIDTH, tree.size - leaf * WIDTH)) - 1
            own = skip_self and leaf == group
            for at in range(lane_count(near)):
                lane = first_lane(near)
                near &= near - 1
                values = load(tile, at * WIDTH)
                kept = at_most(values, lists.limit[lane]) & filled & ~(own << lane)
                end = np.uint64(lists.length[lane])
                while kept:
                    slot = first_lane(kept)
                    lists.squared[lane, end] = tile[at * WIDTH + slot]
                    lists.rows[lane, end] = tree.rows[leaf * WIDTH + slot]
                    kept, end = kept & (kept - 1), end + np.uint64(1)
                lists.length[lane] = end
                if lists.length[lane] > room - 2 * WIDTH:
                    _shorten(lists, lane, k, _UNSORTED)
        for lane in range(n_lanes):
            _shorten(lists, lane, k, n_wanted)
            row = queries.rows[group * WIDTH + lane]
            for at in range(n_wanted):
                index[row, at] = lists.rows[lane, k - n_wanted + at]
                squared[row, at] = lists.squared[lane, k - n_wanted + at]
