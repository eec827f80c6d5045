import re
from dataclasses import replace
from html import unescape
from typing import get_args

import numpy as np
import pytest
from sklearn.cluster import DBSCAN

import starfold
from starfold.base.config import CopyFamily
from starfold.catalogue.flags import FLAGS
from starfold.catalogue.metrics import METRICS
from starfold.record.figure_data import HEAT_CELLS, MAP_CELLS
from starfold.report.run_page import render_run
from starfold.report.terminal import summary
from starfold.report.text import measured, number

HOSTILE = ("<script>alert(1)</script>", "$x_1$ `a` {{ 1 }}", '"><img src=x>\x1b[31m\x00&amp;')


def words(page):
    return " ".join(unescape(re.sub(r"<style>.*?</style>|<[^>]+>", " ", page, flags=re.S)).split())


@pytest.mark.parametrize(
    ("shape", "headline"),
    [
        ({}, "Groups are supported"),
        ({"p": 0.2}, "No groups are supported"),
        ({"p": None}, "Groups were found, but not tested"),
        ({"n_groups": 0, "p": 0.5}, "No groups were found"),
        ({"n_groups": 1, "searched": False}, "Groups are supported"),
    ],
)
def test_page_and_summary_lead_with_the_verdict(invented, shape, headline):
    run = invented(**shape)
    assert re.search("<h2[^>]*>(.*?)</h2>", render_run(run))[1] == headline
    assert summary(run.record).startswith(headline)


def test_the_page_holds_every_metric_and_the_advice_for_every_flag(invented):
    run = invented()
    page = render_run(replace(run, record=replace(run.record, flags=list(FLAGS))))
    assert [key for key in run.record.metrics if f"<code>{key}</code>" not in page] == []
    assert [name for name, flag in FLAGS.items() if flag.advice[:25] not in words(page)] == []


def test_the_floor_of_p_and_the_narrower_question_are_explained(invented):
    floor = "the lowest that this many copies can give"
    assert floor in render_run(invented())
    above = render_run(invented(p=0.2))
    assert floor not in above
    assert "narrower question" in above


@pytest.mark.parametrize(
    ("metrics", "said"),
    [
        ({"refits.perturbed": 1}, "first moved the values by their measurement errors."),
        ({"search.sampled": 1, "search.rows": 20_000}, "scored on a seeded sample of 20,000 rows"),
        ({"calibration.sampled": 1, "calibration.rows": 900}, "a seeded sample of 900 rows"),
        ({"neighbours.approximate": 1}, "approximate search."),
        ({"consensus.pair_rows": 7, "table.distinct_rows": 8}, "a seeded sample of 7 rows"),
        ({"table.repeated_rows": 12}, "12 repeated rows"),
    ],
)
def test_departures_from_the_plain_method_are_disclosed(invented, metrics, said):
    run = invented(metrics=metrics)
    page = render_run(run)
    assert said in re.search(r'<section class="verdict.*?</section>', page, re.S)[0]
    assert said in re.search(r"<blockquote>.*?</blockquote>", page, re.S)[0]
    assert said in " ".join(summary(run.record).split())
    assert said not in render_run(invented())


def test_a_given_clusterer_is_not_described_as_umap(invented):
    paper = re.compile(r'id="paper".*id="provenance"', re.S)
    assert "McInnes" in paper.search(render_run(invented()))[0]
    given = paper.search(render_run(invented(searched=False)))[0]
    assert "KMeans" in given
    assert "McInnes" not in given


@pytest.mark.parametrize("first", range(len(HOSTILE)))
def test_users_text_stays_text(invented, first):
    run = invented(names=(HOSTILE[first], HOSTILE[1]), searched=False)
    page = render_run(run)
    assert not re.search("<script|<img", page)
    assert HOSTILE[first][:13] in words("".join(re.findall("<svg.*?</svg>", page, re.S)))
    assert "\x1b" not in summary(run.record)


def test_many_groups_and_columns_stay_under_three_megabytes(invented):
    run = invented(300, [f"a rather long name for the column at {index}" for index in range(1000)])
    # The costliest figures: every cell of the map filled and weak, and a heat map with no runs.
    rng, cells = np.random.default_rng(0), np.argwhere(np.ones((MAP_CELLS, MAP_CELLS)))
    run.arrays.update(
        {
            "figure.map.cell": cells,
            "figure.map.group": rng.integers(300, size=len(cells)),
            "figure.map.rows": np.ones(len(cells)),
            "figure.map.support": np.zeros(len(cells)),
            "figure.association.percent": rng.integers(100, size=(HEAT_CELLS, HEAT_CELLS)),
        }
    )
    assert len(render_run(run).encode()) < 3e6
    assert len(summary(run.record).splitlines()) < 60


def test_numbers_keep_what_matters():
    assert [number(x) for x in (None, 12345, 0.5, -0.0, 2e-7)] == [
        *("n/a", "12,345", "0.500", "0.000", "2e-07")
    ]
    assert measured(2459000.25, 2459000.75) == "2459000.25"
    assert measured(1234.56, 0) == "1235"
    assert measured(-0.41723, -0.08) == "-0.417"


@pytest.mark.parametrize("clusterer", [None, DBSCAN(eps=1e-6), DBSCAN(eps=100)], ids=repr)
def test_every_key_of_a_real_run_is_catalogued_and_shown(clusterer):
    rng = np.random.default_rng(0)
    kinds = rng.integers(2, size=150)
    table = rng.normal(size=(150, 3)) + 8 * kinds[:, None]
    config = starfold.Config(n_trials=3, n_refits=4, null_families=get_args(CopyFamily))
    options = {"config": config, "truth": kinds, "n_jobs": 1}
    if clusterer is None:
        run = starfold.recover(table, **options).run
    else:
        run = starfold.validate(table, clusterer, **options).run
    assert run.record.metrics.keys() <= METRICS.keys()
    page = render_run(run)
    assert [key for key in run.record.metrics if f"<code>{key}</code>" not in page] == []
    assert not re.search(r"\bnan\b|\bNone\b", words(page) + summary(run.record))
