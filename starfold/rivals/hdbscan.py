"""HDBSCAN on the table itself."""

from typing import Any

import numpy as np
from hdbscan import HDBSCAN

from starfold.base.arrays import Floats, Ints
from starfold.rivals.reduction import leading_components


def cluster(X: Floats, seed: int, **params: Any) -> Ints:
    defaults = {"min_cluster_size": max(15, len(X) // 100), "min_samples": 10}
    model = HDBSCAN(core_dist_n_jobs=1, **defaults | params)
    return np.asarray(model.fit_predict(leading_components(X, seed)))
