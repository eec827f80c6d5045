"""k-means, with k chosen by the silhouette."""

from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

SAMPLE_ROWS = 2000
COUNTS = (*range(2, 13), 14, 16, 18, 20, 23, 26, 30, 35, 40, 50)


def cluster(X, seed):
    def silhouette(k):
        labels = KMeans(k, random_state=seed).fit_predict(X)
        return silhouette_score(X, labels, sample_size=SAMPLE_ROWS, random_state=seed)

    return KMeans(max(COUNTS, key=silhouette), n_init=10, random_state=seed).fit_predict(X)
