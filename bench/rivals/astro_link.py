"""AstroLink at its defaults. It gives a hierarchy, which is flattened here."""

import numpy as np
from astrolink import AstroLink

from bench.rivals.reduction import leading_components


def hierarchy(X, seed=0):
    """The rows of each significant cluster, parents first. The whole table is left out."""
    # Its densities are infinite on repeated rows.
    distinct, place = np.unique(leading_components(X, seed), axis=0, return_inverse=True)
    found = AstroLink(distinct, adaptive=int(distinct.shape[1] == X.shape[1]), workers=1)
    found.run()
    return [
        np.flatnonzero(np.isin(place, found.ordering[start:end]))
        for start, end in found.clusters[1:]
    ]


def cluster(X, seed):
    """Each row goes to the smallest cluster that holds it, or else stays with the whole table."""
    labels = np.zeros(len(X), int)
    for number, rows in enumerate(hierarchy(X, seed), 1):
        labels[rows] = number
    return labels
