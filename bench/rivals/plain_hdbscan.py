"""HDBSCAN on the table itself."""

from hdbscan import HDBSCAN

from bench.rivals.reduction import leading_components


def cluster(X, seed):
    smallest = max(15, len(X) // 100)
    model = HDBSCAN(smallest, min_samples=10, core_dist_n_jobs=1)
    return model.fit_predict(leading_components(X, seed))
