"""Metrics of the borders between groups, and of the levels that they give."""

from starfold.catalogue import examples, references
from starfold.catalogue.types import Metric, count, p_bands

_NO_VALLEY = (
    "Real classes often overlap with no valley between them. Read the separation too: no valley "
    "does not mean no difference."
)

METRICS = (
    Metric(
        key="borders.p",
        title="Clearest border's p",
        question="Could one population thin out by chance as the rows do at the clearest border?",
        range="above 0, up to 1",
        better="lower",
        bands=p_bands(
            strong=(
                "A valley or a peak sets two of the groups apart.",
                "Report the groups that are distinct, each with its own p.",
            ),
            weak=(
                "Chance can leave a valley as deep as this one.",
                "Describe the groups as slices of one population.",
            ),
        ),
        bands_source="The mark is the test's level, `alpha`, which you set before the run.",
        explanation="This is the smallest p of any border, at any level. For a valley, a third of "
        "the rows choose a line from one group to the other and three windows on it: one in each "
        "group and one between. The other rows are counted in the windows, so the binomial test is "
        "exact. The less round the groups are, the deeper the valley must be, since a bend piles "
        "rows up too.\n\nFor a peak, half of the rows choose a ball and its surroundings, and the "
        "other half are counted in the same way.",
        example=examples.BORDER,
        references=(references.DATA_SPLITTING,),
        formula=r"""q(d) = 3 T \min_{f} \max_{s} P(B_{f s}(d) \le V_f)
p_{\text{line}} = \max(q(1), q(d_{\text{bend}})) / 0.9
p_{\text{curve}} = q(1) / 0.05
p = \min(1, p_{\text{line}}, p_{\text{curve}})""",
        notation="This is a valley's p. With third f choosing, V counted rows lie in the middle "
        "window. B is binomial: it deals those and the rows of side s as if the middle were d "
        "times as dense as that side. T valleys are tested at the border's level. The guard "
        "against bends lowers d for groups that are not round. The curve, a projection by each "
        "group's nearest row, is tried only if the line leaves doubt and no dense bridge joins the "
        "groups. Lines get 0.9 of alpha, and curves and peaks 0.05 each.",
        misleads=(
            "It is exact for groups that were fixed beforehand. Groups drawn from the same rows "
            "follow chance gaps a little, which the false-alarm study measures.",
            "A path with sharp corners, or one whose speed varies, has true valleys in it.",
            "Trying several seeds or sets of columns and keeping the best p voids its error rate.",
        ),
    ),
    count(
        "borders.tests",
        "Tests of valleys",
        "By how many tests is each valley's p multiplied?",
        "One for each border of the default level, and one for each further step in joining its "
        "groups into one. All are fixed before any is run.",
    ),
    count(
        "groups.misplaced_rows",
        "Misplaced rows",
        "How many rows lie inside the group of another label?",
        "Over half of such a row's 15 nearest rows have one other label, and under a quarter have "
        "its own. It counts with that group when borders are tested. Only labels that starfold did "
        "not choose are checked.",
        "Where true classes overlap, rightly labelled rows are named too.",
    ),
    count(
        "borders.separated",
        "Separated borders",
        "At how many of the default level's borders do the rows thin out?",
        "A border is separated if its p is at most `alpha`.",
        "Two groups with a separated border can still be linked through a third.",
    ),
    count(
        "borders.continuous",
        "Continuous borders",
        "How many of them are cuts through one population?",
        "A border is continuous if a valley at half the density of its emptier side is ruled out "
        "with 95% confidence, and the two groups meet as densely as they lie.",
        _NO_VALLEY,
    ),
    count(
        "borders.undecided",
        "Undecided borders",
        "For how many can neither be shown?",
        "Most often the groups have too few rows: a valley needs some 30 on each side.",
    ),
    count(
        "groups.distinct",
        "Distinct groups",
        "How many groups are separated from all their neighbours?",
        "A group that touches no other is tested against its nearest.",
        "A distinct group may hold further groups. See the finer level.",
    ),
    count(
        "groups.slices",
        "Slices",
        "How many groups have a continuous border?",
        "A slice can describe a part of a population well, but its border is a convention.",
        _NO_VALLEY,
    ),
    count(
        "levels.count",
        "Levels",
        "How many nested partitions does the run report?",
        "A coarser level gathers the groups that cannot be told apart. A finer one holds the "
        "smaller groups inside them. A level that would repeat another is left out.",
    ),
    count(
        "levels.coarsest",
        "Groups at the coarsest level",
        "How many groups remain when all that no border separates are joined?",
        "The groups are joined, the most closely linked first, and each join is tested. Those that "
        "are separated are undone. Groups are supported if two or more remain.",
        "Small groups that cannot show their valley may chain larger ones together.",
    ),
    count(
        "levels.finest",
        "Groups at the finest level",
        "How many groups are there when each is divided as far as it goes?",
        "Each group is searched for parts that recur or have a valley between them, and for peaks.",
        "A real split need not be one that matters, such as two ways of writing one digit.",
    ),
)
