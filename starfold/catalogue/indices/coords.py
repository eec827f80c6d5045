"""Indices that measure from the clusters' centroids."""

from starfold.catalogue import references
from starfold.catalogue.indices import internal
from starfold.catalogue.indices.declare import family

_index = family(
    "coords",
    internal.STORY,
    internal.script("coords=x"),
    "There are N samples in K clusters. Cluster i has n members and the centroid c; e is a "
    "sample's Euclidean distance to its own centroid.",
)

_UNITS = "It is in the coordinates' units, squared, so compare it only on the same data."

METRICS = (
    _index(
        "davies_bouldin",
        title="Davies-Bouldin index, by centroids",
        question="How much does each cluster overlap its worst neighbour?",
        reading="A cluster's scatter and its worst neighbour's add up to {value} times the "
        "distance between their centres, on average.",
        better="lower",
        explanation="For each cluster, finds the other whose scatter, added to its own, is "
        "largest for the distance between their centroids, and averages those ratios. Below 1, "
        "clusters are typically further apart than they are wide.",
        formula=internal.DAVIES_BOULDIN,
        boundary=f"s is a cluster's mean e. {internal.SHARED_CENTRE}",
        misleads=(internal.ZERO_IS_NOT_BEST, internal.ROUND_CLUSTERS),
        source=references.DAVIES_BOULDIN,
    ),
    _index(
        "calinski_harabasz",
        title="Calinski-Harabasz index",
        question="Is the variance between clusters large beside the variance within them?",
        reading="The variance between clusters is {value} times that within them; random "
        "labels give about 1.",
        explanation="The ratio of the variance between centroids to the variance about them, each "
        "per degree of freedom. Its peak over a range of K is a common choice for k-means.",
        formula=r"\text{CH} = \frac{\sum_i n_i \, d(c_i, c)^2 / (K - 1)}{\sum e^2 / (N - K)}",
        boundary="A bare c is the centroid of all samples. It is 0 when K is 1 or N, or all "
        "points are identical; otherwise it is NA when every e is 0.",
        misleads=(
            "It grows with the number of samples, so compare it only on the same ones.",
            internal.ROUND_CLUSTERS,
        ),
        source=references.CALINSKI_HARABASZ,
    ),
    _index(
        "pbm",
        title="PBM index",
        question="Do few clusters, far apart, account for the spread?",
        reading="It is in squared units, so it only compares partitions of the same samples.",
        explanation="Rewards clusters that shrink the samples' distances to their centres and "
        "that span a long way, and charges for each further cluster.",
        formula=r"\text{PBM} = \left(\frac{E \cdot \max_{i,j} d(c_i, c_j)}{K \sum e}\right)^2",
        boundary="E sums the samples' distances to the centroid of them all. It is 0 when K is 1 "
        "or N, or all points are identical; otherwise it is NA when every e is 0.",
        misleads=(_UNITS, "One tiny, distant cluster inflates it."),
    ),
    _index(
        "ball_hall",
        title="Ball-Hall index",
        question="How spread out is the average cluster?",
        reading="Members lie at a mean squared distance of {value} from their centroid.",
        better="lower",
        explanation="The mean squared distance of a cluster's members to its centroid, averaged "
        "over clusters, large and small alike. It takes no account of separation.",
        formula=r"\text{BH} = \frac{1}{K} \sum_i \frac{1}{n_i} \sum_{\text{members}} e^2",
        misleads=("It falls as clusters multiply: look for an elbow, not the least value.", _UNITS),
    ),
    _index(
        "xie_beni",
        title="Xie-Beni index",
        question="Are the clusters tight beside the gap between the two closest?",
        reading="The mean squared distance to a centroid is {value} times that between the two "
        "closest centroids.",
        better="lower",
        explanation="The samples' mean squared distance to their centroids, divided by the "
        "squared distance between the two closest centroids.",
        formula=r"\text{XB} = \frac{\sum e^2}{N \min_{i \neq j} d(c_i, c_j)^2}",
        boundary="It is 0 when K is 1 or N, and NA when two centroids coincide.",
        misleads=(
            internal.ZERO_IS_NOT_BEST,
            "One close pair of clusters decides it.",
            "R's clusterCrit calls this statistic Ray-Turi.",
        ),
    ),
    _index(
        "wemmert_gancarski",
        title="Wemmert-Gancarski index",
        question="Is each sample much nearer to its own centroid than to any other?",
        reading="On average, a sample is {percent} nearer to its own centroid than to the next.",
        range="0 to 1",
        explanation="Divides each sample's distance to its own centroid by its distance to the "
        "nearest other one. A cluster scores 1 less the mean ratio, but at least 0, and counts by "
        "its size.",
        formula=r"\text{WG} = \sum_i \frac{n_i}{N} \max(0, 1 - \bar{r}_i)",
        boundary="r is e over the distance to the nearest other centroid, or 10 if that is 0. It "
        "is 0 when K is 1 or N.",
        misleads=(
            "A singleton scores 1, so many tiny clusters inflate it.",
            internal.ROUND_CLUSTERS,
        ),
    ),
)
