"""Through every verdict and status: nothing that is said contradicts the record."""

import re
from dataclasses import replace
from itertools import product
from typing import get_args, get_type_hints

import pytest

from starfold.api.result import Result
from starfold.base.config import Config
from starfold.catalogue.flags import FLAGS
from starfold.catalogue.metrics import METRICS
from starfold.record.treatments import Cause, Treatment
from starfold.report import advice, verdict
from starfold.report.run_page import render_run
from starfold.report.terminal import summary
from starfold.report.text import grid

pytestmark = pytest.mark.usefixtures("without_charts")

BORDERS = [
    None,  # a record of format 1
    ("separated",),
    ("continuous",),
    ("undecided",),
    ("separated", "continuous"),
    ("separated", "undecided"),
    ("continuous", "undecided"),
    ("continuous", "separated", "undecided"),
]
CASES = [
    {"n_groups": groups, "borders": borders, "p": p, "method": method}
    for groups, borders, p, method in product(
        (0, 1, 4), BORDERS, (0.05, 0.5, None, "skipped"), ("search", "estimator", "labels")
    )
    if (groups == 4 or borders in BORDERS[:2])
    and not (borders is None and method == "labels")
    and (method == "search" or (groups == 4 and borders in (None, *BORDERS[-2:])))
    and not (borders and p == "skipped")
]
PRESUMING = [
    *(band.decision for metric in METRICS.values() for band in metric.bands),
    *(flag.advice for flag in FLAGS.values() if flag.about == "groups"),
    *("Use the groups", "Rely on", "Merge ", "Write it up", "back well"),
]
DENYING = [
    *(flag.advice for flag in FLAGS.values() if flag.about == "verdict"),
    *("Do not report these groups", "Do not build on", "Claim no structure", "does not support"),
]


@pytest.fixture
def paragraph_of(invented, words):
    """The methods paragraph on the page of a record."""
    return lambda record: words(methods(render_run(replace(invented(), record=record)))[0])


def methods(page):
    """The paragraph, and its citations."""
    return re.search('<p id="methods">(.*?)</p>(.*?)</ul>', page, re.S).groups()


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(map(str, case.values())))
def test_nothing_contradicts_the_record(invented, words, case):
    run = invented(**case)
    # Whatever the metrics raise, and every warning that they could.
    about_groups = [name for name, flag in FLAGS.items() if flag.about == "groups"]
    record = replace(run.record, flags=[*dict.fromkeys(run.record.flags + about_groups)])
    page = render_run(replace(run, record=record))
    (paragraph, cited), terminal = map(words, methods(page)), " ".join(summary(record).split())
    said = f"{words(page)} {terminal}"
    supported = record.verdict == "groups_supported"

    assert re.search("<h2[^>]*>(.*?)</h2>", page)[1] == verdict.headline(record)
    assert terminal.startswith(verdict.headline(record))
    assert (verdict.headline(record) == "Groups are supported") == supported
    assert advice.next_steps(record)
    assert not re.search(r"\bnan\b|\bNone\b(?! of)|same thing", said)
    forbidden = DENYING if supported else PRESUMING
    assert [each for each in forbidden if each.replace("`", "") in said.replace("`", "")] == []
    assert ('class="badge strong' in page) <= supported
    assert ("supports the presence" in paragraph) == supported

    for status in ("distinct", "slice", "undecided"):
        rows = re.findall(
            rf'id="group-{record.level}-(\d+)"(?:(?!</tr>).)*badge {status}', page, re.S
        )
        assert rows == [
            str(group.label) for group in record.groups if group.status == status and record.tree
        ]
    statuses = [border.status for border in record.borders if border.level == record.level]
    shown = re.findall(rf'id="border-{record.level}-.*?badge (\w+)', page, re.S)
    assert sorted(shown) == sorted(statuses)
    assert (f"{statuses.count('separated')} showed a valley" in paragraph) == (
        "separated" in statuses
    )
    lead = verdict.account(record)[0]
    assert not re.search(r"\b0 ", lead)
    distinct = sum(group.status == "distinct" for group in record.groups)
    assert ("distinct" in lead) == bool(distinct)
    assert lead.startswith("All 4 groups are distinct") == (distinct == 4)
    assert ("they are slices" in lead) == (set(statuses) == {"continuous"})

    assert ("Monte Carlo" in paragraph) == (case["p"] in (0.05, 0.5))
    assert ("UMAP" in paragraph) == (case["method"] == "search")
    assert ("refits on" in paragraph) == (case["method"] != "labels" and case["n_groups"] > 0)
    for author in ("Phipson", "McInnes", "Hennig", "Neitzel"):
        assert (author in cited) == (author in paragraph)


