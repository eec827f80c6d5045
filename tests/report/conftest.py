"""Invented runs of any shape, which cost no fitting."""

import re
import shutil
from contextlib import chdir
from html import unescape
from itertools import cycle, islice

import msgspec
import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from starfold.base.config import Config
from starfold.catalogue.flags import raised_flags
from starfold.catalogue.metrics import METRICS
from starfold.cli.report import report
from starfold.record import benchmark, findings, profiles, schema
from starfold.record.benchmark import write_benchmark
from starfold.record.figure_data import (
    association_arrays,
    density_arrays,
    drawn_rows,
    feature_arrays,
    map_arrays,
)
from starfold.record.levels import Border, Branch
from starfold.record.store import write_run
from starfold.record.study import Study, StudyTable, write_study

SETTING = findings.Setting(15, 0.1, 2, 20, 5, "eom")
FAMILIES = Config().null_families


def invent_run(
    n_groups=3,
    names=("fe_h", "mg_fe", "age"),
    *,
    method="search",
    searched=True,
    p=0.05,
    metrics=(),
    borders=("separated",),
    group_names=None,
    genes=False,
    rows=None,
):
    """The first name also stands for all users' text.

    `p=None` is a run without calibration, and "skipped" one whose test was skipped. The groups
    form a chain whose borders take the statuses of `borders` in turn; None is as in format 1.
    """
    method = method if searched else "estimator"
    rng = np.random.default_rng(0)
    rows, text = rows or 400 + 20 * n_groups, names[0]
    labels = np.arange(rows) % (n_groups + 1) - 1
    values = rng.normal(size=(rows, len(names))) + rng.normal(0, 5, (n_groups + 1, 1))[labels]
    layout = rng.normal(size=(rows, 2)) + rng.uniform(0, 30, (n_groups + 1, 2))[labels]
    sample, support = labels[:300], np.where(labels >= 0, rng.beta(4, 1, rows), np.nan)
    copies = {family: rng.permuted(values[:, :2], axis=0) for family in FAMILIES}
    association = 0.8 * (sample[:, None] == sample) + rng.uniform(0, 0.06, (300, 300))
    arrays = map_arrays(layout, labels, support) | association_arrays(association, sample)
    arrays |= density_arrays(values[:, :2], names[:2], copies)
    usual = {"number": 0.8, "share": 0.25, "count": 0, "yes/no": 0}
    metrics = {key: usual[metric.kind] for key, metric in METRICS.items()} | {
        "table.rows": rows,
        "table.columns": len(names),
        "groups.count": n_groups,
        "calibration.enabled": int(p is not None),
        "calibration.alpha": 0.05,
        "calibration.p": None if p == "skipped" else p,
        "refits.count": 32,
        **dict(metrics),
    }
    refitted = method != "labels"
    if not refitted:
        gone = ("refits.", "consensus.", "search.", "groups.count_")
        metrics = {key: value for key, value in metrics.items() if not key.startswith(gone)}
        arrays = {key: value for key, value in arrays.items() if ".association." not in key}
    tree, tested, level, levels = _levels(labels, borders, group_names)
    reported = [branch for branch in tree if branch.level == level]
    if borders is None:
        verdict = {None: "not_tested", 0.05: "groups_supported"}.get(p, "not_supported")
    else:
        verdict = "not_tested" if p is None else levels[0].max() > 0 and "groups_supported"
    marked = [profiles.Gene(name, 2.0, 1.5, 0.1, 0.9, 0.1) for name in names[:10]]
    properties = [schema.Property(name, 1.5, (1.4, 1.6), -0.25, 0.9) for name in names[:12]]
    trials = [findings.Trial(n, SETTING, "complete", *rng.random(2).tolist()) for n in range(30)]
    chosen = findings.Candidate(3, SETTING, 0.8, 0.01, 0.9, 0.9, 0.6, 0.2, chosen=True)
    record = schema.Record(
        verdict=(verdict if n_groups > 1 or p is None else None) or "not_supported",
        method=method,
        level=level,
        tree=tree,
        borders=tested,
        markers=[profiles.Markers(label, None, marked) for label in range(n_groups) if genes],
        metrics=metrics,
        flags=raised_flags(metrics),
        seed=0,
        config=Config(scaling="standard", metric="euclidean"),
        table=schema.TableSummary(
            text,
            "0" * 64,
            text,
            [schema.Column(name, "feature", "numeric", 1) for name in names],
            {},
        ),
        clusterer=f"KMeans({text})" if method == "estimator" else None,
        search=findings.Search(trials, [chosen], SETTING) if method == "search" else None,
        calibration=[_test(family, p, rng) for family in FAMILIES if p],
        groups=[
            schema.Group(
                label,
                int((labels == label).sum()),
                *((0.8, (0.5, 1.0), 0.9) if refitted else (None, None, None)),
                properties,
                [f"id of {text}"],
                **{key: getattr(reported[label], key) for key in ("status", "p", "name") if tree},
            )
            for label in range(n_groups)
        ],
        cross_table=schema.CrossTable(list(names[:200]), [[7] * len(names[:200])] * (n_groups + 1)),
        covariates=[schema.Covariate(text, "numeric", 0.8)],
        provenance=schema.Provenance(
            f"run({text})",
            "2027-01-01T00:00:00Z",
            {"total": 1.0},
            1,
            {"starfold": "0.1"},
            None,
            "x",
        ),
    )
    drawn = drawn_rows(levels[-1], record.seed)
    arrays |= feature_arrays(values, names, np.arange(rows), drawn, [])
    kind = profiles.OtherColumn("kind", np.arange(rows, dtype=np.int8) % 2, ["even", "odd"])
    arrays |= profiles.column_arrays([kind]) | {
        "labels": labels,
        "levels": levels,
        "ids": np.array([f"row {row}" for row in range(rows)], object),
        "left_out": np.full(rows, "", object),
        "map": layout.T.copy(),
        "own_support": support if refitted else np.full(rows, np.nan),
        "unresolved": np.zeros(rows),
        "strength": np.ones(rows),
    }
    return schema.Run(record, arrays)


