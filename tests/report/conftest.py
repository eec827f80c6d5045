"""Invented runs of any shape, which cost no fitting."""

from contextlib import chdir

import numpy as np
import pytest

from starfold.base.config import Config
from starfold.catalogue.flags import raised_flags
from starfold.catalogue.metrics import METRICS
from starfold.cli.report import report
from starfold.record import findings, schema
from starfold.record.figure_data import figure_arrays
from starfold.record.store import write_run
from starfold.record.study import Study, StudyTable, write_study

SETTING = findings.Setting(15, 0.1, 2, 20, 5, "eom")
FAMILIES = Config().null_families


def invent_run(n_groups=3, names=("fe_h", "mg_fe", "age"), *, searched=True, p=0.05, metrics=()):
    """`p=None` is a run without calibration. The first name also stands for all users' text."""
    rng = np.random.default_rng(0)
    rows, text = 400 + 20 * n_groups, names[0]
    labels = np.arange(rows) % (n_groups + 1) - 1
    values = rng.normal(size=(rows, len(names))) + rng.normal(0, 5, (n_groups + 1, 1))[labels]
    layout = rng.normal(size=(rows, 2)) + rng.uniform(0, 30, (n_groups + 1, 2))[labels]
    sample = labels[:300]
    arrays = figure_arrays(
        values=values[:, :2],
        features=names[:2],
        copies={family: rng.permuted(values[:, :2], axis=0) for family in FAMILIES},
        layout=layout,
        labels=labels,
        own_support=np.where(labels >= 0, rng.beta(4, 1, rows), np.nan),
        association=0.8 * (sample[:, None] == sample) + rng.uniform(0, 0.06, (300, 300)),
        association_labels=sample,
    )
    usual = {"number": 0.8, "share": 0.25, "count": 0, "yes/no": 0}
    metrics = {key: usual[metric.kind] for key, metric in METRICS.items()} | {
        "table.rows": rows,
        "table.columns": len(names),
        "groups.count": n_groups,
        "calibration.enabled": int(p is not None),
        "calibration.alpha": 0.05,
        "calibration.p": p,
        **dict(metrics),
    }
    properties = [schema.Property(name, 1.5, (1.4, 1.6), -0.25, 0.9) for name in names[:12]]
    trials = [findings.Trial(n, SETTING, "complete", *rng.random(2).tolist()) for n in range(30)]
    chosen = findings.Candidate(3, SETTING, 0.8, 0.01, 0.9, 0.9, 0.6, 0.2, chosen=True)
    verdicts = {None: "not_tested", 0.05: "groups_supported"}
    record = schema.Record(
        verdict=verdicts.get(p, "not_supported"),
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
        clusterer=None if searched else f"KMeans({text})",
        search=findings.Search(trials, [chosen], SETTING) if searched else None,
        calibration=[_test(family, p, rng) for family in FAMILIES if p],
        groups=[
            schema.Group(label, 20, 0.8, (0.5, 1.0), 0.9, properties, [f"id of {text}"])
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
    return schema.Run(record, {"labels": labels, **arrays})


def _test(family, p, rng):
    reached = round(20 * p) - 1
    copies = (rng.uniform(0, 0.3, 19) + 0.6 * (np.arange(19) < reached)).tolist()
    return findings.Calibration(
        family, "panel", 0.5, copies, reached, p, (0.0, 0.18), False, at_floor=reached == 0
    )


@pytest.fixture(scope="session")
def invented():
    return invent_run


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The site of a user's repository: a case with a baseline and a later run, one without groups,
    one with hostile names, one that was never run, and two studies."""
    root = tmp_path_factory.mktemp("repository").resolve()
    results = root / "bench/results"
    write_run(invent_run(metrics={"search.gap": 0.612}), results / "stars/1")
    write_run(invent_run(0, p=None, metrics={"search.gap": 0.987}), results / "stars/2")
    names = ["<script>alert(1)</script>" + "W" * 200, *map(str, range(60))]
    write_run(invent_run(300, names, searched=False, p=0.2), results / "cells/1")
    write_run(invent_run(0, p=0.5), results / "cloud/1")
    cases = {"stars": 'baseline = "1"', "cloud": "", "cells": "", "unrun": ""}
    suite = "".join(f'[cases.{name}]\ntable = "t.csv"\n{more}\n' for name, more in cases.items())
    (root / "bench/suite.toml").write_text(suite)
    table = StudyTable("Found", ["rows", "ours", "theirs"], [[30, 0.1, None], [60, 0.9, 0.5]])
    for name in ("recovery", "injection"):
        study = Study(name.title(), "How.", "study.py", [table], {}, {"starfold": "0.1"})
        write_study(study, results / f"studies/{name}.json")
    with chdir(root):
        report()
    return root / "reports"
