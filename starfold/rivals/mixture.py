"""A Gaussian mixture, with its size and kind of covariance chosen by BIC."""

import numpy as np
from sklearn.mixture import GaussianMixture

from starfold.base.arrays import Floats, Ints
from starfold.rivals.reduction import leading_components

SAMPLE_ROWS = 3000
COUNTS = (*range(1, 11), 12, 15, 20, 25, 30, 35, 40, 50)
PATIENCE = 3


def cluster(X: Floats, seed: int) -> Ints:
    X = leading_components(X, seed)
    sample = np.random.default_rng(seed).permutation(X)[:SAMPLE_ROWS]
    scored = []
    for covariance in ("full", "tied", "diag", "spherical"):
        bics = []
        for count in (count for count in COUNTS if count <= len(sample)):
            model = GaussianMixture(count, covariance_type=covariance, random_state=seed)
            bics.append(model.fit(sample).bic(sample))
            scored.append((bics[-1], model))
            if len(bics) - 1 - np.argmin(bics) >= PATIENCE:
                break
    return np.asarray(min(scored, key=lambda pair: pair[0])[1].fit_predict(X))
