"""Indices of a partition of points in Euclidean space. No BLAS, so every CPU rounds alike."""

import numpy as np

from starfold.base.arrays import Floats, Ints, members
from starfold.indices.clusters import is_degenerate, ratio, worst_overlap
from starfold.indices.nearest import least_distances

MAX_CLUSTERS = 50_000  # every pair of centroids is compared
ON_OTHER_CENTROID = 10.0  # Wemmert-Gancarski's ratio for a point that lies on a rival centroid
ROUNDING = 1e-15  # relative; centroids closer than this coincide


def coordinate_indices(points: Floats, labels: Ints) -> dict[str, float]:
    """All six, for clusters numbered from 0 without gaps."""
    sizes = np.bincount(labels)
    n, k = len(labels), len(sizes)
    # Each is a (dimensions, n) array of the points' own type. All sums are in float64.
    clusters = [np.ascontiguousarray(points[rows].T) for rows in members(labels).values()]
    centroids = np.column_stack([_mean(cluster, 1.0) for cluster in clusters])
    overall = _mean(centroids, sizes)
    radii = [distances_to(centroids[:, i], cluster) for i, cluster in enumerate(clusters)]
    scatter = np.array([radius.mean() for radius in radii])
    squares = np.array([np.square(radius).sum() for radius in radii])

    overlap, nearest, farthest, clearance = np.zeros((4, k))
    for i in range(0 if k == 1 else k):
        gaps = distances_to(centroids[:, i], centroids)
        gaps[gaps <= ROUNDING * (np.abs(centroids[:, i]).max() + scatter[i])] = 0
        overlap[i], farthest[i] = worst_overlap(i, scatter, gaps), gaps.max()
        gaps[i] = np.inf
        nearest[i] = gaps.min()
        # By the triangle inequality, no other centroid can be a member's nearest.
        rivals = centroids.compress(gaps <= nearest[i] + 2 * radii[i].max(), axis=1)
        clearance[i] = _clearance(radii[i], least_distances(clusters[i], rivals))

    within = squares.sum()
    between = (sizes * np.square(distances_to(overall, centroids))).sum()
    total_radius = sum(distances_to(overall, cluster).sum() for cluster in clusters)
    pbm_root = ratio(total_radius * farthest.max(), k * (sizes * scatter).sum())
    separation = np.square(nearest.min())
    indices = {
        "davies_bouldin": float(overlap.mean()),
        "calinski_harabasz": ratio(between * (n - k), within * (k - 1)),
        "pbm": pbm_root * pbm_root,
        "ball_hall": float((squares / sizes).mean()),
        "xie_beni": float(within / (n * separation)) if separation else np.nan,
        "wemmert_gancarski": float((sizes * clearance).sum() / n),
    }
    if is_degenerate(labels):
        return dict.fromkeys(indices, 0.0) | {"ball_hall": indices["ball_hall"]}
    return indices


def distances_to(point: Floats, columns: Floats) -> Floats:
    """Distances from one point to many, which are the columns of a (dimensions, n) array."""
    offsets = columns.astype(np.float64)
    offsets -= point[:, None]
    offsets *= offsets
    distances: Floats = np.sqrt(offsets.sum(axis=0))
    return distances


def _mean(columns: Floats, weights: Ints | float) -> Floats:
    """The mean point. Clipping undoes rounding, so that identical points lie exactly on it."""
    total = np.broadcast_to(weights, columns.shape[1]).sum()
    mean: Floats = np.multiply(columns, weights, dtype=np.float64).sum(axis=1) / total
    return mean.clip(columns.min(axis=1), columns.max(axis=1))


def _clearance(own: Floats, rival: Floats) -> float:
    """One cluster's Wemmert-Gancarski term."""
    ratios = np.divide(own, rival, out=np.full(len(own), ON_OTHER_CENTROID), where=rival > 0)
    return max(0.0, 1 - float(ratios.mean()))
