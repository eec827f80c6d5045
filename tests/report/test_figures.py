import re
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.text import Text
from sklearn.cluster import DBSCAN

import starfold
from starfold.api.result import Result
from starfold.base.errors import InputError
from starfold.record.public import slim
from starfold.record.store import write_run
from starfold.report import colours
from starfold.report.figures import PLOTS, available, run_figures
from starfold.report.levels import levels_of
from starfold.report.points import name_places

MATHS = (r"$\nosuch{x}$ & <b>", "_$1 or $2")


def texts(ax):
    return [each.get_text() for each in ax.findobj(Text)]


def axes():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def hostile(invented):
    return invented(names=MATHS, group_names=[*MATHS, "c"], genes=True)


@pytest.mark.parametrize("name", PLOTS)
def test_each_figure_draws_on_the_users_axes_and_never_parses_their_text(hostile, name):
    ax = axes()
    assert getattr(Result(hostile).plot, name)(ax) is ax
    ax.figure.draw_without_rendering()  # unknown mathtext would raise here
    assert ax.get_title()
    assert ax.get_xlabel()
    assert not any(each.get_parse_math() for each in ax.findobj(Text) if "$" in each.get_text())
    assert len(ax.figure.axes) == 1


def test_plot_lists_and_documents_its_figures(hostile):
    plot = Result(hostile).plot
    assert set(dir(plot)) == set(PLOTS)
    assert plot.tree.__doc__.startswith("How the groups nest")
    with pytest.raises(AttributeError, match="choose from map"):
        plot.heatmap()


def test_without_axes_it_makes_its_own_and_leaves_the_style_alone(invented):
    before = dict(matplotlib.rcParams)
    ax = Result(invented()).plot.map(level=-1)
    pyplot.close(ax.figure)
    assert "4 groups in fe_h" in texts(ax)
    assert dict(matplotlib.rcParams) | {"backend": None} == before | {"backend": None}


def test_the_map_has_a_legend_and_each_row_in_its_groups_colour(invented):
    run = invented()
    ax = Result(run).plot.map(axes())
    legend = [each.get_text() for each in ax.get_legend().get_texts()]
    assert legend == [
        *(f"{g.label} (n = {g.size}, distinct)" for g in run.record.groups),
        "in no group",
    ]
    drawn = {line.get_color(): line.get_xydata() for line in ax.lines if len(line.get_xdata())}
    for node in levels_of(run.record)[run.record.level]:
        own = run.arrays["map"][:, run.arrays["labels"] == node.group]
        np.testing.assert_array_equal(drawn[node.colour], own.T)


def test_a_name_sits_on_its_own_group_even_around_another():
    turn = np.linspace(0, 2 * np.pi, 200)
    ring = np.array([np.cos(turn), np.sin(turn)])
    points, labels = np.hstack([10 * ring, ring]), np.repeat([0, 1], 200)
    places = name_places(points, labels, {0: "outer", 1: "inner"}, font_size=0.1)
    np.testing.assert_allclose([np.hypot(x, y) for _, x, y in places], [10, 1])


def test_no_two_groups_of_a_level_share_a_colour(invented):
    assert len({colours.nth(index) for index in range(300)}) == 300
    for level in levels_of(invented(96, borders=("separated", "continuous")).record):
        assert len({node.colour for node in level}) == len(level)


@pytest.mark.parametrize(
    ("shape", "name"),
    [({"borders": None}, "borders"), ({"method": "labels"}, "recurrence"), ({}, "genes")],
)
def test_a_figure_without_data_says_what_there_is(invented, shape, name):
    run = invented(**shape)
    assert name not in available(run)
    with pytest.raises(InputError, match=r"needs .* \.map\(\)"):
        getattr(Result(run).plot, name)(axes())


def test_a_level_that_is_not_there_is_refused(invented):
    with pytest.raises(InputError, match="levels 0 to 1"):
        Result(invented()).plot.map(axes(), level=5)
    with pytest.raises(InputError, match="slim"):
        Result(slim(invented())).plot.map(axes(), level=1)


@pytest.mark.parametrize("file_format", ["pdf", "svg", "png"])
def test_files_repeat_whatever_the_users_settings(hostile, file_format):
    first = run_figures(hostile, on_page=False)["map"].file(file_format)
    with matplotlib.rc_context({"font.size": 30, "savefig.transparent": True}):
        assert run_figures(hostile, on_page=False)["map"].file(file_format) == first
    assert b"/Type3" not in first
    if file_format == "svg":
        assert MATHS[0] in "".join(ElementTree.fromstring(first).itertext())


