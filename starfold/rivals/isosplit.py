"""ISO-SPLIT, which has no settings."""

import numpy as np
from isosplit6 import isosplit6

from starfold.base.arrays import Floats, Ints
from starfold.rivals.reduction import leading_components


def cluster(X: Floats, seed: int) -> Ints:
    distinct, place = np.unique(X, axis=0, return_inverse=True)  # it never ends on repeated rows
    return np.asarray(isosplit6(leading_components(distinct, seed))[place] - 1)
