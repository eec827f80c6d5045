"""Indices that compare a partition with a reference."""

import math
from typing import Any

import numpy as np

from starfold.base.arrays import Ints, cross_cells

NEGLIGIBLE = 1e-18  # an overlap's probability, relative to that of the likeliest one


def external_indices(labels: Ints, reference: Ints) -> dict[str, float]:
    """All twelve, for two arrays of small non-negative integers."""
    sizes = [
        counts[counts > 0]
        for counts in (
            cross_cells(labels, reference)[2],
            np.bincount(labels),
            np.bincount(reference),
        )
    ]
    both, found, known = map(pairs_within, sizes)
    pairs = len(labels) * (len(labels) - 1) // 2
    precision, recall = _share(both, found), _share(both, known)

    joint_entropy, found_entropy, known_entropy = map(_entropy, sizes)
    mi = max(0.0, math.fsum((found_entropy, known_entropy, -joint_entropy)))
    homogeneity, completeness = _share(mi, known_entropy), _share(mi, found_entropy)
    ami = 1.0
    if not both == found == known:
        chance = _expected_mutual_information(sizes[1], sizes[2])
        ami = (mi - chance) / ((found_entropy + known_entropy) / 2 - chance)
    return {
        "ari": adjusted_rand_from_pairs(both, found, known, pairs),
        "ami": ami,
        "homogeneity": homogeneity,
        "completeness": completeness,
        "v_measure": _share(2 * mi, found_entropy + known_entropy),
        "fmi": math.sqrt(precision * recall),
        "nmi": math.sqrt(homogeneity * completeness),
        "mi": mi,
        "ri": _share(pairs - found - known + 2 * both, pairs),
        "jaccard": _share(both, found + known - both),
        "precision": precision,
        "recall": recall,
    }


def adjusted_rand(a: Ints, b: Ints) -> float:
    """The adjusted Rand index of two arrays of small non-negative integers."""
    sizes = (cross_cells(a, b)[2], np.bincount(a), np.bincount(b))
    both, in_a, in_b = map(pairs_within, sizes)
    return float(adjusted_rand_from_pairs(both, in_a, in_b, len(a) * (len(a) - 1) // 2))


def adjusted_rand_from_pairs(
    together_both: Any, together_a: Any, together_b: Any, pairs: Any
) -> Any:
    """The adjusted Rand index from pair counts: numbers, or arrays taken elementwise."""
    both, a, b = 1.0 * together_both, 1.0 * together_a, 1.0 * together_b  # products overflow int64
    excess = 2 * (both * (pairs - a - b + both) - (a - both) * (b - both))
    room = a * (pairs - b) + b * (pairs - a)
    trivial = room == 0  # both are one cluster, or both all singletons: identical, so 1
    return (excess + trivial) / (room + trivial)


def pairs_within(sizes: Ints) -> int:
    """How many pairs of samples share a cluster."""
    return int(sizes.dot(sizes - 1)) // 2


def _share(part: float, whole: float) -> float:
    """Where there is nothing to get wrong, all is right."""
    return min(1.0, part / whole) if whole else 1.0


def _entropy(sizes: Ints) -> float:
    shares = np.sort(sizes) / sizes.sum()  # sorted, so that renaming clusters changes no bit
    return float(abs((shares * np.log(shares)).sum()))


def _expected_mutual_information(sizes_a: Ints, sizes_b: Ints) -> float:
    """The mean over all shuffles, in which two clusters' overlap is hypergeometric.

    Each pair of distinct sizes is walked outwards from its likeliest overlap until the terms
    vanish. Successive probabilities are related by a ratio, so no factorial is needed.
    """
    total = float(sizes_a.sum())
    distinct_a, times_a = np.unique(sizes_a, return_counts=True)
    distinct_b, times_b = np.unique(sizes_b, return_counts=True)
    all_a = np.repeat(1.0 * distinct_a, len(distinct_b))
    all_b = np.tile(1.0 * distinct_b, len(distinct_a))
    likeliest = np.floor((all_a + 1) * (all_b + 1) / (total + 2))

    def term(n: Any, a: Any, b: Any) -> Any:
        return n / total * np.log(total * np.maximum(n, 1) / (a * b))

    mass, information = np.ones(len(all_a)), term(likeliest, all_a, all_b)
    for step in (1, -1):
        live, n, weight = np.arange(len(all_a)), likeliest, np.ones(len(all_a))
        while len(live):
            a, b = all_a[live], all_b[live]
            if step > 0:
                weight = weight * (a - n) * (b - n) / ((n + 1) * (total - a - b + n + 1))
            else:
                weight = weight * n * (total - a - b + n) / ((a - n + 1) * (b - n + 1))
            n = n + step
            mass[live] += weight
            information[live] += weight * term(n, a, b)
            matters = weight > NEGLIGIBLE
            live, n, weight = live[matters], n[matters], weight[matters]
    return float((np.outer(times_a, times_b).ravel() * information / mass).sum())
