"""Co-association: how often the refits put each pair of rows together."""

from dataclasses import dataclass

import numpy as np

from starfold.base import seeds
from starfold.base.arrays import ABSENT, NOISE, Floats, Ints
from starfold.base.compiling import inline, kernel
from starfold.base.config import BYTES_PER_PAIR, Config
from starfold.engine.hierarchy import Cut, cut_tree
from starfold.indices.external import adjusted_rand
from starfold.record.findings import CoAssociation, ConsensusCheck

PAIR_ROWS = 5_000
_HALF_THE_REFITS = 0.5


@dataclass(frozen=True)
class Consensus(ConsensusCheck):
    labels: Ints  # the cut's group for each row, ABSENT outside its subset


def co_association(refit_labels: Ints, labels: Ints, seed: int = 0) -> CoAssociation:
    """Means over all pairs of assigned rows, or of a seeded sample beyond PAIR_ROWS rows."""
    rows = _sample(len(labels), PAIR_ROWS, seed)
    rows = rows[labels[rows] >= 0]
    rows = rows[np.argsort(labels[rows], kind="stable")]
    sizes = np.unique(labels[rows], return_counts=True)[1]
    group_starts = np.repeat(sizes.cumsum() - sizes, sizes)
    within, between = _pair_sums(_compact(refit_labels[:, rows]), group_starts).sum(axis=1).tolist()
    n_within = int((sizes * (sizes - 1)).sum()) // 2
    n_between = len(rows) * (len(rows) - 1) // 2 - n_within
    if not (n_within and n_between):
        return CoAssociation(
            within / n_within if n_within else None,
            between / n_between if n_between else None,
            None,
        )
    within, between = within / n_within, between / n_between
    return CoAssociation(within, between, within - between)


def association_matrix(refit_labels: Ints) -> Floats:
    """One less the consensus distance, for every pair of rows."""
    rows = refit_labels.shape[1]
    matrix = np.zeros((rows, rows))
    matrix[np.triu_indices(rows, 1)] = _condensed(_compact(refit_labels))
    return np.asarray(matrix + matrix.T + np.eye(rows))


def check_consensus(
    refit_labels: Ints, labels: Ints, fineness: Cut, config: Config, seed: int
) -> Consensus:
    subsampled = len(labels) > config.consensus_max_rows
    rows = _sample(len(labels), config.consensus_check_rows if subsampled else len(labels), seed)
    least_size = max(2, round(fineness[0] * len(rows) / len(labels)))
    distances = _condensed(_compact(refit_labels[:, rows]))
    np.subtract(1, distances, out=distances)
    cut = np.full(len(labels), ABSENT, np.int32)
    if config.consensus_cut == "hdbscan":
        cut[rows] = _hdbscan_cut(distances, (min(least_size, len(rows)), fineness[1]))
    else:
        cut[rows] = _average_cut(distances, least_size)
    means = co_association(refit_labels, labels, seed)
    return Consensus(
        means.within_association,
        means.between_association,
        means.contrast,
        agreement=_agreement(cut[rows], labels[rows]),
        labels=cut,
        subsampled=subsampled,
        n_rows=len(rows),
        bytes_used=BYTES_PER_PAIR * len(rows) ** 2,
    )


def _average_cut(distances: Floats, least_size: int) -> Ints:
    """Groups whose parts share a group in at least half the refits, on average."""
    from scipy.cluster.hierarchy import fcluster, linkage

    groups = fcluster(linkage(distances, "average"), _HALF_THE_REFITS, "distance")
    # Half the setting's size: a group of just that size must survive the draw of the subset.
    large = np.bincount(groups) >= max(2, least_size / 2)
    return np.asarray(np.where(large, large.cumsum() - 1, NOISE)[groups])


def _hdbscan_cut(distances: Floats, cut: Cut) -> Ints:
    """Not scikit-learn's, which sorts tied edges in an order that depends on the CPU."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    reach = squareform(distances)
    core = np.array([np.partition(row, cut[0] - 1)[cut[0] - 1] for row in reach])
    np.maximum(np.maximum(reach, core, out=reach), core[:, None], out=reach)
    distances[:] = squareform(reach, checks=False)
    del reach
    tree = linkage(distances, "single")
    return np.asarray(cut_tree(tree[:, :2].astype(np.int32), tree[:, 2].copy(), [cut])[0][0])


def _agreement(first: Ints, second: Ints) -> float:
    both = (first >= 0) & (second >= 0)
    if any(len(np.unique(labels[both])) < 2 for labels in (first, second)):
        return 0.0
    return max(0.0, adjusted_rand(first[both], second[both])) * float(both.mean())


def _sample(rows: int, most: int, seed: int) -> Ints:
    return np.sort(seeds.generator(seed, "consensus").permutation(rows)[:most])


def _compact(refit_labels: Ints) -> Ints:
    return np.ascontiguousarray(refit_labels, np.int32)


@inline
def _associate(refit_labels: Ints, row: int, start: int, counts: Ints, out: Floats) -> None:
    """The association of `row` with the rows from `start` on, as many as `out` holds."""
    # The low half of a count is the refits that assigned both; the high half, those that agree.
    for at in range(len(out)):
        counts[at] = 0
    for refit in range(len(refit_labels)):
        own, others = refit_labels[refit, row], refit_labels[refit, start:]
        if own >= 0:
            for at in range(len(out)):
                counts[at] += np.int32(others[at] >= 0) + (np.int32(others[at] == own) << 16)
    ceiling = 1 - 1 / (2 * len(refit_labels))
    for at in range(len(out)):
        out[at] = min((counts[at] >> 16) / max(counts[at] & 0xFFFF, 1), ceiling)


@kernel
def _pair_sums(refit_labels: Ints, group_starts: Ints) -> Floats:
    """Each row's summed association with later rows of its own group, and of other groups."""
    rows = len(group_starts)
    sums, counts, line = np.zeros((2, rows)), np.empty(rows, np.int32), np.empty(rows)
    for row in range(rows):
        _associate(refit_labels, row, 0, counts, line[:row])
        for other in range(np.uint64(group_starts[row]), np.uint64(row)):
            sums[0, other] += line[other]
        for other in range(group_starts[row]):
            sums[1, other] += line[other]
    return sums


@kernel
def _condensed(refit_labels: Ints) -> Floats:
    rows = refit_labels.shape[1]
    result, counts, at = np.empty(rows * (rows - 1) // 2), np.empty(rows, np.int32), 0
    for row in range(rows):
        _associate(refit_labels, row, row + 1, counts, result[at : at + rows - row - 1])
        at += rows - row - 1
    return result
