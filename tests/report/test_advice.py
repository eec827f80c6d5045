"""Each piece of advice, carried out on the run that gave it."""

import re
import shlex
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import starfold
from starfold.record.levels import Border
from starfold.report import advice, verdict
from starfold.report.run_page import render_run
from starfold.report.terminal import summary
from starfold.run.pipeline import run_table

pytestmark = pytest.mark.usefixtures("without_charts")


def numbers(sentence):
    return [int(each.replace(",", "")) for each in re.findall(r"\d[\d,]*", sentence)]


def marked(page):
    return numbers(" ".join(re.findall(r'id="group-\d+-(\d+)"(?:(?!</tr>).)*>\*</b>', page, re.S)))


def carry_out(step, result, rows, page):
    """`rows` is labels.csv. The groups that a step recommends are returned."""
    groups, named = result.groups, numbers(step.action)
    borders = result.borders.query("level == @result.level")
    if step.action.startswith(("Rely on", "Use the groups")):
        named = marked(page) if "marked" in step.action else named or groups.index.tolist()
        assert set(groups.status[named]) == {"distinct"}
        assert groups.recurrence[named].min() >= 0.75
        if cut := re.search(r"`own_support` of ([\d.]+) or more: (.*)", step.detail):
            own = rows[rows.group.isin(named)]
            kept = own.own_support >= float(cut[1])
            least = kept.groupby(own.group).mean().min()
            assert least > 0.5
            assert numbers(cut[2]) == [kept.sum(), len(own), int(100 * least)][: 1 + len(named)]
        return named
    if step.action.startswith("Merge"):
        assert named in borders.query("status == 'continuous'")[["a", "b"]].to_numpy().tolist()
    elif step.action.startswith("Look inside"):
        finer = rows[re.search("`(.*)`", step.detail)[1]]
        assert finer[finer >= 0].nunique() == numbers(step.detail)[-1]
        home = rows.group.groupby(finer).max()
        inner = result.borders.query("level == @result.level + 1 and status == 'separated'")
        pairs = zip(home[inner.a], home[inner.b], strict=True)
        split = sorted({a for a, b in pairs if a == b >= 0})
        assert named == ([len(split)] if "split further" in step.action else split)
    elif step.action.startswith("Report"):
        assert set(groups.status[named[:3]]) == {"distinct"}
        assert groups.query("status == 'distinct'").recurrence.max() < 0.75
    elif step.action.startswith("For a division"):
        assert set(result.borders.query("level == 0").status) == {"separated"}
        assert [rows.level_0.max() + 1] == named
    elif step.action.startswith("Rule out the recording"):
        assert result.record.causes
    elif step.action.startswith("Write it up"):
        assert starfold.load(shlex.split(step.command)[-1]).record == result.record
    else:
        assert step.action.startswith(("Do not report", "If you expect"))
        assert result.verdict == "not_supported"
    return []


@pytest.mark.parametrize("name", ["m67", "digits", "penguins", "ecoli", "segmentation", "rice"])
def test_advice_holds_for_its_own_run(name, registry_table, quick, tmp_path):
    table = registry_table(name)
    result = starfold.Result(run_table(table, replace(quick, n_refits=8), 0, 1, command=""))
    result.save(tmp_path / "my run")
    rows = pd.read_csv(tmp_path / "my run/labels.csv")
    page = (tmp_path / "my run/report.html").read_text("utf-8")
    steps = advice.next_steps(result.record, tmp_path / "my run")
    advised = [group for step in steps for group in carry_out(step, result, rows, page)]
    assert advised == result.groups.query("reliable").index.tolist()
    if 0 < len(advised) < len(result.groups):
        [names] = [step.action[8:-1] for step in steps if step.action.startswith("Rely on")]
        assert f"That leaves {names} to rely on." in verdict.account(result.record)[1]
        assert marked(page) == advised


def changed(run, **by_group):
    groups = [
        replace(group, **{name: values[group.label] for name, values in by_group.items()})
        for group in run.record.groups
    ]
    return replace(run, record=replace(run.record, groups=groups))


def test_one_list_holds_the_distinct_groups_that_come_back(invented):
    run = invented(4, borders=("separated", "separated", "continuous"))
    run = changed(run, recurrence=[0.7, 0.8, 0.9, 0.9])
    said = " ".join(summary(run.record).split())
    assert "1 of the distinct groups comes back well. That leaves group 1 to rely on." in said
    assert "Rely on group 1." in said
    assert said.count("distinct*") == 1
    assert marked(render_run(run)) == [1]


