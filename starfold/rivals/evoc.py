"""EVoC, and the layer that it picks."""

from typing import Any

import numpy as np
from evoc import EVoC

from starfold.base.arrays import Floats, Ints

DEFAULT_DIMENSIONS = 4


def cluster(X: Floats, seed: int, **params: Any) -> Ints:
    dimensions = min(DEFAULT_DIMENSIONS, X.shape[1])  # it fails with more than the table has
    model = EVoC(random_state=seed, **{"node_embedding_dim": dimensions} | params)
    return np.asarray(model.fit_predict(X))