def test_a_pages_charts_take_its_ink_and_keep_to_themselves(hostile):
    page = "".join(chart for figure in run_figures(hostile).values() for chart in figure.charts)
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'(?:url\(|<use [^>]*href=")#([^")]+)', page)) <= set(ids)
    assert not re.search("<style|#000000|#ffffff|font-family", page)
    assert all("currentColor" in text for text in re.findall("<text [^>]*>", page))


def test_the_command_saves_them_all_and_spares_a_retouched_file(invented, cli, workdir):
    run = invented(method="labels", p=None)
    write_run(run, "run")
    assert cli("figures", "run", "--format", "svg").code == 0
    assert {path.stem for path in (workdir / "run/figures").iterdir()} == set(available(run))
    retouched = workdir / "run/figures/tree.svg"
    retouched.write_text("mine")
    refused = cli("figures", "run", "--format", "svg")
    assert (refused.code, retouched.read_text()) == (1, "mine")
    assert "--force" in refused.err
    assert cli("figures", "run", "--format", "svg", "--force").code == 0
    assert retouched.read_text() != "mine"


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_a_density_panel_is_drawn_in_any_unit(invented, unit):
    run = invented()
    limits = {"figure.copies.limits": run.arrays["figure.copies.limits"] * unit}
    [chart, *_] = run_figures(replace(run, arrays=run.arrays | limits))["copies"].charts
    assert not re.search(r'[ "](nan|inf)\b', chart)


def test_a_map_claims_no_groups_that_the_verdict_denies(invented):
    ax = Result(invented(borders=("continuous",))).plot.map(axes())
    assert ax.get_title() == "No supported groups in fe_h"


@pytest.mark.filterwarnings("ignore:Glyph .* missing")
@pytest.mark.parametrize("name", ["profiles", "heat_map", "recurrence"])
@pytest.mark.parametrize(
    ("groups", "stem"), [(2, "x"), (6, "x"), (6, "细胞类型"), (25, "细胞类型")]
)
def test_no_words_of_a_saved_figure_collide(invented, name, groups, stem):
    names = [f"{stem}{number}" for number in range(groups)]
    run = invented(groups, names[:2], group_names=names)
    wide = [replace(each, median=-1234567.8) for each in run.record.groups[0].properties]
    run.record.groups[0] = replace(run.record.groups[0], properties=wide)
    ax = Figure(PLOTS[name].size(run)).add_axes((0, 0, 1, 1))
    with matplotlib.rc_context({"font.size": 9}):
        PLOTS[name].draw(run, ax)
        ax.figure.draw_without_rendering()
    upright = [each for each in ax.findobj(Text) if each.get_rotation() != 45]
    shown = [each for each in upright if each.get_text() and each.get_visible()]
    boxes = [(each.get_text(), each.get_window_extent().padded(-1.5)) for each in shown]
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []


def test_profiles_has_a_key_to_its_dots_and_numbers(invented):
    run = invented()
    run.record.groups[0] = replace(run.record.groups[0], properties=[])
    said = texts(Result(run).plot.profiles(axes()))
    assert {"not among its most telling", "Group, with its medians", "Cliff's delta"} < set(said)


def test_the_heat_map_names_small_groups_too(quick):
    kinds = np.repeat(np.arange(6), [1500, 12, 12, 12, 12, 12])
    table = np.random.default_rng(0).normal(size=(len(kinds), 2)) + 100 * kinds[:, None]
    result = starfold.validate(
        table, DBSCAN(3, min_samples=2), replace(quick, calibrate=False, scaling="none")
    )
    names = [each.get_text() for each in result.plot.heat_map(axes()).get_yticklabels()]
    assert names == list("012345")


def test_a_legends_lines_are_drawn_on_a_page(invented):
    [chart] = run_figures(invented())["recurrence"].charts
    assert not re.search(r'<path(?![^>]* d=")', chart)


def test_one_group_with_finer_parts_has_every_figure(invented, cli, workdir):
    run = invented(1, p=None, method="labels")
    write_run(run, "run")
    assert cli("figures", "run", "--format", "svg").code == 0
    assert "Borders of level 1" in (workdir / "run/figures/borders.svg").read_text("utf-8")
    with pytest.raises(InputError, match="level 0 has no borders"):
        Result(run).plot.borders(axes(), level=0)
