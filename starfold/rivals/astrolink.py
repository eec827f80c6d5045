"""AstroLink at a stated level. It gives a hierarchy, which is flattened here."""

from typing import Any

import numpy as np
from astrolink import AstroLink
from scipy.stats import norm

from starfold.base.arrays import Floats, Ints
from starfold.base.config import Config
from starfold.rivals.reduction import leading_components


def hierarchy(X: Floats, seed: int = 0, alpha: float = Config.alpha, **params: Any) -> list[Ints]:
    """The rows of each significant cluster, parents first. The whole table is left out."""
    # Its densities are infinite on repeated rows.
    distinct, place = np.unique(leading_components(X, seed), axis=0, return_inverse=True)
    found = AstroLink(distinct, **{"adaptive": 0, "workers": 1} | params)  # X is scaled already
    found.transform_data()
    found.estimate_density_and_kNN()
    found.aggregate()
    if len(found.prominences) < 2:  # it fails to fit its model of chance to fewer candidates
        return []
    found.compute_significances()
    # Its own rule for S, which fixes alpha at 0.5.
    found.S = norm.isf(1 - (1 - alpha) ** (1 / len(found.prominences)))
    found.extract_clusters()
    return [
        np.flatnonzero(np.isin(place, found.ordering[start:end]))
        for start, end in found.clusters[1:]
    ]


def cluster(X: Floats, seed: int, **params: Any) -> Ints:
    """Each row goes to the smallest cluster that holds it, or else stays with the whole table."""
    labels = np.zeros(len(X), int)
    for number, rows in enumerate(hierarchy(X, seed, **params), 1):
        labels[rows] = number
    return labels
