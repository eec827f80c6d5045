"""The minimum spanning tree of mutual reachability, on which HDBSCAN rests.

The kernels work in squared distances, and number points by their slots in the k-d tree.
"""

from typing import NamedTuple

import numpy as np

from starfold.arrays import Array
from starfold.engine.kdtree import MAX_DEPTH, Tree, box_distance, build_tree, descend
from starfold.engine.lanes import WIDTH, below, larger, load, smaller, spread, store, unequal, where
from starfold.jit import inline, kernel

_MIXED = -1


class Edges(NamedTuple):
    """Lightest first."""

    ends: Array
    weight: Array


def spanning_tree(points: Array, min_samples: int) -> Edges:
    """A row's core distance is that to its `min_samples`-th nearest other row."""
    points = np.ascontiguousarray(points, np.float32)
    if not np.abs(points).max() < 1e15:
        raise ValueError("the layout is not finite")
    tree = build_tree(points)
    core = _core_distances(tree, min(min_samples + 1, tree.size))
    ends, squared = _boruvka(tree, core)
    # The keys are distinct, so every sorting algorithm gives the same order.
    keys = squared.view(np.int32).astype(np.int64) << 32 | np.arange(len(squared))
    order = np.sort(keys) & 0xFFFFFFFF
    return Edges(ends.take(order, axis=0), np.sqrt(squared[order], dtype=np.float64))


@inline
def _distance(leaves: Array, group: int, leaf: int, lane: int) -> Array:
    """From each point of `group` to one point of `leaf`."""
    columns = leaves.shape[1]
    total = spread(0.0)
    for column in range(columns):
        gap = load(leaves, (group * columns + column) * WIDTH) - leaves[leaf, column, lane]
        total += gap * gap
    return total


@kernel
def _core_distances(tree: Tree, k: int) -> Array:
    core = np.empty(len(tree.rows), np.float32)
    nearest = np.empty(k * WIDTH, np.float32)  # each lane's k least distances, in order
    stack = np.empty(MAX_DEPTH, np.int32)
    for group in range(len(tree.leaves)):
        limit = spread(np.inf)
        for rank in range(k):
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
                    for rank in range(k):
                        current = load(nearest, rank * WIDTH)
                        limit = smaller(current, larger(previous, distance))
                        store(nearest, rank * WIDTH, limit)
                        previous = current
        store(core, group * WIDTH, limit)
    return core


@inline
def find_root(parent: Array, item: int) -> int:
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


@kernel
def _boruvka(tree: Tree, core: Array) -> tuple[Array, Array]:
    """Join every component to its nearest other, round after round."""
    size, n_slots, n_nodes = tree.size, len(core), len(tree.child)
    ends, weight = np.empty((size - 1, 2), np.int32), np.empty(size - 1, np.float32)
    parent = np.empty(n_slots, np.int32)
    component = np.empty(n_slots, np.float32)
    floor = np.empty(n_slots, np.float32)
    target = np.empty(n_slots, np.float32)
    best, source = np.empty(n_slots, np.float32), np.empty(n_slots, np.int32)
    owner = np.empty(n_nodes, np.float32)
    stack = np.empty(MAX_DEPTH, np.int32)
    bounds = np.empty(WIDTH, np.float32)
    for slot in range(n_slots):
        parent[slot] = min(slot, size - 1)
        floor[slot] = core[slot] if slot < size else np.inf
        target[slot] = -1
    n_edges = 0
    while n_edges < size - 1:
        for slot in range(n_slots):
            component[slot], best[slot] = find_root(parent, np.int64(slot)), np.inf
        for slot in range(size):
            if target[slot] >= 0 and component[int(target[slot])] != component[slot]:
                root = int(component[slot])
                if floor[slot] < best[root]:
                    best[root], source[root] = floor[slot], slot
            else:
                target[slot] = -1
        for node in range(n_nodes - 1, -1, -1):
            child = tree.child[node]
            if child >= 0:
                owner[node] = owner[child] if owner[child] == owner[child + 1] else _MIXED
            else:
                first = component[~child * WIDTH]
                owner[node] = _MIXED if unequal(load(component, ~child * WIDTH), first) else first
        for group in range(len(tree.leaves)):
            start = group * WIDTH
            for lane in range(WIDTH):
                bounds[lane] = best[int(component[start + lane])]
            limit, least = load(bounds, 0), load(floor, start)
            own, nearest = load(component, start), load(target, start)
            stack[0], depth = 0, 1
            while depth:
                depth -= 1
                node = stack[depth]
                open_lanes = below(least, limit) & unequal(own, owner[node])
                if not open_lanes or not open_lanes & below(
                    box_distance(tree.boxes, node, tree.leaves, group), limit
                ):
                    continue
                if tree.child[node] >= 0:
                    depth = descend(tree, node, tree.leaves, group, stack, depth)
                    continue
                leaf = ~tree.child[node]
                for lane in range(WIDTH):
                    slot = leaf * WIDTH + lane
                    reach = larger(
                        _distance(tree.leaves, group, leaf, lane), larger(least, core[slot])
                    )
                    better = below(reach, limit) & unequal(own, component[slot])
                    limit = where(better, reach, limit)
                    nearest = where(better, np.float32(slot), nearest)
            store(floor, start, larger(least, limit))
            store(target, start, nearest)
            for slot in range(start, start + WIDTH):
                root = int(component[slot])
                if floor[slot] < best[root]:
                    best[root], source[root] = floor[slot], slot
        for root in range(size):
            if component[root] == root:
                near, far = np.int64(source[root]), int(target[source[root]])
                a, b = find_root(parent, near), find_root(parent, far)
                if a != b:
                    parent[a] = b
                    ends[n_edges, 0], ends[n_edges, 1] = tree.rows[near], tree.rows[far]
                    weight[n_edges] = best[root]
                    n_edges += 1
    return ends, weight
