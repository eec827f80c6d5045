"""umap-learn, then hdbscan, with the layout that suits clustering rather than drawing."""

from typing import Any

from umap import UMAP

from starfold.base.arrays import Floats, Ints
from starfold.rivals import hdbscan


def cluster(
    X: Floats, seed: int, n_neighbors: int = 30, n_components: int = 2, **params: Any
) -> Ints:
    model = UMAP(n_neighbors, n_components, min_dist=0.0, random_state=seed)
    return hdbscan.cluster(model.fit_transform(X), seed, **params)
