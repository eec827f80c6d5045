"""Indices that need only the distances between samples."""

from starfold.catalogue import references
from starfold.catalogue.indices import internal
from starfold.catalogue.indices.declare import family

_index = family(
    "distance",
    internal.STORY,
    internal.script("distances=abs(x[:, None] - x)"),
    "There are N samples in K clusters. Of the M pairs, W lie within clusters and X between them. "
    "Distances are not squared.",
)

METRICS = (
    _index(
        "silhouette",
        title="Silhouette",
        question="Is each sample nearer to its own cluster than to the next?",
        reading="The average sample scores {value}, where 0 is on a border and 0.5 is half as "
        "far from its own cluster as from the next.",
        range="-1 to 1",
        explanation="Each sample compares its mean distance to its cluster-mates with its mean "
        "distance to the nearest other cluster. It scores near 1 deep inside its cluster, 0 on a "
        "border, and below 0 if it would fit better next door. The index is the mean score.",
        formula=r"S = \frac{1}{N} \sum_i \frac{b_i - a_i}{\max(a_i, b_i)}",
        boundary="a is a sample's mean distance to its mates, and b its least mean distance to "
        "another cluster. A singleton scores 0, as does a partition with K = 1.",
        misleads=(
            internal.ROUND_CLUSTERS,
            "Distances grow alike in many dimensions, which pulls it towards 0.",
        ),
        source=references.SILHOUETTE,
    ),
    _index(
        "dunn",
        title="Dunn index",
        question="Is the narrowest gap between clusters wider than the widest cluster?",
        reading="The narrowest gap is {value} times the width of the widest cluster.",
        explanation="The least distance between two clusters, divided by the greatest distance "
        "within one. Above 1, every sample is nearer to all of its mates than to any outsider.",
        formula=r"D = \frac{\min_{\text{between}} d}{\max_{\text{within}} d}",
        boundary="It is 0 for one cluster. With a zero denominator it is NA, or 0 if the "
        "numerator is 0 too.",
        misleads=("Two pairs decide it, so one stray sample can ruin it.",),
    ),
    _index(
        "c_index",
        title="C-index",
        question="Are the pairs within clusters the closest pairs there are?",
        reading="Distances within clusters are {percent} of the way from the least possible to "
        "the greatest.",
        range="0 to 1",
        better="lower",
        explanation="Places the sum of the distances within clusters between the least and the "
        "greatest sum that so many pairs could have. At 0 the clusters hold exactly the closest "
        "pairs.",
        formula=r"C = \frac{S - S_{\min}}{S_{\max} - S_{\min}}",
        boundary="S sums the distances within clusters, and its bounds sum the W smallest and the "
        "W largest of all. It is 0 when W or X is 0, or all distances are equal.",
        misleads=(internal.ZERO_IS_NOT_BEST, "It tends to fall as clusters multiply."),
    ),
    _index(
        "gamma",
        title="Hubert's gamma",
        question="Are pairs in different clusters further apart than pairs in the same one?",
        reading="Distance has a correlation of {value} with being in different clusters.",
        range="-1 to 1",
        explanation="The Pearson correlation, over all pairs, of their distance with whether they "
        "lie in different clusters.",
        formula=r"\Gamma = \frac{\bar{d}_{\text{between}} - \bar{d}_{\text{within}}}{\sigma} "
        r"\cdot \frac{\sqrt{WX}}{M}",
        boundary="Sigma is the standard deviation of all M distances. It is 0 when sigma, W or X "
        "is 0.",
        misleads=(
            "It favours a few large clusters, and a few very long distances sway it.",
            "Other tools give the name to Baker and Hubert's rank statistic, which differs.",
        ),
    ),
    _index(
        "tau",
        title="Kendall's tau",
        question="Is a pair within a cluster usually closer than a pair between clusters?",
        reading="Distance has a rank correlation of {value} with being in different clusters.",
        range="-1 to 1",
        explanation="Kendall's tau-b, over all pairs, of their distance with whether they lie in "
        "different clusters. Only the order of the distances matters, so outliers and a change "
        "of scale hardly move it.",
        formula=r"\tau = \frac{C - D}{\sqrt{(M(M - 1)/2 - U) \, W X}}",
        boundary="Of all comparisons of a within pair with a between pair, the within pair is "
        "strictly closer in C and strictly further in D. U counts the pairs of equal distances. "
        "It is 0 when the denominator is.",
        misleads=(
            "Without tied distances even a perfect partition of many samples reaches only about "
            "0.71, and less when it has many clusters. So it can prefer a coarser one.",
        ),
    ),
    _index(
        "davies_bouldin",
        title="Davies-Bouldin index, by medoids",
        question="How much does each cluster overlap its worst neighbour?",
        reading="A cluster's scatter and its worst neighbour's add up to {value} times the "
        "distance between their centres, on average.",
        better="lower",
        explanation="For each cluster, finds the other whose scatter, added to its own, is "
        "largest for the distance between their medoids, and averages those ratios. A medoid is "
        "whichever member is, on average, closest to the rest.",
        formula=internal.DAVIES_BOULDIN,
        boundary="c is a cluster's medoid, and s the members' mean distance to it. Of equally "
        f"central members, the smallest name is the medoid. {internal.SHARED_CENTRE}",
        misleads=(internal.ZERO_IS_NOT_BEST, "Singletons have no scatter, and so flatter it."),
        source=references.DAVIES_BOULDIN,
    ),
)
