"""HDBSCAN's clusters, cut from one spanning tree at any number of sizes."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from starfold.base.arrays import NOISE, Array
from starfold.base.compiling import inline, kernel
from starfold.engine.spanning import find_root, spanning_tree

Cut = tuple[int, Literal["eom", "leaf"]]  # min_cluster_size and selection_method

_TOP_DENSITY = 1e30  # stands for that of coincident points


class _Nodes(NamedTuple):
    """The single-linkage tree: the rows, then one node for each edge."""

    left: Array
    right: Array
    size: Array
    top: Array  # leads towards the node's root while the tree is built
    cluster: Array  # the last cluster that holds the node
    leaves_at: Array  # the density at which the node leaves it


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
    strengths[members] = nodes.leaves_at[members] / clusters.peak[nodes.cluster[members]]
    return labels, np.minimum(strengths, 1)


def _cut_all(
    layout: Array, min_samples: int, cuts: Sequence[Cut]
) -> tuple[Array, _Nodes, _Clusters]:
    return cut_tree(*spanning_tree(layout, min_samples), cuts)


def cut_tree(ends: Array, weight: Array, cuts: Sequence[Cut]) -> tuple[Array, _Nodes, _Clusters]:
    """From edges in rising order, each between rows or the nodes that earlier edges made."""
    n = len(weight) + 1
    plan = np.array([(max(size, 2), method == "leaf") for size, method in cuts], np.int64)
    nodes = _Nodes._make([*np.empty((5, 2 * n - 1), np.int32), np.empty(2 * n - 1)])
    clusters = _Clusters._make([*np.empty((2, n), np.int32), *np.empty((5, n))])
    labels = np.empty((len(cuts), n), np.int32)
    _cut(ends, weight, plan, nodes, clusters, labels)
    return labels, nodes, clusters


@inline
def _link(ends: Array, nodes: _Nodes) -> None:
    lefts, rights, size, top, _, _ = nodes
    for node in range(len(size)):
        size[node], top[node] = 1, node
    for edge in range(len(ends)):
        node = len(ends) + 1 + edge
        left = lefts[node] = find_root(top, int(ends[edge, 0]))
        right = rights[node] = find_root(top, int(ends[edge, 1]))
        top[left] = top[right] = node
        size[node] = size[left] + size[right]


@inline
def _condense(weight: Array, least: int, nodes: _Nodes, clusters: _Clusters) -> int:
    """Walk down from the root, splitting where both sides hold `least` rows. Gives the count."""
    lefts, rights, size, _, cluster, leaves_at = nodes
    parent, _, birth, death, stability, _, _ = clusters
    cluster[-1], leaves_at[-1], birth[0], stability[0], count = 0, 0, 0, 0, 1
    for edge in range(len(weight) - 1, -1, -1):
        node = len(weight) + 1 + edge
        left, right = lefts[node], rights[node]
        home = cluster[left] = cluster[right] = cluster[node]
        if size[node] < least:
            leaves_at[left] = leaves_at[right] = leaves_at[node]
            continue
        density = min(1 / weight[edge], _TOP_DENSITY)
        leaves_at[left] = leaves_at[right] = death[home] = density
        leaving = size[left] * (size[left] < least) + size[right] * (size[right] < least)
        if leaving == 0 and weight[edge] > 0:  # coincident points never part
            leaving = size[node]
            for child in (left, right):
                cluster[child], parent[count] = count, home
                birth[count], stability[count] = density, 0
                count += 1
        stability[home] += (density - birth[home]) * leaving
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
    label, cluster, count = clusters.label, nodes.cluster, 0
    for cut in range(len(plan)):
        if cut == 0 or plan[cut, 0] != plan[cut - 1, 0]:
            count = _condense(weight, plan[cut, 0], nodes, clusters)
        _choose(clusters, count, plan[cut, 1])
        for row in range(labels.shape[1]):
            labels[cut, row] = label[cluster[row]]
