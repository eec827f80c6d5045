"""HDBSCAN's clusters, cut from one spanning tree at any number of sizes."""

from collections.abc import Sequence

import numpy as np

from starfold.arrays import NOISE, Array
from starfold.engine.spanning import find_root, spanning_tree
from starfold.jit import kernel

Cut = tuple[int, str]  # min_cluster_size, and "eom" or "leaf"

_COINCIDENT = 1e30  # the density at distance zero


def cut_layout(layout: Array, min_samples: int, cuts: Sequence[Cut]) -> Array:
    """One row of labels for each cut."""
    return _cut_all(layout, min_samples, cuts)[0]


def cut_with_strengths(layout: Array, min_samples: int, cut: Cut) -> tuple[Array, Array]:
    """Labels, and how firmly each row belongs to its cluster, from 0 (noise) to 1."""
    labels, strengths = _cut_all(layout, min_samples, [cut])
    return labels[0], strengths


def _cut_all(layout: Array, min_samples: int, cuts: Sequence[Cut]) -> tuple[Array, Array]:
    ends, weight = spanning_tree(layout, min_samples)
    plan = np.array([(max(size, 2), method == "leaf") for size, method in cuts], np.int64)
    labels, strengths = np.empty((len(cuts), len(layout)), np.int32), np.empty(len(layout))
    _cut(ends, weight, plan, labels, strengths)
    return labels, strengths


@kernel
def _cut(ends, weight, plan, labels, strengths):
    n = len(weight) + 1
    children = np.empty((n - 1, 2), np.int32)
    size, top = np.empty(2 * n - 1, np.int32), np.empty(2 * n - 1, np.int32)
    for node in range(2 * n - 1):
        size[node], top[node] = 1, node
    for merge in range(n - 1):
        a, b = find_root(top, np.int64(ends[merge, 0])), find_root(top, np.int64(ends[merge, 1]))
        children[merge, 0], children[merge, 1] = a, b
        top[a] = top[b] = n + merge
        size[n + merge] = size[a] + size[b]
    cluster, leaves_at = np.empty(2 * n - 1, np.int32), np.empty(2 * n - 1, np.float64)
    parent, label = np.empty(n, np.int32), np.empty(n, np.int32)
    birth, death, stability, below = (
        np.empty(n, np.float64),
        np.empty(n, np.float64),
        np.empty(n, np.float64),
        np.empty(n, np.float64),
    )
    count = 0
    for cut in range(len(plan)):
        least, leaf = plan[cut, 0], plan[cut, 1]
        if cut == 0 or least != plan[cut - 1, 0]:
            cluster[-1], leaves_at[-1], birth[0], stability[0], count = 0, 0, 0, 0, 1
            for merge in range(n - 2, -1, -1):
                node, a, b = n + merge, children[merge, 0], children[merge, 1]
                home = cluster[a] = cluster[b] = cluster[node]
                if size[node] < least:
                    leaves_at[a] = leaves_at[b] = leaves_at[node]
                    continue
                density = min(1 / weight[merge], _COINCIDENT)
                leaves_at[a] = leaves_at[b] = death[home] = density
                leaving = size[a] * (size[a] < least) + size[b] * (size[b] < least)
                if not leaving and weight[merge] > 0:
                    leaving = size[node]
                    for child in (a, b):
                        cluster[child], parent[count] = count, home
                        birth[count], stability[count] = density, 0
                        count += 1
                stability[home] += (density - birth[home]) * leaving
        for at in range(count):
            below[at] = -1
        for at in range(count - 1, 0, -1):
            keep = below[at] < 0 or (not leaf and stability[at] >= below[at])
            label[at] = at if keep else NOISE
            below[parent[at]] = max(below[parent[at]], 0.0) + (stability[at] if keep else below[at])
        label[0], n_labels = NOISE, 0
        for at in range(1, count):
            if label[parent[at]] != NOISE:
                label[at], below[at] = label[parent[at]], below[parent[at]]
            elif label[at] != NOISE:
                label[at], below[at] = n_labels, death[at]
                n_labels += 1
        for row in range(n):
            labels[cut, row] = label[cluster[row]]
    for row in range(n):
        home = cluster[row]
        strengths[row] = 0 if label[home] == NOISE else min(leaves_at[row] / below[home], 1.0)
