"""Metrics of the test against structureless copies, and what each family of copies asks."""

from dataclasses import dataclass, replace

from starfold.catalogue import examples, references
from starfold.catalogue.types import Metric, count, p_bands, yes_no


@dataclass(frozen=True)
class CopyDescription:
    title: str
    keeps: str
    question: str
    blind_spot: str


FAMILIES = {
    "unimodal_copula": CopyDescription(
        "single-peaked copies",
        "the trends between the columns, with every column smoothed to a single peak",
        "Does the table have groups, whether they show in one column or only in several together?",
        "One population of a very unusual shape can beat these copies without holding groups.",
    ),
    "gaussian_copula": CopyDescription(
        "same-value copies",
        "the trends between the columns, and every column's exact values, peaks included",
        "Does the table have structure beyond what each column shows alone?",
        "This is a narrower question than whether there are groups. Groups that show as peaks "
        "in one column survive in these copies, so a large p does not count against them.",
    ),
    "independent_marginals": CopyDescription(
        "shuffled copies",
        "every column's exact values, and no trend between columns",
        "Does the table differ from one whose columns are unrelated?",
        "A plain trend between columns can beat these copies, and peaks in one column survive.",
    ),
}

_P = Metric(
    key="calibration.p",
    title="Calibration p",
    question="How often does a copy without groups do as well as the table?",
    range="above 0, up to 1",
    better="lower",
    bands=p_bands(
        strong=("The table stands out from these copies.", "Report p with the family of copies."),
        weak=(
            "These copies can do as well as the table.",
            "Claim no structure from this test, and go by the borders.",
        ),
    ),
    bands_source="The mark is the test's level, `alpha`, which you set before the run.",
    explanation="One statistic is computed on the table, and in just the same way on copies that "
    "hold no groups. If the table were only another such copy, it would be as likely to take any "
    "rank among them as any other. The p-value is its rank, as a share, with ties counted against "
    "it. A table that is like its copies therefore gets p at or below `alpha` in at most that "
    "share of runs.\n\nThe verdict rests on the borders and not on this test, since copies cannot "
    "bend: an even curve can beat them.",
    example=examples.P_VALUE,
    formula=r"p = \frac{h + 1}{L + 1}",
    notation="Of L copies, h have a statistic at or above the table's. The report adds a 95% "
    "Clopper-Pearson interval for h/L, which is approximate if the test stopped early.",
    misleads=(
        "It does not say how likely the groups are to be real, and it speaks of the table as a "
        "whole, never of one group.",
        "It cannot fall below 1/(L + 1). At that floor a narrow win and an overwhelming one look "
        "alike: see the distance in the figure, or raise `n_null_max`.",
        "A large p does not show that there are no groups. Small or overlapping ones get missed.",
        "Trying several seeds or sets of columns and keeping the best p voids its error rate.",
    ),
    references=(references.MONTE_CARLO, references.CLOPPER_PEARSON, references.GAP),
)
_STATISTIC = Metric(
    key="calibration.statistic",
    title="Test statistic",
    question="How much structure does the test's procedure find in the table?",
    range="-1 to 1",
    explanation="This is the number that is computed alike on the table and on each copy; "
    "`null_procedure` says how. By default one fixed layout is scored at every cut, "
    "and a table's statistic is its largest lead, at any cut, over the mean of all the other "
    "tables. With `design` or `full_search` the statistic is the largest gap "
    "that the search finds.",
    formula=r"T_i = \max_{c} \left( S_{ic} - \frac{1}{L} \sum_{j \ne i} S_{jc} \right)",
    notation="i and j run over the real table and its L copies, c over the cuts, and S is the "
    "layout's score times the square of (agreement times coverage).",
    misleads=("It means something only beside the copies' statistics from the same run.",),
    references=(references.GAP,),
)


def _family_metrics(name: str, family: CopyDescription) -> tuple[Metric, ...]:
    copies = f"The {family.title}, `{name}`, keep {family.keeps}."
    title = family.title.capitalize()
    return (
        replace(
            _P,
            key=f"calibration.{name}.p",
            title=f"p against {family.title}",
            question=family.question,
            explanation=f"{copies}\n\n{_P.explanation}",
            misleads=(family.blind_spot, *_P.misleads),
        ),
        replace(
            _STATISTIC,
            key=f"calibration.{name}.statistic",
            title=f"Statistic against {family.title}",
        ),
        count(f"calibration.{name}.copies", title, "How many copies were scored?", copies),
        count(
            f"calibration.{name}.exceedances",
            f"{title} that reach the table",
            "How many copies have a statistic at or above the table's?",
            copies,
        ),
    )


METRICS = (
    replace(
        _P, explanation=f"{_P.explanation} This is the p of the first family in `null_families`."
    ),
    _STATISTIC,
    *(metric for entry in FAMILIES.items() for metric in _family_metrics(*entry)),
    Metric(
        key="calibration.alpha",
        title="Level of the tests",
        question="At or below which p-value is a border separated, or a family of copies beaten?",
        range="between 0 and 1",
    ),
    yes_no("calibration.enabled", "Calibration on", "Was the test against copies asked for?"),
    count(
        "calibration.rows",
        "Rows tested",
        "How many rows did the table and each copy have in the test?",
    ),
    yes_no(
        "calibration.sampled",
        "Test on a sample",
        "Did the test use a seeded sample of the table?",
        "A sample keeps the test quick, but a small group may have too few rows in it.",
    ),
)