def test_the_groups_to_rely_on_lead_a_long_table(invented):
    run = changed(invented(20), recurrence=[0.5] * 15 + [0.9] * 5)
    assert summary(run.record).count("distinct*") == 5
    page = render_run(run)
    assert marked(page.partition("10 more groups")[0]) == [15, 16, 17, 18, 19]
    for heading in ("Group by group</h3>", "Against known classes</h2>"):
        names = re.findall(r'class="swatch"[^>]*></span>(\d+)', page.partition(heading)[2])
        assert names[:6] == ["15", "16", "17", "18", "19", "0"]
    assert '"marked":[15,16,17,18,19]' in page


@pytest.mark.parametrize(("apart", "advised"), [(1, True), (3, False)])
def test_the_coarsest_level_is_advised_if_most_rows_are_in_no_distinct_group(
    invented, apart, advised
):
    record = invented(5, borders=("separated",) * apart + ("undecided",) * 3).record
    actions = " ".join(step.action for step in advice.next_steps(record))
    assert (f"claim the {apart + 1} coarser groups" in actions) == advised


def test_the_warning_about_the_count_gives_its_interval(invented):
    record = invented(metrics={"groups.count_low": 3, "groups.count_high": 5}).record
    assert "different number of groups: mostly 3 to 5." in " ".join(summary(record).split())


def test_a_group_is_worth_a_look_inside_only_if_a_border_there_is_separated(invented):
    record = invented().record
    within = Border(1, 0, 3, 4.0, 1e-9, "separated")
    for inner in ([], [within]):
        said = summary(replace(record, borders=record.borders + inner))
        assert ("Look inside group 0" in said) == bool(inner)


def test_a_peak_that_refits_lose_is_still_named_and_its_smaller_neighbour_is_not(invented):
    run = invented(3, borders=("separated", "continuous"))
    record = changed(run, recurrence=[0.5] * 3, size=[200, 100, 300]).record
    record = replace(record, borders=[replace(record.borders[1], kind="peak"), record.borders[2]])
    said = " ".join(summary(record).split())
    assert "The rows of group 0 are far denser" in said
    assert "Report group 0 as distinct, with uncertain members." in said


@pytest.mark.parametrize(
    ("firm", "said"),
    [
        ([110, 92], "202 of these 230 rows, and at least 80% of each"),
        ([110, 50], ""),
        ([115, 114], ""),
        ([None, None], ""),
    ],
)
def test_a_cut_is_advised_only_if_it_leaves_most_of_each_group(invented, firm, said):
    steps = advice.next_steps(changed(invented(2, rows=345), firm_rows=firm).record)
    [detail] = [step.detail for step in steps if step.action == "Use the groups."]
    assert detail.partition("or more: ")[2].rstrip(".") == said


@pytest.mark.parametrize("status", ["continuous", "undecided"])
def test_only_a_continuous_border_brings_advice_to_merge(invented, status):
    said = summary(invented(4, borders=("separated", status)).record).partition("Next:")[2]
    assert ("Merge group 1 and group 2" in said) == (status == "continuous")


@pytest.mark.parametrize(("column", "against"), [("machine", "machine"), ("batch", ())])
def test_a_group_of_one_batch_is_named_with_it(stars, quick, words, column, against):
    stars[column] = np.where((stars.kind == "halo") | (stars.index % 5 < 2), "b2", "b1")
    result = starfold.audit(stars, "kind", quick, against=against)
    assert result.groups.query("reliable").name.tolist() == ["thick", "thin"]
    page = words(render_run(result.run))
    for said in (page, " ".join(repr(result).split())):
        assert f"cause of halo (100% {column} = b2)" in said
        assert "Rely on thick and thin." in said
    assert f"halo 60 distinct ▲ 100% {column} = b2" in page


def test_the_command_for_figures_can_be_copied(cli):
    out = cli(
        "audit", "stars.csv", "--labels", "kind", "--config", "quick.toml", "--out=-a `b`"
    ).out
    [command] = re.findall(r"^ *(starfold figures .*)", out, re.M)
    page = Path("-a `b`/report.html").read_text("utf-8")
    assert {*map(unescape, re.findall("<code>(starfold figures .*?)</code>", page))} == {command}
    assert cli(*shlex.split(command)[1:]).code == 0
