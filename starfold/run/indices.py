"""The indices that every run records."""

import math

import numpy as np

from starfold.base.arrays import Floats, Ints, compact
from starfold.base.seeds import generator
from starfold.catalogue.indices import INDICES
from starfold.engine.neighbours import distance_matrix
from starfold.indices.clusters import is_degenerate
from starfold.indices.coordinates import coordinate_indices
from starfold.indices.distance import DistanceIndices, Distances
from starfold.indices.external import external_indices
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

    found: dict[str, dict[str, float]] = {"coords": {}, "distance": {}}
    if not is_degenerate(groups := compact(labels[assigned])):
        found["coords"] = coordinate_indices(points[assigned], groups)
    if not is_degenerate(groups := compact(labels[sample])):
        matrix = distance_matrix(points[sample], points[sample])
        found["distance"] = DistanceIndices(Distances(len(sample), matrix.__getitem__))(groups)
    if truth is not None:
        known = assigned[truth[assigned] >= 0]
        external = external_indices(labels[known], truth[known]) if len(known) else {}
        found["external"] = {name: round(x, LOGARITHM_DECIMALS) for name, x in external.items()}

    metrics: Metrics = {
        "indices.coverage": len(assigned) / len(labels),
        "indices.distance_rows": len(sample),
    }
    for family, values in found.items():
        for name, metric in INDICES[family].items():
            value = values.get(name, math.nan)
            metrics[metric.key] = value if math.isfinite(value) else None
    return metrics
