"""The minimum spanning tree of mutual reachability, on which HDBSCAN rests.

The kernels work in squared distances and number points by their slots in the k-d tree. Slots
that pass through lanes are held as float32, which is exact up to 16 million.
"""

from typing import Any, NamedTuple

import numpy as np

from starfold.base.arrays import Array
from starfold.base.compiling import inline, kernel
from starfold.engine.kdsearch import search
from starfold.engine.kdtree import MAX_DEPTH, Tree, box_distance, build_tree, descend
from starfold.engine.lanes import WIDTH, below, larger, load, smaller, spread, store, unequal, where

_INSERTION_LIMIT = 128  # keeping this many distances in order costs as much as a full search
_LARGEST_COORDINATE = 1e15  # squares must stay finite
_NONE = -1


class Edges(NamedTuple):
    """Pairs of rows and their mutual reachability, lightest first."""

    ends: Array
    weight: Array


class _Forest(NamedTuple):
    """Boruvka's state, by slot. A component is named by its root."""

    parent: Array
    component: Array
    floor: Array  # no edge out of the point's component is lighter from this point
    target: Array  # the far end of an edge of just that weight, where one is known
    best: Array  # the component's lightest known edge
    source: Array  # and its near end
    owner: Array  # by node: the component that holds all its points, if one does


def spanning_tree(points: Array, min_samples: int) -> Edges:
    """A row's core distance is that to its `min_samples`-th nearest other row."""
    tree = build_tree(points)
    if np.abs(tree.boxes[0]).max() > _LARGEST_COORDINATE:
        raise ValueError("the points lie too far apart")
    k, n_slots = min(min_samples + 1, tree.size), len(tree.rows)
    stack = np.empty(MAX_DEPTH, np.int64)
    if k <= _INSERTION_LIMIT:
        core = np.empty(n_slots, np.float32)
        _core_distances(tree, np.empty((k, WIDTH), np.float32), stack, core)
    else:
        core = search(tree, tree, k, only_last=True)[1][tree.rows, 0]
    forest = _Forest(
        parent=np.empty(n_slots, np.int32),
        component=np.empty(n_slots, np.float32),
        floor=np.empty(n_slots, np.float32),
        target=np.empty(n_slots, np.float32),
        best=np.empty(n_slots, np.float32),
        source=np.empty(n_slots, np.int32),
        owner=np.empty(len(tree.child), np.float32),
    )
    ends, squared = np.empty((tree.size - 1, 2), np.int32), np.empty(tree.size - 1, np.float32)
    _boruvka(tree, core, forest, stack, ends, squared)
    # The keys are distinct, so every sorting algorithm gives the same order.
    keys = squared.view(np.int32).astype(np.int64) << 32 | np.arange(len(squared))
    order = np.sort(keys) & 0xFFFFFFFF
    return Edges(ends.take(order, axis=0), np.sqrt(squared[order], dtype=np.float64))


