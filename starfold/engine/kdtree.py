"""A k-d tree whose leaves fill one vector, so that sixteen points can walk it together."""

from typing import Any, NamedTuple

import numpy as np

from starfold.base.arrays import Array
from starfold.base.compiling import inline, kernel
from starfold.engine.lanes import WIDTH, larger, load, spread

MAX_DEPTH = 64


class Tree(NamedTuple):
    """Node 0 is the root. A point's slot is its leaf times WIDTH plus its lane."""

    size: int
    rows: Array  # the row in each slot; spare slots repeat the last point
    leaves: Array  # coordinates by (leaf, column, lane)
    boxes: Array  # bounds by (node, low or high, column)
    child: Array  # a node's lower child, which the upper one follows; ~leaf at a leaf
    axis: Array  # the column that parts a node's children
    first_row: Array  # the lowest row in each node


def build_tree(points: Array) -> Tree:
    points = np.require(points, np.float32, ["C", "W"])
    if not np.isfinite(points).all():
        raise ValueError("the points are not all finite")
    size, columns = points.shape
    n_leaves = -(-size // WIDTH)
    n_nodes = 2 * n_leaves - 1
    tree = Tree(
        size,
        rows=np.arange(n_leaves * WIDTH, dtype=np.int32),
        leaves=np.empty((n_leaves, columns, WIDTH), np.float32),
        boxes=np.empty((n_nodes, 2, columns), np.float32),
        child=np.empty(n_nodes, np.int32),
        axis=np.empty(n_nodes, np.int32),
        first_row=np.full(n_nodes, size, np.int32),
    )
    spans, keys = np.empty((n_nodes, 2), np.int64), np.empty(size, np.int64)
    _grow(tree, points, points.view(np.int32), spans, keys)
    return tree


@inline
def box_distance(boxes: Array, node: int, leaves: Array, leaf: int) -> Any:
    """Squared distance from a leaf's points to a box. Rounding never lifts it above a point's."""
    columns = leaves.shape[1]
    total = spread(0.0)
    for column in range(columns):
        values = load(leaves, (leaf * columns + column) * WIDTH)
        gap = larger(boxes[node, 0, column] - values, values - boxes[node, 1, column])
        gap = larger(gap, 0.0)
        total += gap * gap
    return total


@inline
def descend(tree: Tree, node: int, leaves: Array, leaf: int, stack: Array, depth: int) -> int:
    """Stack a node's children, the one nearer to the leaf on top, and give the new depth."""
    lower, axis = tree.child[node], tree.axis[node]
    upper_first = leaves[leaf, axis, 0] > tree.boxes[lower, 1, axis]
    stack[depth] = lower + 1 - upper_first
    stack[depth + 1] = lower + upper_first
    return depth + 2


@kernel
def partition(keys: Array, middle: int) -> None:
    """Quickselect on distinct keys: the smaller ones end before `middle`."""
    start, stop, state = 0, len(keys), 1
    while start < middle < stop:
        state = (state * 48271) & 0x7FFFFFFF  # scattered pivots, so that no order is slow
        chosen = start + ((state * (stop - start)) >> 31)
        pivot, keys[chosen] = keys[chosen], keys[stop - 1]
        border = np.uint64(start)  # unsigned positions spare numba's test for negative ones
        for at in range(np.uint64(start), np.uint64(stop - 1)):
            key = keys[at]
            keys[at], keys[border] = keys[border], key
            border += np.uint64(key < pivot)
        keys[stop - 1], keys[border] = keys[border], pivot
        settled = int(np.int64(border))
        start, stop = (settled + 1, stop) if settled < middle else (start, settled)


@inline
def _widen(low: Array, high: Array, least: Array, most: Array) -> None:
    for column in range(len(low)):
        low[column] = least[column] if least[column] < low[column] else low[column]
    for column in range(len(low)):
        high[column] = most[column] if most[column] > high[column] else high[column]


@kernel
def _grow(tree: Tree, points: Array, bits: Array, spans: Array, keys: Array) -> None:
    """Halve each node along its widest column. Ties send the lower rows to the lower child."""
    size, rows, leaves, boxes, child, axis, first_row = tree
    columns = points.shape[1]
    spans[0, 0], spans[0, 1], n_nodes = 0, size, 1
    for node in range(len(child)):
        start, stop = spans[node, 0], spans[node, 1]
        low, high = boxes[node, 0], boxes[node, 1]
        for column in range(columns):
            low[column], high[column] = np.inf, -np.inf
        # A few rows settle the widest column. A leaf's box is exact, and gives the others below.
        for slot in range(start, stop, max((stop - start) // WIDTH, 1)):
            first_row[node] = min(first_row[node], rows[slot])
            _widen(low, high, points[rows[slot]], points[rows[slot]])
        if stop - start <= WIDTH:
            child[node] = ~(start // WIDTH)
            for lane in range(WIDTH):
                row = rows[start + lane] = rows[min(start + lane, stop - 1)]
                for column in range(columns):
                    leaves[start // WIDTH, column, lane] = points[row, column]
            continue
        widest = 0
        for column in range(columns):
            if high[column] - low[column] > high[widest] - low[widest]:
                widest = column
        for slot in range(start, stop):
            value = bits[rows[slot], widest]
            rank = value ^ ((value >> 31) & 0x7FFFFFFF)  # orders as the float does
            keys[slot] = (rank << 32) | rows[slot]
        middle = start + (stop - start + WIDTH - 1) // (2 * WIDTH) * WIDTH
        partition(keys[start:stop], middle - start)
        for slot in range(start, stop):
            rows[slot] = keys[slot] & 0xFFFFFFFF
        child[node], axis[node] = n_nodes, widest
        spans[n_nodes, 0], spans[n_nodes, 1] = start, middle
        spans[n_nodes + 1, 0], spans[n_nodes + 1, 1] = middle, stop
        n_nodes += 2
    for node in range(len(child) - 1, -1, -1):
        for part in range(child[node], child[node] + 2 * (child[node] >= 0)):
            first_row[node] = min(first_row[node], first_row[part])
            _widen(boxes[node, 0], boxes[node, 1], boxes[part, 0], boxes[part, 1])
