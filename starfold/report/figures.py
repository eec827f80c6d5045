"""A run's figures. Those of the search, the refits and the test are drawn from its record."""

import numpy as np

from starfold.catalogue.calibration import FAMILIES
from starfold.catalogue.metrics import lookup
from starfold.record.findings import Calibration, Search
from starfold.record.schema import Group, Run
from starfold.report import row_figures, verdict
from starfold.report.chart import BLUE, GREY, INK, RED, Axis, Chart, Figure
from starfold.report.text import number


def run_figures(run: Run) -> dict[str, Figure]:
    """By name. A figure with nothing to show for this run is left out."""
    record, arrays = run.record, run.arrays
    figures = (
        row_figures.map_of_groups(arrays),
        row_figures.map_of_support(arrays) if record.groups else None,
        _recurrence(record.groups) if record.groups else None,
        _trials(record.search) if record.search else None,
        _calibration(record.calibration),
        row_figures.table_and_copies(arrays),
        row_figures.association_histogram(arrays),
        row_figures.heat_map(arrays),
    )
    return {figure.name: figure for figure in figures if figure}


def _recurrence(groups: list[Group]) -> Figure:
    means = np.array([group.recurrence for group in groups])
    places = np.arange(len(groups))
    alt = f"Recurrence of each group, from {number(means.min())} to {number(means.max())}."
    # The room on the right holds the names of the bands.
    x = Axis.named("group, largest first", [str(group.label) for group in groups], room=0.38)
    chart = Chart(alt, x, Axis.between("recurrence", 0, 1.04))
    for band in lookup("refits.recurrence_mean").bands:
        marks = {limit.sign: float(limit.bound) for limit in band.limits}
        low, high = marks.get("≥", 0), marks.get("<", 1)
        if low:
            chart.line([x.low, x.high], [low, low], GREY, dash="3 3", width=1)
        chart.write(x.high - 0.01 * (x.high - x.low), (low + high) / 2, band.name, "end", False)
    half = min(0.3, 0.012 * len(groups))
    lows, highs = np.array([group.recurrence_band for group in groups]).T
    chart.boxes((places - half, places + half), (lows, highs), BLUE, "5th to 95th percentile", 0.35)
    chart.dots(places, means, BLUE, "mean", size=8 if len(groups) < 30 else 3)
    caption = (
        "How closely each group matches its best counterpart in a refit, by the Jaccard index. "
        "A long bar is a group that comes back whole in some refits and not in others."
    )
    return Figure("recurrence", "Recurrence of each group", caption, [chart])


def _trials(search: Search) -> Figure:
    """Without copies there is no gap, and the trials are shown in their order."""
    trials = [trial for trial in search.trials if trial.state != "failed"]
    chosen = {candidate.trial for candidate in search.candidates if candidate.chosen}
    scores = np.array([trial.score for trial in trials])
    y = Axis.between("score on the table", -0.04, 1.04)
    if any(trial.copy_score is not None for trial in trials):
        xs = np.array([trial.copy_score for trial in trials], dtype=float)
        alt = f"Score on the table against score on the copy, for {len(trials)} trials."
        chart = Chart(alt, Axis.between("score on the copy", -0.04, 1.04), y)
        chart.line([0, 1], [0, 1], GREY, "no gap", dash="4 4")
        caption = (
            "Each point is one layout, at the cut with its largest gap. Its height above the "
            "dashed line is the gap: what the table has and its copy lacks. The final cut "
            "may be another, so the fresh gap can differ from the one ringed here."
        )
    else:
        xs = np.array([trial.number for trial in trials])
        x = Axis.between("trial", -0.5, len(search.trials) - 0.5, least_step=1)
        chart = Chart(f"Scores of {len(trials)} trials, in order.", x, y)
        caption = "Each point is one layout. No copy was fitted, so the score alone ranks them."
    pruned = np.array([trial.state == "pruned" for trial in trials], dtype=bool)
    picked = np.array([trial.number in chosen for trial in trials], dtype=bool)
    chart.crosses(xs[pruned], scores[pruned], GREY, "pruned")
    chart.dots(xs[~pruned], scores[~pruned], BLUE, "trial", size=6)
    chart.rings(xs[picked], scores[picked], RED, "chosen layout")
    return Figure("trials", "The search", caption, [chart])


def _calibration(tests: list[Calibration]) -> Figure | None:
    tests = [test for test in tests if test.copy_statistics]
    if not tests:
        return None
    x = Axis.around("statistic", [s for t in tests for s in (t.statistic, *t.copy_statistics)])
    charts = []
    for test in tests:
        # One edge lies on the table's statistic, so no bar straddles the line.
        step = (x.high - x.low) / 36
        edges = test.statistic + step * np.arange(-36, 37)
        counts = np.histogram(test.copy_statistics, edges)[0]
        y = Axis.between("copies", 0, 1.15 * counts.max(), least_step=1)
        title = f"Against {FAMILIES[test.family].title}: p = {test.p:.3g}"
        chart = Chart(f"A histogram. {verdict.outcome(test)}", x, y, title, bottom=200)
        chart.boxes((edges[:-1], edges[1:] - step / 10), (0, counts), BLUE, "copies")
        chart.line([test.statistic] * 2, [0, y.high], INK, "the table", width=2.5)
        charts.append(chart)
    caption = (
        "The same statistic on the table and on each copy. Copies at or to the right of the line "
        "count against the table. The distance shows what p cannot: how wide the margin is."
    )
    return Figure("calibration", "The calibration test", caption, charts)
