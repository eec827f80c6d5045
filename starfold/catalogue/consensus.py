"""Metrics of how often the refits put pairs of rows together."""

from functools import partial

from starfold.catalogue import examples, references
from starfold.catalogue.types import Metric, count, three_bands, yes_no

_CO_ASSOCIATION = (
    "Refits number their groups as they please, so their labels cannot be compared directly. "
    "Pairs of rows can. Of the refits that placed both rows of a pair in some group, the share "
    "that placed them in the same one is the pair's co-association."
)
_DISTANCE = r"D_{ij} = \max\left(1 - \frac{C_{ij}}{N_{ij}}, \frac{1}{2W}\right)"
_NOTATION = (
    "Of the W refits, N drew and assigned both rows i and j, and C put them in one group. D is 1 "
    "when N is 0, and co-association is 1 - D. The floor on D keeps it below 1 even for a pair "
    "that is never parted."
)
_NOISE_IS_UNSEEN = (
    "A refit that calls a row noise does not count against its pairs, and pairs with an emitted "
    "noise row are left out. Read the unresolved mass too."
)

_pairs = partial(
    Metric,
    range="0 to 1",
    better="higher",
    notation=_NOTATION + " y is the emitted label.",
    example=examples.CO_ASSOCIATION,
    references=(references.EVIDENCE_ACCUMULATION, references.CONSENSUS),
)

METRICS = (
    _pairs(
        key="consensus.contrast",
        title="Contrast",
        question="Do the refits join the pairs that the partition joins, and part the rest?",
        range="-1 to 1",
        bands=three_bands(
            0.3,
            0.7,
            strong=("The refits draw the same borders.", "Call it reproducible, not proven."),
            middling=("Some groups merge or split.", "Find them in the heat map."),
            weak=("The refits draw other borders.", "Do not call the partition reproducible."),
        ),
        explanation=f"{_CO_ASSOCIATION}\n\nContrast is the mean co-association of pairs that share "
        "an emitted group, less that of pairs that do not. It is near 1 when every refit repeats "
        "the partition, and near 0 when the refits take no notice of it. It needs no second "
        "clustering, so read it before the consensus agreement. With fewer than two groups it "
        "is undefined.",
        formula=_DISTANCE + "\n" + r"\text{contrast} = \text{within} - \text{between}",
        notation=_NOTATION,
        misleads=(
            "It shows repeatability and nothing more. Refits can all agree on slices of a "
            "table that has no groups.",
            "Pairs grow with the square of a group's size, so a small group that dissolves barely "
            "shows. Recurrence treats each group alone.",
            _NOISE_IS_UNSEEN,
        ),
    ),
    _pairs(
        key="consensus.within",
        title="Co-association within groups",
        question="How often do the refits keep two rows of the same group together?",
        explanation=f"{_CO_ASSOCIATION}\n\nThis is its mean over the pairs that share an emitted "
        "group. It falls when refits split a group.",
        formula=_DISTANCE
        + "\n"
        + r"\text{within} = \underset{y_i = y_j}{\text{mean}} (1 - D_{ij})",
        misleads=("Refits that lump every row together make it high.", _NOISE_IS_UNSEEN),
    ),
    _pairs(
        key="consensus.between",
        title="Co-association between groups",
        question="How often do the refits put two rows of different groups together?",
        better="lower",
        explanation=f"{_CO_ASSOCIATION}\n\nThis is its mean over the pairs whose rows are in "
        "different emitted groups. It rises when refits merge groups.",
        formula=_DISTANCE
        + "\n"
        + r"\text{between} = \underset{y_i \ne y_j}{\text{mean}} (1 - D_{ij})",
        misleads=(
            "Among many groups, two that always merge make up few of the pairs, so it stays low.",
            _NOISE_IS_UNSEEN,
        ),
    ),
    _pairs(
        key="consensus.agreement",
        title="Consensus agreement",
        question="If rows are grouped by the refits alone, does the same partition come out?",
        explanation=f"{_CO_ASSOCIATION}\n\nThe consensus cut makes a partition from those shares "
        "without looking at the emitted labels. By default it joins rows by average linkage for as "
        "long as they are together in half the refits, and calls what stays too small noise. "
        'Setting `consensus_cut="hdbscan"` cuts with HDBSCAN instead, as the method was first '
        "published. The agreement compares the cut with the emitted partition: 1 if they are the "
        "same and have no noise, about 0 by chance.",
        example=examples.CONSENSUS_CUT,
        formula=_DISTANCE + "\n" + r"\text{agreement} = \max(0, \text{ARI}) \times \text{coverage}",
        notation=_NOTATION + " The ARI is taken on the rows that both partitions assign, and "
        "coverage is the share of such rows. Unless both sides keep two groups or more "
        "on them, the agreement is 0.",
        misleads=(
            "It cannot exceed the share of rows that the emitted partition assigns, so much noise "
            "makes it low even when the groups match exactly.",
            "The cut is a clustering too, and can fail. The HDBSCAN cut often does, by chaining "
            "groups through rows that few refits assign. With a strong contrast, doubt the cut.",
            "On a large table the cut uses a seeded subset of the rows.",
        ),
        references=(references.EVIDENCE_ACCUMULATION, references.CONSENSUS, references.RAND),
    ),
    count(
        "consensus.groups",
        "Groups in the consensus cut",
        "How many groups do the refits alone suggest?",
        "Fewer than were emitted means that most refits merge or lose some groups.",
    ),
    count(
        "consensus.pair_rows",
        "Rows behind the contrast",
        "From how many rows were the pairs taken?",
        "Every distinct row is used, or a seeded sample of a very large table.",
    ),
    count(
        "consensus.rows",
        "Rows in the consensus cut",
        "How many rows did the cut group?",
        "The cut holds every pair in memory. When the table does not fit "
        "`consensus_budget_bytes`, it takes a seeded subset of `consensus_check_rows` rows.",
    ),
    yes_no("consensus.subsampled", "Cut on a subset", "Did the cut use a subset of the rows?"),
)
