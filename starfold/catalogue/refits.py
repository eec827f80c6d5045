"""Metrics of how the groups and the rows fare when the fit is repeated on subsets."""

from starfold.catalogue import examples, references
from starfold.catalogue.types import Band, Metric, count, three_bands, yes_no

_NOT_TRUTH = (
    "Refits test whether a result repeats, not whether it is real. A slice of a smooth, "
    "elongated cloud can come back every time."
)
_SUPPORT = (
    "In each refit that drew a row, look at the company it keeps: the share of its refit group "
    "that the emitted partition puts in group g. The mean of that share is the row's support for "
    "g. A refit that calls the row noise supports no group."
)
_SUPPORT_FORMULA = r"s_{ig} = \frac{1}{|W_i|} \sum_{w \in W_i} \frac{|R_{wi} \cap G_g|}{|R_{wi}|}"
_SUPPORT_NOTATION = (
    "W is the set of refits that drew row i, R the group that holds it in refit w, and G the "
    "emitted group. A term is 0 when the refit calls the row noise."
)


def _recurrence(name: str, title: str, question: str, summary: str, misleads: str) -> Metric:
    return Metric(
        key=f"refits.recurrence_{name}",
        title=title,
        question=question,
        range="0 to 1",
        better="higher",
        bands=(
            Band(
                "highly stable",
                "strong",
                "≥ 0.85",
                "The same rows come back together.",
                "Rely on the membership of a distinct group.",
            ),
            Band(
                "stable",
                "strong",
                "≥ 0.75 and < 0.85",
                "The core comes back and the edge moves.",
                "Rely on the core of a distinct group.",
            ),
            Band(
                "doubtful",
                "middling",
                "≥ 0.6 and < 0.75",
                "A pattern comes back, with other members.",
                "Do not rely on who is in a doubtful group.",
            ),
            Band(
                "weak",
                "weak",
                "< 0.6",
                "Refits often split, merge or lose it.",
                "Do not report a weak group on its own.",
            ),
        ),
        bands_source="The marks are those that Hennig suggests for `clusterboot`.",
        explanation="Each refit is searched for the group most like a given emitted group. "
        "Likeness is the Jaccard index: the rows that the two share, over the rows in either. Only "
        "rows that the refit drew count. A group's recurrence is the mean over refits, and its "
        "band runs from the 5th to the 95th percentile. A group that splits in half, or merges "
        f"with one of its own size, gets 0.5 from that refit.\n\n{summary}",
        example=examples.RECURRENCE,
        formula=r"\rho_g = \frac{1}{W} \sum_{w=1}^{W} \max_{R} "
        r"\frac{|G_g \cap D_w \cap R|}{|(G_g \cap D_w) \cup R|}",
        notation="G is the emitted group, D the rows that refit w drew, and R runs over that "
        "refit's groups. A refit that drew no member of the group is passed over.",
        misleads=(
            misleads,
            "A middling mean with a wide band is usually a group that comes back whole in most "
            "refits and merges in the rest. The heat map shows with which neighbour.",
            "A peak is carried into each refit as it stands, so it recurs by construction. Its "
            "evidence is its p.",
            _NOT_TRUTH,
        ),
        references=(references.CLUSTERBOOT,),
    )


METRICS = (
    _recurrence(
        "mean",
        "Mean recurrence",
        "How faithfully does a group come back in the refits, on average?",
        "This metric is the mean over the groups. The report gives each group's own value.",
        "A high mean can hide one group that never comes back.",
    ),
    _recurrence(
        "min",
        "Lowest recurrence",
        "How faithfully does the shakiest group come back in the refits?",
        "This metric is the lowest over the groups. The report gives each group's own value.",
        "Among many groups one is nearly always weak, which says nothing against the others.",
    ),
    Metric(
        key="refits.own_support",
        title="Own support",
        question="How firmly do the refits keep a row with its own group, on average?",
        range="0 to 1",
        better="higher",
        bands=(
            Band(
                "strong",
                "strong",
                "≥ 0.9",
                "Rows stay with their group.",
                "Use the labels as they are.",
            ),
            Band(
                "middling",
                "middling",
                "≥ 0.5 and < 0.9",
                "Some rows change company or drop out.",
                "Before a cut on `own_support`, see what it leaves of each group.",
            ),
            Band(
                "weak",
                "weak",
                "< 0.5",
                "Rows are mostly elsewhere in the refits.",
                "Do not use single rows' labels.",
            ),
        ),
        explanation=f"{_SUPPORT}\n\nOwn support is the support for the row's own group. "
        "`labels.csv` gives it for every assigned row, and this metric is the mean.",
        example=examples.SUPPORT,
        formula=_SUPPORT_FORMULA,
        notation=_SUPPORT_NOTATION,
        misleads=(
            "It is not the probability that a row belongs to its group.",
            "A refit that splits a group costs its rows nothing, as both halves hold only that "
            "group's rows. Recurrence does see splits.",
            "When a small group merges with a large one, the small one's rows lose most.",
        ),
        references=(references.METHOD,),
    ),
    Metric(
        key="refits.unresolved_mass",
        title="Unresolved mass",
        question="How much of the table do the refits tie to none of the groups?",
        range="0 to 1",
        better="lower",
        bands=three_bands(
            0.1,
            0.5,
            better="lower",
            strong=("The groups account for nearly all rows.", "Read them as dividing the table."),
            middling=("Part of the table lies outside the groups.", "Say so beside the sizes."),
            weak=("Most of the table lies outside the groups.", "Read them as dense cores only."),
        ),
        explanation=f"{_SUPPORT}\n\nA row's supports add up to at most 1. The remainder is "
        "unresolved: it grows when refits call the row noise, or group it with rows that the "
        "emitted partition calls noise. This metric is its mean over the rows.",
        example=examples.SUPPORT,
        formula=_SUPPORT_FORMULA + "\n" + r"U = \frac{1}{n} \sum_{i=1}^{n} (1 - \sum_{g} s_{ig})",
        notation=_SUPPORT_NOTATION,
        misleads=(
            "A row torn between two groups is fully resolved. Own support shows such rows.",
            "Real, compact groups in a broad background leave a high unresolved mass.",
            _NOT_TRUTH,
        ),
        references=(references.METHOD,),
    ),
    Metric(
        key="refits.same_count_share",
        title="Refits with the same count",
        question="What share of the refits finds as many groups as the emitted partition?",
        range="0 to 1",
        better="higher",
        kind="share",
        misleads=(
            "With many groups, one marginal group is enough to make it low.",
            "The same count does not mean the same groups.",
        ),
    ),
    count(
        "refits.count",
        "Refits",
        "How many times was the fit repeated on a random subset of the rows?",
    ),
    count(
        "refits.failures",
        "Failed refits",
        "How many refits raised an error, and so count as all noise?",
    ),
    yes_no(
        "refits.perturbed",
        "Measurement errors used",
        "Did each refit first move the values by their measurement errors?",
        "With error columns, `X_err` or a sampler, each refit draws new values before "
        "it fits. Recurrence and support then reflect the errors as well as the choice of rows.",
        "Measured values already carry their errors once, so this test is strict.",
    ),
)
