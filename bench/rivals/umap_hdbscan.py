"""umap-learn, then hdbscan, with the layout that suits clustering rather than drawing."""

from hdbscan import HDBSCAN
from umap import UMAP


def cluster(X, seed):
    layout = UMAP(n_neighbors=30, min_dist=0.0, random_state=seed).fit_transform(X)
    smallest = max(15, len(X) // 100)
    return HDBSCAN(smallest, min_samples=10, core_dist_n_jobs=1).fit_predict(layout)
