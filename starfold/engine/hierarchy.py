"""HDBSCAN's clusters, cut from one spanning tree at any number of sizes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from starfold.arrays import NOISE, Array
from starfold.engine.spanning import find_root, spanning_tree
from starfold.jit import inline, kernel

Cut = tuple[int, str]  # min_cluster_size, and "eom" or "leaf"

_TOP_DENSITY = 1e30  # stands for that of coincident points


class _Nodes(NamedTuple):
    """The single-linkage tree: the rows, then one node for each edge."""

    left: Array
    right: Array
    size: Array
    top: Array  # leads towards the node's root while the tree is built
    cluster: Array  # the last cluster that holds the node
    density: Array  # at which the node leaves it


class _Clusters(NamedTuple):
    """The condensed tree, parents first. Cluster 0 is the whole table and is never chosen."""

    parent: Array
    label: Array
    birth: Array
    death: Array
    stability: Array
    inherited: Array  # the stability of the best choice among its descendants
    peak: Array  # the death of the chosen cluster that holds it


def cut_layout(layout: Array, min_samples: int, cuts: Sequence[Cut]) -> Array:
    """One row of labels for each cut. Neighbouring cuts of one size share most of their work."""
    return _cut_all(layout, min_samples, cuts)[0]


def cut_with_strengths(layout: Array, min_samples: int, cut: Cut) -> tuple[Array, Array]:
    """Labels, and how firmly each row belongs to its cluster, from 0 (noise) to 1."""
    (labels,), nodes, clusters = _cut_all(layout, min_samples, [cut])
    members = np.flatnonzero(labels != NOISE)
    strengths = np.zeros(len(labels))
    strengths[members] = nodes.density[members] / clusters.peak[nodes.cluster[members]]
    return labels, np.minimum(strengths, 1)


def _cut_all(
    layout: Array, min_samples: int, cuts: Sequence[Cut]
) -> tuple[Array, _Nodes, _Clusters]:
    ends, weight = spanning_tree(layout, min_samples)
    n = len(layout)
    plan = np.array([(max(size, 2), method == "leaf") for size, method in cuts], np.int64)
    nodes = _Nodes._make([*np.empty((5, 2 * n - 1), np.int32), np.empty(2 * n - 1)])
    clusters = _Clusters._make([*np.empty((2, n), np.int32), *np.empty((5, n))])
    labels = np.empty((len(cuts), n), np.int32)
    _cut(ends, weight, plan, nodes, clusters, labels)
    return labels, nodes, clusters


@inline
def _link(ends: Array, nodes: _Nodes) -> None:
    for node in range(len(nodes.size)):
        nodes.size[node], nodes.top[node] = 1, node
    for edge in range(len(ends)):
        node = len(ends) + 1 + edge
        left = nodes.left[node] = find_root(nodes.top, int(ends[edge, 0]))
        right = nodes.right[node] = find_root(nodes.top, int(ends[edge, 1]))
        nodes.top[left] = nodes.top[right] = node
        nodes.size[node] = nodes.size[left] + nodes.size[right]


@inline
def _condense(weight: Array, least: int, nodes: _Nodes, clusters: _Clusters) -> int:
    """Walk down from the root, splitting where both sides hold `least` rows. Gives the count."""
    size, cluster = nodes.size, nodes.cluster
    cluster[-1], nodes.density[-1], clusters.birth[0], clusters.stability[0] = 0, 0, 0, 0
    count = 1
    for edge in range(len(weight) - 1, -1, -1):
        node = len(weight) + 1 + edge
        left, right = nodes.left[node], nodes.right[node]
        home = cluster[left] = cluster[right] = cluster[node]
        if size[node] < least:
            nodes.density[left] = nodes.density[right] = nodes.density[node]
            continue
        density = min(1 / weight[edge], _TOP_DENSITY)
        nodes.density[left] = nodes.density[right] = clusters.death[home] = density
        leaving = size[left] * (size[left] < least) + size[right] * (size[right] < least)
        if leaving == 0 and weight[edge] > 0:  # coincident points never part
            leaving = size[node]
            for child in (left, right):
                cluster[child], clusters.parent[count] = count, home
                clusters.birth[count], clusters.stability[count] = density, 0
                count += 1
        clusters.stability[home] += (density - clusters.birth[home]) * leaving
    return count


@inline
def _choose(clusters: _Clusters, count: int, leaves_only: int) -> None:
    """Label the chosen clusters, and pass each label down to their descendants."""
    parent, label, _, death, stability, inherited, peak = clusters
    for at in range(count):
        inherited[at] = -1
    for at in range(count - 1, 0, -1):
        wins = inherited[at] < 0 or (not leaves_only and stability[at] >= inherited[at])
        label[at] = at if wins else NOISE
        best = stability[at] if wins else inherited[at]
        inherited[parent[at]] = max(inherited[parent[at]], 0.0) + best
    label[0], n_labels = NOISE, 0
    for at in range(1, count):
        if label[parent[at]] != NOISE:
            label[at], peak[at] = label[parent[at]], peak[parent[at]]
        elif label[at] != NOISE:
            label[at], peak[at] = n_labels, death[at]
            n_labels += 1


@kernel
def _cut(
    ends: Array, weight: Array, plan: Array, nodes: _Nodes, clusters: _Clusters, labels: Array
) -> None:
    _link(ends, nodes)
    count = 0
    for cut in range(len(plan)):
        if cut == 0 or plan[cut, 0] != plan[cut - 1, 0]:
            count = _condense(weight, plan[cut, 0], nodes, clusters)
        _choose(clusters, count, plan[cut, 1])
        for row in range(labels.shape[1]):
            labels[cut, row] = clusters.label[nodes.cluster[row]]
