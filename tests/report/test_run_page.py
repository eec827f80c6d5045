import json
import re
from base64 import b64decode
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from sklearn.cluster import DBSCAN

import starfold
from starfold.base.config import CopyFamily
from starfold.catalogue.flags import FLAGS
from starfold.catalogue.metrics import METRICS
from starfold.record.schema import CrossTable
from starfold.report.descriptions import crossed, describe
from starfold.report.levels import levels_of
from starfold.report.run_page import render_run
from starfold.report.terminal import summary
from starfold.report.text import columns, labels, measured, number, p_value

HOSTILE = ("<script>alert(1)</script>", "$x_1$ `a` {{ 1 }}", '"><img src=x>\x1b[31m\x00&amp;')


def test_the_page_holds_every_metric_and_flag(invented, words, without_charts):
    run = invented()
    page = render_run(replace(run, record=replace(run.record, flags=list(FLAGS))))
    assert [key for key in [*run.record.metrics, *FLAGS] if f"<code>{key}</code>" not in page] == []
    advised = [flag for flag in FLAGS.values() if flag.about != "verdict"]
    assert [flag.name for flag in advised if flag.advice[:25] not in words(page)] == []
    assert page.index("<code>search_stopped_early") > page.index('id="notes"')


def test_the_floor_of_p_and_the_narrower_question_are_explained(invented, without_charts):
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
def test_departures_from_the_plain_method_are_disclosed(invented, without_charts, metrics, said):
    run = invented(metrics=metrics)
    page = render_run(run)
    assert said in re.search(r'id="notes".*?</ul>', page, re.S)[0]
    assert said in re.search(r"<blockquote>.*?</blockquote>", page, re.S)[0]
    assert said in " ".join(summary(run.record).split())
    assert said not in render_run(invented())


@pytest.mark.parametrize("first", range(len(HOSTILE)))
def test_users_text_stays_text(invented, words, first):
    text = HOSTILE[first]
    run = invented(names=(text, HOSTILE[1]), searched=False, group_names=[text, "b", "c"])
    run.arrays["ids"][:] = text
    page = render_run(run)
    assert not re.search("<img|<script>", page)
    assert page.count("</script>") == 2
    assert text[:13] in words("".join(re.findall("<svg.*?</svg>", page, re.S)))
    assert rows_of(page)["ids"][0] == text
    assert "\x1b" not in summary(run.record)


def rows_of(page):
    return json.loads(re.search('id="rows">(.*?)</script>', page)[1])


def test_a_site_gets_no_row_even_from_a_full_run(invented):
    run = invented()
    assert "row 17" in render_run(run)
    assert not re.search("row 17|id of|<script|<canvas", render_run(run, site_root="../"))


def test_the_same_run_gives_the_same_bytes(invented):
    assert render_run(invented()) == render_run(invented())


def test_a_long_table_is_drawn_as_a_sample_that_keeps_its_rare_groups(invented, without_charts):
    run = invented(rows=120_000)
    run.arrays["levels"][-1, 4:][run.arrays["levels"][-1, 4:] == 2] = -1  # one row is left
    page = render_run(run)
    rows = rows_of(page)
    assert (len(rows["ids"]), rows["rows"]) == (50_000, 120_000)
    assert "row 3" in rows["ids"]
    assert "A sample of 50,000 of the 120,000 rows" in page
    assert "A sample of 50,000" not in render_run(invented())


def test_a_columns_places_say_what_each_row_holds(invented, without_charts):
    run = invented()
    column = next(each for each in rows_of(render_run(run))["columns"] if each["name"] == "age")
    places = np.frombuffer(b64decode(column["places"]), "<u2")
    values = np.interp(places, (0, 65534), column["ends"])
    np.testing.assert_allclose(values, run.arrays["drawn.values"][2], atol=np.ptp(values) / 1e5)


def test_any_table_stays_under_five_megabytes(invented):
    names = [f"{'列' * 150} {index}" for index in range(400)]
    run = invented(
        400, names[:40], group_names=names, rows=52_000, borders=("separated", "undecided")
    )
    run.arrays["ids"] += "<" * 300
    page = render_run(run)
    assert len(page.encode()) < 5e6
    assert 1_000 < len(rows_of(page)["ids"]) < 50_000
    lines = summary(run.record).splitlines()
    assert len(lines) < 70
    assert max(columns(line) for line in lines if line.startswith("  ")) <= 100


@pytest.mark.parametrize(
    "names",
    [
        [f"a very long name of the measurement {side} after washing twice" for side in "AB"],
        [f"{'测量' * 20}{number}{'结果' * 20}" for number in range(12)],
        ["x" * 60, "x" * 61, "x" * 60 + "\n"],
    ],
)
def test_different_names_never_read_the_same(names):
    short = labels(names, 20)
    assert len(set(short)) == len(names)
    assert max(map(columns, short)) <= 24


def test_features_come_before_classes_whose_shares_are_of_the_whole_group(invented):
    record = invented().record
    first, second = record.groups[:2]
    counts = [[first.size - 23, 0], [2, 1], [0, 0], [0, 0]]
    record = replace(record, cross_table=CrossTable(["member", "field"], counts))
    said = [[phrase.words for phrase in describe(record, group)] for group in (first, second)]
    assert said == [["high fe_h", "high mg_fe", "80% member"], ["high fe_h", "high mg_fe"]]
    components = replace(record, config=replace(record.config, scaling="none"))
    assert describe(components, first)[0].words == "80% member"


def test_a_cut_cross_table_keeps_the_classes_of_its_groups(invented):
    [nodes, _] = levels_of(invented(100).record)
    counts = np.eye(101, 100, dtype=int)[:, ::-1] * np.arange(200, 100, -1)
    cross = crossed([f"c{n}" for n in range(100)], counts.tolist(), nodes)
    assert [np.flatnonzero(line).tolist() for _, line, _ in cross["rows"]] == [
        [n] for n in range(30)
    ]


def test_numbers_keep_what_matters():
    assert [number(x) for x in (None, 12345, 0.5, -0.0, 2e-7)] == [
        *("n/a", "12,345", "0.500", "0.000", "2e-07")
    ]
    assert [number(x) for x in (145.579, 12.345, 1.2345)] == ["146", "12.3", "1.23"]
    assert [p_value(p) for p in (0.05, 0.0504, 0.123, 3e-50)] == ["0.05", "0.0504", "0.12", "3e-50"]
    assert measured(2459000.25, 2459000.75) == "2459000.25"
    assert measured(1234.56, 0) == "1235"
    assert measured(-0.41723, -0.08) == "-0.417"


@pytest.mark.parametrize("clusterer", [None, DBSCAN(eps=1e-6), DBSCAN(eps=100)], ids=repr)
def test_every_key_of_a_real_run_is_catalogued_and_shown(clusterer, words):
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
