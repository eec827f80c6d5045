"""A benchmark's rule, and what its page and its files for a paper say."""

import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from msgspec.structs import replace

from starfold.base.errors import InputError
from starfold.cli.figures import figures
from starfold.cli.report import report
from starfold.record.benchmark import write_benchmark
from starfold.report.environment import render
from starfold.report.ranking import Results, rank
from starfold.report.ranking_charts import ranking_charts
from starfold.report.ranking_table import as_latex, as_markdown, ranking_rows
from starfold.report.site_charts import over_time
from starfold.report.site_content import Content, History, Moment

SUITE = '[benchmarks.race]\ntables = ["wider"]\nmethods = ["starfold"]\n'


def ladder(methods, tables, seeds=1):
    """Each method beats the next on every table."""
    steps = 1 + np.arange(tables)[:, None] / 100 + np.arange(seeds) / 10
    return {name: (steps * 0.6 / (1 + at)).tolist() for at, name in enumerate(methods)}


def page_of(record):
    history = History("race", [], [], record, {})
    return render(
        "site/benchmark.html",
        history=history,
        Results=Results,
        ranking_charts=ranking_charts,
        content=Content([], benchmarks=[history]),
        root="../",
        over_time=lambda *_: [],
        DIRTY="-dirty",
    )


def recorded(record, root):
    (root / "bench/results/race/1").mkdir(parents=True)
    (root / "bench/suite.toml").write_text(SUITE)
    labels = {cell.place: np.zeros(1, int) for cell in record.cells}
    write_benchmark(record, labels, root / "bench/results/race/1")
    return chdir(root)


def drawn(figure):
    ax = Figure().subplots()
    next(iter(figure.panels.values()))(ax)
    return ax


def history_of(record, *numbers):
    moments = [Moment("run", "2027-01-01", None, "", [], each) for each in numbers]
    return History("race", moments, [], record, {})


def test_a_method_has_one_name_and_colour_in_all_charts(raced):
    record = raced({"a": [[0.2], [0.9]], "b": [[0.4], [0.1]]}, ["t1"])
    methods = {name: replace(each, title=name.upper()) for name, each in record.methods.items()}
    record = replace(record, methods=methods)
    history = history_of(record, {"b": 0.3}, {"a": 0.55, "b": 0.25})
    charts = [ranking_charts(part)["time"] for part in Results(record).parts]
    real, synthetic, past = (
        {line.get_label(): line.get_color() for line in ax.get_legend_handles_labels()[0]}
        for ax in map(drawn, [*charts, *over_time(history, "Mean recovery")])
    )
    assert set(real) == {"A", "B"}
    assert real == synthetic == past


@pytest.mark.parametrize(("values", "is_count"), [((2, 3), True), ((0.84, 1.0), False)])
def test_only_a_history_of_counts_keeps_to_whole_ticks(raced, values, is_count):
    (chart,) = over_time(history_of(raced({"a": [[0.2]]}), *({"x": each} for each in values)))
    assert (drawn(chart).get_yticks() % 1 == 0).all() == is_count


def test_a_verdict_counts_in_every_column_or_in_none(raced):
    scores = {"judged": [[0.9], [0.7]], "plain": [[0.5], [0.5]]}
    record = raced(scores, rejected={("t0", "judged"), ("none", "judged")})
    header, *rows = ranking_rows(Results(record))
    columns = [header.index(name) for name in ("Method", "Recovery", "ARI", "False claims")]
    assert [[row[at] for at in columns] for row in rows] == [
        ["plain", "0.50", "0.25", "1 of 1"],
        ["judged", "0.35", "0.17", "0 of 1"],
        ["... labels alone", "0.80", "0.40", "1 of 1"],
    ]


def test_real_and_synthetic_tables_are_ranked_apart(raced, words):
    record = raced({"a": [[0.2], [0.9], [0.9]], "b": [[0.4], [0.1], [0.1]]}, ["t1", "t2"])
    assert [part.methods for part in Results(record).parts] == [["b", "a"], ["a", "b"]]
    page = words(page_of(record))
    assert page.index("On 1 real table") < page.index("On 2 synthetic tables")


