"""The genes that mark each group, and each side of a border."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from starfold.base.arrays import ABSENT, Floats, Ints
from starfold.record.profiles import Gene, Markers

MOST_GENES = 10
_LEAST_SIGMA = 4.5  # which one of 30,000 genes seldom reaches by chance
_LEAST_SHARE = 0.1


def gene_sums(blocks: Iterable[tuple[slice, Any]], width: int, labels: Ints, count: int) -> Floats:
    """The cells above 0, the sum and the sum of squares, each as `count` groups and noise x genes.

    `blocks` holds some rows each, as a CSR matrix of whole numbers.
    """
    slot_of = np.where(labels == ABSENT, count + 1, labels % (count + 1))
    sums = np.zeros((3, count + 2, width))
    for rows, block in blocks:
        places = np.repeat(slot_of[rows].astype(np.int64) * width, np.diff(block.indptr))
        places += block.indices
        for total, terms in zip(sums, (block.data > 0, block.data, block.data**2), strict=True):
            total += np.bincount(places, terms, total.size).reshape(total.shape)
    return sums[:, :-1]


def markers(
    sums: Floats,
    step: float,
    names: Sequence[str],
    labels: Ints,
    borders: Iterable[tuple[int, int]],
) -> list[Markers]:
    """`sums` are the `gene_sums` of these labels, in multiples of `step`."""
    slots = sums.shape[1]
    sizes = np.bincount(labels[labels != ABSENT] % slots, minlength=slots)
    everything = sums.sum(axis=1)

    def compare(group: int, versus: int | None) -> Markers:
        rest = everything - sums[:, group] if versus is None else sums[:, versus]
        others = sizes.sum() - sizes[group] if versus is None else sizes[versus]
        genes = _higher(sums[:, group], int(sizes[group]), rest, int(others), step, names)
        return Markers(group, versus, genes)

    sides = [side for a, b in borders for side in ((a, b), (b, a))]
    return [compare(*pair) for pair in [*((group, None) for group in range(slots - 1)), *sides]]


def _higher(
    inside: Floats, size: int, outside: Floats, others: int, step: float, names: Sequence[str]
) -> list[Gene]:
    if min(size, others) < 2:
        return []
    (share, mean, square), (far_share, far_mean, far_square) = inside / size, outside / others
    # Rounding to whole steps leaves a variance of its own, so that none is 0.
    variance, far_variance = square - mean**2 + 1 / 12, far_square - far_mean**2 + 1 / 12
    effects = (mean - far_mean) / np.sqrt((variance + far_variance) / 2)
    sigmas = (mean - far_mean) / np.sqrt(variance / (size - 1) + far_variance / (others - 1))
    sure = np.flatnonzero((sigmas >= _LEAST_SIGMA) & (share >= _LEAST_SHARE))
    best = sure[np.argsort(-effects[sure], kind="stable")[:MOST_GENES]]
    figures = np.stack([effects, mean * step, far_mean * step, share, far_share])[:, best]
    return [Gene(names[gene], *row) for gene, row in zip(best, figures.T.tolist(), strict=True)]
