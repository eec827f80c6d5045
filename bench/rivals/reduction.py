"""The usual first step of the methods that do not work in many columns."""

from sklearn.decomposition import PCA

MOST_COLUMNS = 50


def leading_components(X, seed):
    if min(X.shape) <= MOST_COLUMNS:
        return X
    return PCA(MOST_COLUMNS, random_state=seed).fit_transform(X)
