"""The indices that every run records."""

import math

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.seeds import generator
from starfold.indices.clusters import is_degenerate, renumbered
from starfold.indices.coordinates import coordinate_indices, distances_to
from starfold.indices.distance import DistanceIndices, Distances
from starfold.indices.external import external_indices
from starfold.indices.names import NAMES, IndexKind
from starfold.record.findings import Metrics

DISTANCE_ROWS = 2_000
LOGARITHM_DECIMALS = 9  # the last bits of a logarithm differ between machines


def run_indices(points: Floats, labels: Ints, seed: int, truth: Ints | None = None) -> Metrics:
    """Indices of the rows that are in a group, and None for those that say nothing.

    `truth` holds class numbers, negative where the class is unknown.
    """
    assigned = np.flatnonzero(labels >= 0)
    sample = assigned
    if len(assigned) > DISTANCE_ROWS:
        sample = np.sort(generator(seed, "indices").choice(assigned, DISTANCE_ROWS, replace=False))

    found: dict[IndexKind, dict[str, float]] = {"coords": {}, "distance": {}}
    if not is_degenerate(groups := renumbered(labels[assigned])):
        found["coords"] = coordinate_indices(points[assigned], groups)
    if not is_degenerate(groups := renumbered(labels[sample])):
        found["distance"] = DistanceIndices(_euclidean(points[sample]))(groups)
    if truth is not None:
        known = assigned[truth[assigned] >= 0]
        external = external_indices(labels[known], truth[known]) if len(known) else {}
        found["external"] = {name: round(x, LOGARITHM_DECIMALS) for name, x in external.items()}

    metrics: Metrics = {
        "indices.coverage": len(assigned) / len(labels),
        "indices.distance_rows": len(sample),
    }
    for family, values in found.items():
        for name in NAMES[family]:
            value = values.get(name, math.nan)
            metrics[f"indices.{family}.{name}"] = value if math.isfinite(value) else None
    return metrics


def _euclidean(points: Floats) -> Distances:
    columns = np.ascontiguousarray(points.T)
    matrix = np.zeros((len(points), len(points)), points.dtype)
    for i, point in enumerate(points):
        matrix[i, :i] = matrix[:i, i] = distances_to(point, columns[:, :i])
    return Distances(len(points), matrix.__getitem__)