@pytest.mark.parametrize(("methods", "least"), [("ab", 6), ("abc", 7), ("abcde", 9)])
def test_the_page_says_when_no_difference_could_show(raced, words, methods, least):
    for tables in (least - 1, least):
        scores = ladder(methods, tables)
        found = rank(list(methods), np.hstack([*scores.values()]))
        page = words(page_of(raced(scores)))
        assert found.differ("a", "b") == (tables == least)
        assert (f"takes {least} or more" in page) == ("too few tables" in page) == (tables < least)
        assert ("Friedman" in page) == ("Holm" in page) == (len(methods) > 2)


def test_a_duel_names_the_better_method(raced, words):
    scores = ladder(["top", "mine", "low"], 8)
    page = words(page_of(raced({name: scores[name] for name in ("mine", "top", "low")})))
    assert re.search(r"mine against each .* top 0 0 8 0.023 top low 8 0 0 0.023 mine ", page)


def test_the_spread_over_seeds_is_shown_wherever_there_are_several(raced, words):
    record = raced({"a": [[0.2, 0.4], [0.6, 1.0]]})
    assert "| 0.40 to 0.70 |" in as_markdown(Results(record))
    page = words(page_of(record))
    assert [each in page for each in ("0.40\u20130.70", "t0 30 20\u201340")] == [True, True]
    assert "ver seeds" not in words(page_of(raced({"a": [[0.2], [0.6]]})))


def test_a_sweep_has_a_curve_and_its_best_setting_is_marked(raced, words):
    settings = [{"link": link, "cut": cut} for link in ("ward", "single") for cut in (1, 2, 4)]
    sweeps = {f"m{at}": setting for at, setting in enumerate(settings)}
    scores = ladder(["m4", "rival", "m0", "m1", "m2", "m3", "m5"], 3, seeds=2)
    page = words(page_of(raced({name: scores[name] for name in sorted(scores)}, sweeps=sweeps)))
    assert set(re.findall(r"(\w+)\* picked with hindsight", page)) == {"m4"}
    assert re.search("The sweep of Mine .* 1 2 4 cut .* link=ward link=single Best, picked", page)
    assert re.search(r"m4\* picked with hindsight against each .*? rival 3 0 0 [^m]* Won, ", page)


def test_her_site_leads_with_her_project_and_her_methods_duels(raced, words, tmp_path):
    record = raced(ladder(["starfold", "leiden", "stock", "hers"], 3))
    entries = {"starfold": {"config": {}}, "leiden": {}, "hers": {"function": "m:f"}}
    for name, stated in entries.items():
        record.methods[name] = replace(record.methods[name], stated={"scaling": "none"} | stated)
    (tmp_path / "pyproject.toml").write_text('[project]\nname = "ripple"')
    with recorded(record, tmp_path):
        report()
    front = (tmp_path / "reports/index.html").read_text("utf-8")
    assert "<h1>ripple</h1>" in front
    assert "pip install" not in front
    assert re.search(r"hers is number 4 of 4 .* starfold 0 0 3 .* Ranking", words(front))
    assert 'href="../benchmarks/race.html">Leaderboard' in (
        tmp_path / "reports/metrics/index.html"
    ).read_text("utf-8")


def test_titles_stay_text_in_a_papers_tables(raced):
    results = Results(raced({r"[a]|b_c & 5% \input{x} $": [[0.5]]}))
    assert r"{[}a]\textbar{}b\_c \& 5\% \textbackslash{}input\{x\} \$ & 0.50" in as_latex(results)
    assert r"| \[a\]\|b_c \& 5% \\input{x} \$ | 0.50" in as_markdown(results)


def test_figures_takes_a_benchmark_by_name_or_by_folder(raced, tmp_path):
    with recorded(raced(ladder("ab", 3), synthetic=["t0"]), tmp_path):
        figures(tmp_path / "bench/results/race/1", "svg")
        written = {path.name: path.read_bytes() for path in tmp_path.glob("figures/race/*")}
        figures(Path("race"), "svg", tmp_path / "again")
        assert written == {path.name: path.read_bytes() for path in tmp_path.glob("again/*")}
        names = ("ranking_{}.tex", "ranking_{}.md", "differences_{}.svg", "time_{}.svg")
        assert set(written) == {n.format(kind) for n in names for kind in ("real", "synthetic")}
        (tmp_path / "figures/race/ranking_real.tex").write_text("retouched")
        with pytest.raises(InputError, match="exists and differs"):
            figures(tmp_path / "bench/results/race/1", "svg")
