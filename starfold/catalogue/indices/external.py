"""Indices that compare a partition with a reference."""

from starfold.catalogue import references
from starfold.catalogue.indices.declare import family

_STORY = (
    "Twelve samples belong to three classes of four. One partition finds them, one splits a "
    "class, one merges two, and one takes no notice of them."
)
_SCRIPT = """\
import starfold

classes = list("aaaabbbbcccc")
partitions = {
    "exact": "000011112222",
    "split": "003311112222",
    "merged": "000000002222",
    "unrelated": "012301230123",
}
for name, labels in partitions.items():
    indices = starfold.evaluate(list(labels), truth=classes)
    print(f"{name:10} {indices['INDEX']:6.3f}")"""

_by_pairs = family(
    "external",
    _STORY,
    _SCRIPT,
    "Of all M pairs of samples, A share a cluster of the partition, B share a class of the "
    "reference, and T share both.",
)
_by_information = family(
    "external",
    _STORY,
    _SCRIPT,
    "I is the mutual information of the partition P and the reference R, and H is the entropy of "
    "cluster sizes. Logarithms are natural.",
)

_LARGE_CLASSES = "Pairs grow as the square of size, so the largest classes dominate."
_CHANCE = "It is not corrected for chance: many small clusters score well even when random."

METRICS = (
    _by_pairs(
        "ari",
        title="Adjusted Rand index",
        question="Do the partition and the reference agree on pairs more than chance would?",
        reading="Agreement on pairs is {percent} of the way from chance to perfect.",
        range="-1 to 1",
        explanation="The share of pairs that both treat alike, rescaled so that shuffled labels "
        "score 0 on average and identical partitions score 1. It is symmetric, and the usual "
        "first choice.",
        formula=r"\text{ARI} = \frac{T - AB/M}{(A + B)/2 - AB/M}",
        boundary="Identical partitions score 1.",
        misleads=(_LARGE_CLASSES, "Splitting one large class cleanly costs a great deal."),
        source=references.RAND,
    ),
    _by_information(
        "ami",
        title="Adjusted mutual information",
        question="Does the partition say more about the reference than chance would?",
        reading="The shared information is {percent} of the way from chance to perfect.",
        range="-1 to 1",
        explanation="Mutual information, less its mean over all shuffles of the labels, as a "
        "share of the most that could be left. It gives small classes more weight than the "
        "adjusted Rand index does, and suits partitions with many clusters.",
        formula=r"\text{AMI} = \frac{I - E[I]}{(H(P) + H(R))/2 - E[I]}",
        boundary="E[I] is the mean over shuffles. Identical partitions score 1.",
        misleads=("It forgives splitting a class into pure pieces more than ARI does.",),
        source=references.AMI,
    ),
    _by_information(
        "homogeneity",
        title="Homogeneity",
        question="Does each cluster hold only one class?",
        reading="Knowing a sample's cluster removes {percent} of the uncertainty about its class.",
        range="0 to 1",
        explanation="The share of the uncertainty about a sample's class that its cluster "
        "removes. It falls when clusters mix classes, and is blind to splitting.",
        formula=r"h = \frac{I}{H(R)}",
        boundary="It is 1 when the reference has one class.",
        misleads=("A partition of singletons scores 1. Read it with completeness.",),
        source=references.V_MEASURE,
    ),
    _by_information(
        "completeness",
        title="Completeness",
        question="Does each class stay in one cluster?",
        reading="Knowing a sample's class removes {percent} of the uncertainty about its cluster.",
        range="0 to 1",
        explanation="The share of the uncertainty about a sample's cluster that its class "
        "removes. It falls when classes are split, and is blind to merging.",
        formula=r"c = \frac{I}{H(P)}",
        boundary="It is 1 when the partition has one cluster.",
        misleads=("One cluster of everything scores 1. Read it with homogeneity.",),
        source=references.V_MEASURE,
    ),
    _by_information(
        "v_measure",
        title="V-measure",
        question="Are the clusters both pure and whole?",
        reading="Homogeneity and completeness have a harmonic mean of {percent}.",
        range="0 to 1",
        explanation="The harmonic mean of homogeneity and completeness. When it is low, those two "
        "tell whether merging or splitting is to blame.",
        formula=r"V = \frac{2hc}{h + c} = \frac{2I}{H(P) + H(R)}",
        boundary="h is homogeneity and c completeness. V is 0 when both are 0.",
        misleads=(_CHANCE,),
        source=references.V_MEASURE,
    ),
    _by_pairs(
        "fmi",
        title="Fowlkes-Mallows index",
        question="Does the partition join the right pairs, and all of them?",
        reading="Pair precision and recall have a geometric mean of {percent}.",
        range="0 to 1",
        explanation="The geometric mean of pair precision and pair recall. Pairs that both "
        "partitions keep apart earn nothing.",
        formula=r"\text{FMI} = \sqrt{\frac{T}{A} \cdot \frac{T}{B}}",
        boundary="A fraction with a zero denominator counts as 1.",
        misleads=("With a few large clusters, even unrelated partitions score well above 0.",),
        source=references.FOWLKES_MALLOWS,
    ),
    _by_information(
        "nmi",
        title="Normalised mutual information",
        question="How much of their information do the two partitions share?",
        reading="They share {percent} of their information, with no allowance for chance.",
        range="0 to 1",
        explanation="Mutual information divided by the geometric mean of the two entropies.",
        formula=r"\text{NMI} = \frac{I}{\sqrt{H(P) H(R)}}",
        boundary="It is 1 when both entropies are 0, and 0 when one is.",
        misleads=(
            _CHANCE,
            "By default scikit-learn divides by the arithmetic mean, which gives `v_measure`.",
        ),
        source=references.AMI,
    ),
    _by_information(
        "mi",
        title="Mutual information",
        question="How much does a sample's cluster say about its class?",
        reading="A sample's cluster gives {value} nats of information about its class.",
        range="0 to the smaller entropy",
        explanation="What knowing the cluster takes off the uncertainty about the class, in nats. "
        "Homogeneity, completeness, V-measure, NMI and AMI all rescale it.",
        formula=r"I = \sum_{i,j} \frac{n_{ij}}{N} \ln \frac{N n_{ij}}{a_i b_j}",
        boundary="Of N samples, a are in cluster i, b in class j, and n in both.",
        misleads=(
            "Splitting a cluster never lowers it, so it cannot choose a number of clusters.",
        ),
        source=references.AMI,
    ),
    _by_pairs(
        "ri",
        title="Rand index",
        question="What share of the pairs do the two partitions treat alike?",
        reading="They treat {percent} of the pairs alike, with no allowance for chance.",
        range="0 to 1",
        explanation="The share of pairs that are together in both partitions or apart in both.",
        formula=r"\text{RI} = \frac{M - A - B + 2T}{M}",
        boundary="A single sample scores 1.",
        misleads=("With many clusters most pairs are apart in both, so anything scores near 1.",),
        source=references.RAND,
    ),
    _by_pairs(
        "jaccard",
        title="Pair Jaccard index",
        question="Of the pairs that either partition joins, how many do both join?",
        reading="Both join {percent} of the pairs that either joins.",
        range="0 to 1",
        explanation="The overlap of two sets: the pairs that share a cluster, and the pairs that "
        "share a class. Unlike the Rand index, it gives no credit for pairs that are apart.",
        formula=r"J = \frac{T}{A + B - T}",
        boundary="It is 1 when neither joins a pair.",
        misleads=(_LARGE_CLASSES, "It is not corrected for chance."),
    ),
    _by_pairs(
        "precision",
        title="Pair precision",
        question="Of the pairs that the partition joins, how many belong together?",
        reading="{percent} of the pairs within a cluster share a class.",
        range="0 to 1",
        explanation="The chance that two samples of one cluster are of one class. Merging classes "
        "lowers it.",
        formula=r"\text{precision} = \frac{T}{A}",
        boundary="It is 1 when the partition joins no pair.",
        misleads=("A partition of singletons scores 1. Read it with recall.",),
    ),
    _by_pairs(
        "recall",
        title="Pair recall",
        question="Of the pairs that belong together, how many does the partition join?",
        reading="{percent} of the pairs within a class share a cluster.",
        range="0 to 1",
        explanation="The chance that two samples of one class are in one cluster. Splitting "
        "classes lowers it.",
        formula=r"\text{recall} = \frac{T}{B}",
        boundary="It is 1 when the reference joins no pair.",
        misleads=("One cluster of everything scores 1. Read it with precision.",),
    ),
)
