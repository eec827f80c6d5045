"""k-means, with k given or chosen by the silhouette."""

from typing import Any

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

from starfold.base.arrays import Floats, Ints

SAMPLE_ROWS = 2000
COUNTS = (*range(2, 13), 14, 16, 18, 20, 23, 26, 30, 35, 40, 50)


def cluster(X: Floats, seed: int, n_clusters: int, n_init: int = 10, **params: Any) -> Ints:
    model = KMeans(n_clusters, n_init=n_init, random_state=seed, **params)
    return np.asarray(model.fit_predict(X))


def by_silhouette(X: Floats, seed: int) -> Ints:
    def silhouette(k: int) -> float:
        labels = cluster(X, seed, k, n_init=1)
        return float(silhouette_score(X, labels, sample_size=SAMPLE_ROWS, random_state=seed))

    return cluster(X, seed, max((k for k in COUNTS if k < len(X)), key=silhouette))