@inline
def find_root(parent: Array, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@inline
def _distance(leaves: Array, group: int, leaf: int, lane: int) -> Any:
    """From each point of the leaf `group` to one point of `leaf`."""
    columns = leaves.shape[1]
    total = spread(0.0)
    for column in range(columns):
        gap = load(leaves, (group * columns + column) * WIDTH) - leaves[leaf, column, lane]
        total += gap * gap
    return total


@kernel
def _core_distances(tree: Tree, nearest: Array, stack: Array, core: Array) -> None:
    """Each lane keeps its least distances in order, down a column of `nearest`."""
    for group in range(len(tree.leaves)):
        limit = spread(np.inf)
        for rank in range(len(nearest)):
            store(nearest, rank * WIDTH, limit)
        stack[0], depth = 0, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if not below(box_distance(tree.boxes, node, tree.leaves, group), limit):
                continue
            if tree.child[node] >= 0:
                depth = descend(tree, node, tree.leaves, group, stack, depth)
                continue
            leaf = ~tree.child[node]
            for lane in range(min(WIDTH, tree.size - leaf * WIDTH)):
                distance = _distance(tree.leaves, group, leaf, lane)
                if below(distance, limit):
                    previous = spread(0.0)
                    for rank in range(len(nearest)):
                        current = load(nearest, rank * WIDTH)
                        limit = smaller(current, larger(previous, distance))
                        store(nearest, rank * WIDTH, limit)
                        previous = current
        store(core, group * WIDTH, limit)


@inline
def _offer(forest: _Forest, slot: int) -> None:
    root = int(forest.component[slot])
    if forest.floor[slot] < forest.best[root]:
        forest.best[root], forest.source[root] = forest.floor[slot], slot


@inline
def _start_round(tree: Tree, forest: _Forest) -> None:
    """Name the components, and keep the known edges that still lead out of them."""
    component, target, owner = forest.component, forest.target, forest.owner
    for slot in range(len(component)):
        component[slot], forest.best[slot] = find_root(forest.parent, slot), np.inf
    for slot in range(tree.size):
        if target[slot] != _NONE and component[int(target[slot])] != component[slot]:
            _offer(forest, slot)
        else:
            target[slot] = _NONE
    for node in range(len(owner) - 1, -1, -1):
        child = tree.child[node]
        if child >= 0:
            owner[node] = owner[child] if owner[child] == owner[child + 1] else _NONE
        else:
            first = component[~child * WIDTH]
            owner[node] = _NONE if unequal(load(component, ~child * WIDTH), first) else first


@inline
def _look_outward(tree: Tree, core: Array, forest: _Forest, group: int, stack: Array) -> None:
    """Seek edges from one leaf's points that beat their components' best."""
    start = group * WIDTH
    own, floor = load(forest.component, start), load(forest.floor, start)
    target, limit = load(forest.target, start), spread(0.0)
    for lane in range(WIDTH):
        limit = where(1 << lane, forest.best[int(forest.component[start + lane])], limit)
    stack[0], depth = 0, 1
    while depth:
        depth -= 1
        node = stack[depth]
        seeking = below(floor, limit) & unequal(own, forest.owner[node])
        if not seeking & below(box_distance(tree.boxes, node, tree.leaves, group), limit):
            continue
        if tree.child[node] >= 0:
            depth = descend(tree, node, tree.leaves, group, stack, depth)
            continue
        leaf = ~tree.child[node]
        for lane in range(WIDTH):
            slot = leaf * WIDTH + lane
            reach = larger(_distance(tree.leaves, group, leaf, lane), larger(floor, core[slot]))
            better = below(reach, limit) & unequal(own, forest.component[slot])
            limit, target = where(better, reach, limit), where(better, np.float32(slot), target)
    store(forest.floor, start, larger(floor, limit))
    store(forest.target, start, target)
    for slot in range(start, start + WIDTH):
        _offer(forest, slot)


@kernel
def _boruvka(
    tree: Tree, core: Array, forest: _Forest, stack: Array, ends: Array, weight: Array
) -> None:
    """Join every component to its nearest other, round after round."""
    for slot in range(len(core)):
        forest.parent[slot], forest.target[slot] = min(slot, tree.size - 1), _NONE
        forest.floor[slot] = core[slot] if slot < tree.size else np.inf
    n_edges = 0
    while n_edges < len(weight):
        _start_round(tree, forest)
        for group in range(len(tree.leaves)):
            _look_outward(tree, core, forest, group, stack)
        for root in range(tree.size):
            if forest.component[root] != root:
                continue
            near = int(forest.source[root])
            far = int(forest.target[near])
            near_root, far_root = find_root(forest.parent, near), find_root(forest.parent, far)
            if near_root != far_root:
                forest.parent[near_root] = far_root
                ends[n_edges, 0], ends[n_edges, 1] = tree.rows[near], tree.rows[far]
                weight[n_edges] = forest.best[root]
                n_edges += 1
