"""Metrics of the borders between groups, and of the levels that they give."""

from starfold.catalogue import examples, references
from starfold.catalogue.conditions import Limit
from starfold.catalogue.types import Band, Metric

_NO_VALLEY = (
    "Real classes often overlap with no valley between them. Read the separation too: no valley "
    "does not mean no difference."
)


def _count(key: str, title: str, question: str, explanation: str, *misleads: str) -> Metric:
    return Metric(
        key=key,
        title=title,
        question=question,
        kind="count",
        explanation=explanation,
        misleads=misleads,
    )


METRICS = (
    Metric(
        key="borders.p",
        title="Clearest border's p",
        question="Could one population thin out by chance as the rows do at the clearest border?",
        range="above 0, up to 1",
        better="lower",
        bands=(
            Band(
                "strong",
                "strong",
                (Limit("≤", "calibration.alpha"),),
                "The rows thin out between two of the groups.",
                "Report the groups that are distinct, each with its own p.",
            ),
            Band(
                "weak",
                "weak",
                (Limit(">", "calibration.alpha"),),
                "Chance can leave a valley as deep as this one.",
                "Describe the groups as slices of one population.",
            ),
        ),
        bands_source="The mark is the test's level, `alpha`, which you set before the run.",
        explanation="The rows of two neighbouring groups are placed along a line from one to the "
        "other, each by the other rows alone. A stretch in the middle is then compared with a "
        "stretch in each group. A valley that only a bend in the population makes does not "
        "count.\n\nThe method drew the border after seeing the rows, so p is multiplied by the "
        "number of places in the table where it could have drawn one. This is the smallest p "
        "of the coarsest level, and is undefined if that level has one group.",
        example=examples.BORDER,
        references=(references.HDBSCAN,),
        formula=r"p = 50 \, \frac{n}{m} \, P(B \le V)",
        notation="V rows lie in the middle stretch. B is binomial: it deals those and the emptier "
        "side's rows as if the middle were 0.9 times as dense as that side. The table has n rows, "
        "and m is V plus what the side's density would put in the middle. The factor 50 stands "
        "for the lines and widths that are tried, and the false-alarm study sets it.",
        misleads=(
            "Below about one in a million, read it as very small and no more.",
            "A thin, coiled strand of few rows can break by chance and pass.",
            "Trying several seeds or sets of columns and keeping the best p voids its error rate.",
        ),
    ),
    _count(
        "borders.separated",
        "Separated borders",
        "At how many of the default level's borders do the rows thin out?",
        "A border is separated if its p is at most `alpha`.",
        "Two groups with a separated border can still be linked through a third.",
    ),
    _count(
        "borders.continuous",
        "Continuous borders",
        "How many of them are cuts through one population?",
        "A border is continuous if it has rows enough to rule out a valley at half the density "
        "of its emptier side, and shows no sign of a shallower one.",
        _NO_VALLEY,
    ),
    _count(
        "borders.undecided",
        "Undecided borders",
        "For how many can neither be shown?",
        "Most often the groups have too few rows: a valley needs some 30 on each side.",
    ),
    _count(
        "groups.distinct",
        "Distinct groups",
        "How many groups are separated from all their neighbours?",
        "A group that touches no other is tested against its nearest.",
        "A distinct group may hold further groups. See the finer level.",
    ),
    _count(
        "groups.slices",
        "Slices",
        "How many groups have a continuous border?",
        "A slice can describe a part of a population well, but its border is a convention.",
        _NO_VALLEY,
    ),
    _count(
        "levels.count",
        "Levels",
        "How many nested partitions does the run report?",
        "Coarser levels join groups that no valley parts. Finer ones hold splits that pass the "
        "test of a border, at a stricter p. A level that would repeat another is left out.",
    ),
    _count(
        "levels.coarsest",
        "Groups at the coarsest level",
        "How many groups remain when all that no border separates are joined?",
        "Neighbours are joined, weakest border first, until every border is separated. Groups "
        "are supported if two or more remain.",
        "Small groups that cannot show their valley may chain larger ones together.",
    ),
    _count(
        "levels.finest",
        "Groups at the finest level",
        "How many groups are there with every split that passes the test?",
        "Each group is searched for parts with a valley between them, and for tight clumps.",
        "A real split need not be one that matters, such as two ways of writing one digit.",
    ),
)
