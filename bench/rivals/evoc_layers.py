"""EVoC at its defaults, and the layer that it picks."""

from evoc import EVoC

DEFAULT_DIMENSIONS = 4


def cluster(X, seed):
    dimensions = min(DEFAULT_DIMENSIONS, X.shape[1])  # it fails with more than the table has
    return EVoC(node_embedding_dim=dimensions, random_state=seed).fit_predict(X)