def test_the_paragraph_holds_what_a_reader_needs_to_repeat_the_run(invented, paragraph_of):
    record = invented(metrics={"groups.count_low": 3, "groups.count_high": 5}).record
    plain = paragraph_of(record)
    changed = replace(
        record,
        config=Config(scaling="robust", choice="gap", n_refits=9),
        table=replace(record.table, where="snr > 50"),
        treatments=[Treatment("age", "log")],
    )
    for part in ("snr > 50", "n_refits = 9", "one fit", "interquartile", "In age, values"):
        assert part in paragraph_of(changed)
        assert part not in plain
    assert "3 to 5 groups" in plain
    assert "0.800 with fe_h" in plain


@pytest.mark.parametrize(
    ("absent", "choice", "said"),
    [
        ("borders.tests", "typical", {"most typical", "voted"}),  # formats 1 and 2
        (None, "typical", {"largest gap", "random halves", "80% of"}),
        (None, "gap", {"largest gap", "one fit"}),
    ],
)
def test_the_paragraph_names_the_rule_that_made_the_record(
    invented, paragraph_of, absent, choice, said
):
    record = invented().record
    metrics = {key: value for key, value in record.metrics.items() if key != absent}
    record = replace(record, metrics=metrics, config=Config(choice=choice))
    paragraph = paragraph_of(record)
    phrases = "most typical", "voted", "largest gap", "random halves", "80% of", "one fit"
    assert {phrase for phrase in phrases if phrase in paragraph} == said


@pytest.mark.parametrize(
    ("cause", "named"),
    [
        (Cause("one_column", column="age"), "one column only, age"),
        (Cause("row_totals"), "totals"),
        (Cause("near_copies", groups=(0, 2)), "group 0 and group 2 are near copies"),
        (Cause("row_order"), "consecutive rows"),
    ],
)
def test_the_verdicts_own_sentence_names_a_cause(invented, paragraph_of, cause, named):
    record = replace(invented().record, causes=[cause])
    assert named in verdict.account(record)[0]
    assert named in paragraph_of(record)
    assert advice.next_steps(record)[0].action.startswith("Rule out")


@pytest.mark.parametrize("kind", get_args(get_type_hints(Treatment)["kind"]))
def test_whatever_was_done_to_a_column_is_shown(invented, words, kind):
    run = invented()
    record = replace(run.record, treatments=[Treatment("treated_one", kind, 3, 0.5)])
    assert words(render_run(replace(run, record=record))).count("treated_one") == 2


def test_the_warning_about_a_covariate_names_it(invented, words):
    run = invented(names=("plate", "b"), metrics={"covariates.strongest": 0.8})
    assert "closely follow plate" in words(render_run(run))
    assert "closely follow plate" in " ".join(summary(run.record).split())


@pytest.mark.parametrize("status", ["separated", "continuous", "undecided"])
def test_rows_thin_out_inside_one_group_only_at_a_separated_border(invented, status):
    record = invented(1).record
    record = replace(record, borders=[replace(each, status=status) for each in record.borders])
    assert ("thin out inside" in verdict.account(record)[0]) == (status == "separated")


@pytest.mark.parametrize("borders", [("separated",), ("separated", "continuous")])
def test_a_peak_is_not_said_to_have_a_valley(invented, borders):
    record = invented(borders=borders).record
    assert "thin out" in verdict.account(record)[0]
    record = replace(record, borders=[replace(each, kind="peak") for each in record.borders])
    assert "thin out" not in verdict.account(record)[0]


def test_no_group_is_relied_on_if_no_border_was_tested(invented):
    run = invented(borders=None)
    assert run.record.verdict == "groups_supported"
    assert not Result(run).groups["reliable"].any()
    assert [step.detail for step in advice.next_steps(run.record)] == ["Run the table again."]


def test_advice_tells_long_names_apart(invented):
    names = [f"CD4-positive, alpha-beta {kind} T cell of the blood" for kind in ("naive", "memory")]
    record = invented(3, group_names=[*names, "B"], borders=("continuous", "separated")).record
    steps = advice.next_steps(replace(record, covariates=[]))
    (merge,) = (step.action for step in steps if "Merge" in step.action)
    assert "naive" in merge
    assert "memory" in merge


def test_columns_align_in_a_terminal_whatever_the_script():
    lines = grid([["name", "rows"], ["细胞", "7"], ["b", "12"]], right=["rows"])
    assert lines == ["  name  rows", "  细胞     7", "  b       12"]
