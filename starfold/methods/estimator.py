"""A user's own scikit-learn clusterer or pipeline in the place of UMAP and HDBSCAN."""

from typing import Any

import numpy as np

from starfold.base.arrays import NOISE, Floats, Ints
from starfold.base.errors import InputError


def fit_clusterer(clusterer: Any, values: Floats, seed: int) -> Ints:
    """Labels from a fresh clone, numbered from 0. Negative labels are noise."""
    from sklearn.base import clone

    model = clone(clusterer)
    # Each fit gets its own seed, even over the user's: luck of the start is part of the test.
    names = (name for name in model.get_params() if name.split("__")[-1] == "random_state")
    model.set_params(**dict.fromkeys(names, seed))
    try:
        found = np.asarray(model.fit_predict(values))
    except (ValueError, KeyError) as error:  # KeyError: a column that is not a feature
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"the clusterer failed on {len(values)} rows: {cause}") from error
    labels = np.full(len(values), NOISE, np.int32)
    labels[found >= 0] = np.unique(found[found >= 0], return_inverse=True)[1]
    return labels