def _levels(labels, statuses, names):
    """The groups, after a level that joins some, or else before one that splits the first."""
    count = labels.max() + 1
    if statuses is None or not count:
        return [], [], 0, labels[None]
    chain = list(islice(cycle(statuses), count - 1))
    if set(chain) <= {"separated"}:
        finer = np.where((labels == 0) & (np.arange(len(labels)) > len(labels) / 2), count, labels)
        level, levels, chains = 0, [labels, finer], [chain, [*chain, "separated"]]
    else:
        joined = np.where(labels < 0, -1, np.r_[0, np.cumsum(np.equal(chain, "separated"))][labels])
        level, levels, chains = 1, [joined, labels], [["separated"] * joined.max(), chain]
    tree, borders = [], []
    for number, (each, chain) in enumerate(zip(levels, chains, strict=True)):
        for group in range(each.max() + 1):
            own = set(chain[max(group - 1, 0) : group + 1])
            status = "slice" if "continuous" in own else "undecided"
            status = "distinct" if own == {"separated"} else status
            parent = int(levels[0][each == group][0]) if number else None
            name = names[group] if names and number == level else None
            size = int((each == group).sum())
            tree.append(Branch(number, group, parent, size, status, 0.01, name))
        valley = [3, 9, 20, 11, 4, 1, 5, 14, 6, 2]
        borders += [
            Border(number, a, a + 1, 4.2, 1e-9 if status == "separated" else 1, status, valley)
            for a, status in enumerate(chain)
        ]
    return tree, borders, level, np.array(levels)


def _test(family, p, rng):
    if p == "skipped":
        return findings.Calibration(family, "panel", 0.0, [], 0, None, None, False, False)
    reached = round(20 * p) - 1
    copies = (rng.uniform(0, 0.3, 19) + 0.6 * (np.arange(19) < reached)).tolist()
    return findings.Calibration(
        family, "panel", 0.5, copies, reached, p, (0.0, 0.18), False, at_floor=reached == 0
    )


def invent_benchmark(run, text):
    """Four methods on eight tables with groups, one without, and one without known classes."""
    rng, started = np.random.default_rng(run), f"2027-01-0{run}T00:00:00+00:00"
    digests = benchmark.Digests(rows=100, in_order="", in_any_order="", columns={})
    tables = {
        f"t{n}": benchmark.BenchmarkTable(
            title=text, suite="wider" * (n < 6), columns=2, classes=k, credit=text, digests=digests
        )
        for n, k in enumerate([3] * 8 + [1, None])
    }
    methods = {
        name: benchmark.BenchmarkMethod(
            title=text if name == "odd" else name,
            about=text,
            told_k=name == "kmeans",
            stated={"scaling": "standard", "params": {"eps": run if name == "odd" else text}}
            | ({"config": {}} if name == "starfold" else {"estimator": "sklearn.cluster:KMeans"}),
            started=started,
            commit="0" * 40 + "-dirty",
            versions={"numpy": "2"},
            startup_cpu_seconds=1.0,
        )
        for name in ("starfold", "kmeans", "odd", "broken")
    }
    verdicts = {"t8": "not_supported"}
    cells = [
        benchmark.Cell(
            table=table,
            method=method,
            seed=0,
            status="failed" if method == "broken" else "ok",
            message=text * (method == "broken"),
            recovery=rng.random() * (method != "broken") if each.classes == 3 else None,
            ari=0.5 * (method != "broken") if each.classes == 3 else None,
            groups=None if method == "broken" else 3,
            verdict=verdicts.get(table, "groups_supported") if method == "starfold" else None,
            cpu_seconds=rng.random(),
        )
        for method in methods
        for table, each in tables.items()
    ]
    return benchmark.BenchmarkRecord(
        name="race",
        title="The race",
        about=text,
        started=started,
        commit=None,
        machine="x",
        seeds=[0],
        methods=methods,
        tables=tables,
        cells=cells,
    )


