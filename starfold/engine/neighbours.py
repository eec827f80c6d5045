"""Nearest neighbours by Euclidean distance, nearest first, with ties going to the lower row."""

from typing import NamedTuple

import numpy as np

from starfold.arrays import Array
from starfold.engine.kdtree import MAX_DEPTH, Tree, box_distance, build_tree, descend
from starfold.engine.lanes import (
    WIDTH,
    at_most,
    first_lane,
    lane_count,
    load,
    spread,
    store,
    store_chosen,
)
from starfold.jit import inline, kernel


class Neighbours(NamedTuple):
    index: Array  # type: ignore[assignment]
    distance: Array
    exact: bool


def nearest_neighbours(points: Array, k: int, seed: int = 0) -> Neighbours:
    """Each row's `k` nearest other rows."""
    tree = build_tree(points)
    return _search(tree, tree, k)


def query_neighbours(points: Array, queries: Array, k: int) -> Neighbours:
    """Each query's `k` nearest points."""
    return _search(build_tree(points), build_tree(queries), k)


def _search(tree: Tree, queries: Tree, k: int) -> Neighbours:
    skip_self = tree is queries
    if not 0 < k <= tree.size - skip_self:
        raise ValueError(f"cannot find {k} neighbours among {tree.size} rows")
    index = np.empty((queries.size, k), np.int32)
    squared = np.empty((queries.size, k), np.float32)
    room = 2 * k + 4 * WIDTH
    found = np.empty((WIDTH, room), np.float32)
    lists = _Shortlists(
        found,
        found.view(np.int32),
        np.empty((WIDTH, room), np.int32),
        np.empty(WIDTH, np.int64),
        np.empty(WIDTH, np.float32),
        np.empty(room, np.int64),
    )
    _walk(
        tree,
        queries,
        skip_self,
        lists,
        np.empty(MAX_DEPTH, np.int64),
        np.empty((4, WIDTH), np.float32),
        index,
        squared,
    )
    return Neighbours(index, np.sqrt(squared, out=squared), True)


class _Shortlists(NamedTuple):
    squared: Array
    bits: Array
    rows: Array
    length: Array
    limit: Array
    keys: Array


@inline
def _thin(lists, lane, k):
    squared, _, rows, length, limit, _ = lists
    start = lane * squared.shape[1]
    stop = start + length[lane]
    store(squared, stop, np.nan)
    low, high = np.float32(0), limit[lane]
    if high == np.inf:
        high = low
        for at in range(length[lane]):
            high = max(high, squared[lane, at])
    for _ in range(8):
        middle = (low + high) * np.float32(0.5)
        within = 0
        for at in range(start, stop, WIDTH):
            within += lane_count(at_most(load(squared, at), middle))
        low, high = (low, middle) if within >= k else (middle, high)
    end = start
    for at in range(start, stop, WIDTH):
        values = load(squared, at)
        kept = at_most(values, high)
        store_chosen(squared, end, values, kept)
        store_chosen(rows, end, load(rows, at), kept)
        end += lane_count(kept)
    length[lane], limit[lane] = end - start, high


@inline
def _sort(lists, lane, k):
    squared, bits, rows, length, limit, keys = lists
    count = length[lane]
    for at in range(count):
        keys[at] = (np.int64(bits[lane, at]) << 32) | rows[lane, at]
    padded = (count + 31) & -32
    for at in range(count, padded):
        keys[at] = 2**63 - 1
    for at in range(count):
        key, rank = keys[at], 0
        for other in range(padded):
            rank += keys[other] < key
        bits[lane, rank], rows[lane, rank] = key >> 32, key & 0xFFFFFFFF
    length[lane], limit[lane] = k, squared[lane, k - 1]


@kernel
def _shorten(lists, lane, k, final):
    _thin(lists, lane, k)
    if final or lists.length[lane] > k + k // 2:
        _sort(lists, lane, k)


@kernel
def _walk(tree, queries, skip_self, lists, stack, tile, index, squared):
    k = index.shape[1]
    columns = tree.leaves.shape[1]
    room = lists.rows.shape[1]
    for group in range(len(queries.leaves)):
        n_lanes = min(WIDTH, queries.size - group * WIDTH)
        for lane in range(WIDTH):
            lists.length[lane], lists.limit[lane] = 0, np.inf if lane < n_lanes else -1
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = stack[depth]
            near = at_most(
                box_distance(tree.boxes, node, queries.leaves, group), load(lists.limit, 0)
            )
            if not near:
                continue
            if tree.child[node] >= 0:
                depth = descend(tree, node, queries.leaves, group, stack, depth)
                continue
            leaf = ~tree.child[node]
            filled = (1 << min(WIDTH, tree.size - leaf * WIDTH)) - 1
            own = skip_self and leaf == group
            while near:
                second = near & (near - 1)
                third = second & (second - 1)
                fourth = third & (third - 1)
                a, b, c, d = (
                    first_lane(near) & 15,
                    first_lane(second) & 15,
                    first_lane(third) & 15,
                    first_lane(fourth) & 15,
                )
                ta = tb = tc = td = spread(0.0)
                for column in range(columns):
                    values = load(tree.leaves, (leaf * columns + column) * WIDTH)
                    ga = values - queries.leaves[group, column, a]
                    gb = values - queries.leaves[group, column, b]
                    gc = values - queries.leaves[group, column, c]
                    gd = values - queries.leaves[group, column, d]
                    ta, tb, tc, td = ta + ga * ga, tb + gb * gb, tc + gc * gc, td + gd * gd
                store(tile, 0, ta)
                store(tile, WIDTH, tb)
                store(tile, 2 * WIDTH, tc)
                store(tile, 3 * WIDTH, td)
                for at in range(min(4, lane_count(near))):
                    lane = first_lane(near)
                    near &= near - 1
                    values = load(tile, at * WIDTH)
                    kept = at_most(values, lists.limit[lane]) & filled & ~(own << lane)
                    end = lane * room + lists.length[lane]
                    store_chosen(lists.squared, end, values, kept)
                    store_chosen(lists.rows, end, load(tree.rows, leaf * WIDTH), kept)
                    lists.length[lane] += lane_count(kept)
                    if lists.length[lane] > room - 2 * WIDTH:
                        _shorten(lists, lane, k, k < 0)
        for lane in range(n_lanes):
            _shorten(lists, lane, k, k > 0)
            row = queries.rows[group * WIDTH + lane]
            for at in range(k):
                index[row, at], squared[row, at] = lists.rows[lane, at], lists.squared[lane, at]
