"""The usual first step of the methods that do not work in many columns."""

import numpy as np
from sklearn.decomposition import PCA

from starfold.base.arrays import Floats

MOST_COLUMNS = 50


def leading_components(X: Floats, seed: int) -> Floats:
    if min(X.shape) <= MOST_COLUMNS:
        return X
    return np.asarray(PCA(MOST_COLUMNS, random_state=seed).fit_transform(X))