def race(scores, synthetic=(), rejected=(), sweeps=None):
    """`scores` gives each method's recovery by table and seed; its plain ARI is half of that.

    Every method also returns groups on a table that has none. The pairs of table and method in
    `rejected` have a verdict against their groups. `sweeps` gives some methods their settings.
    """
    like, changed = invent_benchmark(1, "x"), msgspec.structs.replace
    count, seeds = np.shape(next(iter(scores.values())))
    names = [f"t{at}" for at in range(count)]
    tables = {t: changed(like.tables["t7"], synthetic=t in synthetic) for t in names}
    sweep = {
        name: benchmark.Sweep(name="mine", title="Mine", setting=setting)
        for name, setting in (sweeps or {}).items()
    }
    cells = [
        benchmark.Cell(
            table=table,
            method=method,
            seed=seed,
            status="ok",
            recovery=score,
            ari=score and score / 2,
            groups=3,
            verdict="not_supported" if (table, method) in rejected else None,
            cpu_seconds=0.5,
        )
        for method, own in scores.items()
        for table, row in zip([*names, "none"], [*own, [None] * seeds], strict=True)
        for seed, score in enumerate(row)
    ]
    return changed(
        like,
        seeds=[*range(seeds)],
        methods={m: changed(like.methods["odd"], title=m, sweep=sweep.get(m)) for m in scores},
        tables=tables | {"none": like.tables["t8"]},
        cells=cells,
    )


@pytest.fixture(scope="session")
def raced():
    return race


@pytest.fixture(scope="session")
def invented():
    return invent_run


@pytest.fixture(scope="session")
def words():
    """The text of a page, as a reader has it."""
    markup = re.compile(r"<style>.*?</style>|<script.*?</script>|<[^>]+>", re.S)
    return lambda page: " ".join(unescape(markup.sub(" ", page)).split())


@pytest.fixture
def without_charts(monkeypatch):
    """For tests of a page's words, which then take a twentieth of the time."""
    monkeypatch.setattr("starfold.report.drawing.chart", lambda *_: "")


@pytest.fixture(scope="module")
def browser(require):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    require(chromium, "needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The site of a user's repository: a case with a baseline and a later run, one without groups,
    one with hostile names, one whose baseline is lost, a benchmark and two studies."""
    root = tmp_path_factory.mktemp("repository").resolve()
    results = root / "bench/results"
    write_run(invent_run(metrics={"search.gap": 0.612}), results / "stars/1")
    write_run(invent_run(0, p=None, metrics={"search.gap": 0.987}), results / "stars/2")
    names = ["<script>alert(1)</script>" + "W" * 200, *map(str, range(60))]
    write_run(invent_run(300, names, searched=False, p=0.2), results / "cells/1")
    write_run(invent_run(0, p=0.5), results / "cloud/1")
    for folder in results.glob("*/*"):
        (folder / "case.json").write_text('{"seed": 0, "options": {}, "config": {}}')
    cases = {"stars": 'baseline = "1"', "cloud": "", "cells": "", "unrun": 'baseline = "0"'}
    suite = "".join(f'[cases.{name}]\ntable = "t.csv"\n{more}\n' for name, more in cases.items())
    suite += '[benchmarks.race]\ntables = ["wider"]\nmethods = ["starfold"]\nbaseline = "2"\n'
    (root / "bench/suite.toml").write_text(suite)
    (root / "pyproject.toml").write_text('[project]\nname = "starfold"\n')
    for run in (1, 2):
        (results / f"race/{run}").mkdir(parents=True)
        record = invent_benchmark(run, names[0])
        labels = {cell.place: np.arange(3) for cell in record.cells}
        write_benchmark(record, labels, results / f"race/{run}")
    write_run(invent_run(), results / "race/2/evidence/t0/starfold/0")
    table = StudyTable("Found", ["rows", "ours", "theirs"], [[30, 0.1, None], [60, 0.9, 0.5]])
    mixed = StudyTable("Clumps", ["measure", "ours"], [["draws", 10], ["Jaccard index", 0.9]])
    for name in ("recovery", "injection"):
        study = Study(name.title(), "How.", "study.py", [table, mixed], {}, {"starfold": "0.1"})
        write_study(study, results / f"studies/{name}.json")
    with chdir(root):
        report()
    return root / "reports"
