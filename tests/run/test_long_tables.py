"""A long table: its core is laid out, the other rows follow, and the stages share their work."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

import starfold
from starfold.base.arrays import ABSENT, NOISE
from starfold.base.threads import spare_threads
from starfold.engine import geometry
from starfold.engine.neighbours import nearest_among, nearest_neighbours
from starfold.points.extend import extended
from starfold.points.sample import Sample
from starfold.report.run_page import render_run

# The core is 8 x 200 rows, so these tables are as long beside it as large ones are by default.
SHORT_CORE = starfold.Config(sample_rows=200, n_trials=5, n_refits=16, calibrate=False)


def planted(rows, groups=4, columns=4):
    rng = np.random.default_rng(0)
    kind = rng.integers(groups, size=rows)
    return rng.normal(size=(rows, columns)) + 9 * np.eye(groups, columns)[kind], kind


@pytest.fixture
def graphs(monkeypatch):
    """The number of rows of each neighbour graph that is built."""
    built = []

    def counted(points, *arguments):
        built.append(len(points))
        return nearest_neighbours(points, *arguments)

    monkeypatch.setattr(geometry, "nearest_neighbours", counted)
    return built


def test_the_other_rows_take_the_vote_of_their_nearest():
    rng = np.random.default_rng(0)
    sample = Sample(rng.normal(size=(700, 3)), np.arange(700), SHORT_CORE, 0)
    labels = rng.integers(ABSENT, 3, 300).astype(np.int32)
    nearest = NearestNeighbors(n_neighbors=9).fit(sample.points[:300])
    votes = labels[nearest.kneighbors(sample.points[300:])[1]]
    expected = [
        Counter(row[row != ABSENT].tolist() or [NOISE]).most_common()[0][0] for row in votes
    ]
    assert extended(sample, labels).tolist() == [*labels, *expected]


@pytest.mark.parametrize("shape", [(9000, 3), (20_001, 11)])
def test_threads_change_no_neighbour(shape):
    points = planted(shape[0], 3, shape[1])[0].astype(np.float32)
    with spare_threads(3):
        shared = nearest_neighbours(points, 4)
    np.testing.assert_equal(shared, nearest_neighbours(points, 4))


def test_voters_in_a_long_wide_core_are_nearly_all_the_true_nearest():
    points = planted(20_500, 12, 14)[0].astype(np.float32)
    core, rest = points[:20_100], points[20_100:]
    expected = NearestNeighbors(n_neighbors=9).fit(core).kneighbors(rest)[1]
    assert (nearest_among(core, rest, 9)[:, :, None] == expected[:, None]).any(axis=2).mean() > 0.93


@pytest.mark.parametrize(("choice", "fitted"), [("typical", 200), ("gap", 1600)])
def test_every_row_is_labelled_and_graded_and_each_graph_is_built_once(graphs, choice, fitted):
    (values, kind), config = planted(6000), replace(SHORT_CORE, choice=choice)
    result = starfold.recover(values, config, n_jobs=2)
    assert adjusted_rand_score(kind, result.labels) > 0.99
    assert np.nanmean(result.run.arrays["own_support"]) > 0.99
    assert ((result.run.arrays["refit_labels"] != ABSENT).sum(axis=1) == 4800).all()
    assert result.run.arrays["strength"][result.labels >= 0].min() > 0
    assert sorted(rows for rows in graphs if rows > 200) == [fitted] * (fitted > 200) + [6000]
    assert result.metrics["search.fitted_rows"] == fitted
    assert f"{fitted:,} random rows" in render_run(result.run)
    np.testing.assert_equal(
        starfold.recover(values, config, n_jobs=1).run.arrays, result.run.arrays
    )


def test_refits_share_their_draws_of_blanks_but_not_of_errors(graphs):
    values, kind = planted(2500)
    values[::10, 0] = np.nan
    config = replace(SHORT_CORE, choice="gap")  # whose fits have a number of rows of their own
    result = starfold.recover(values, config)
    assert graphs.count(1600) == 1 + 8
    assert len(np.unique(result.run.arrays["refit_labels"] == ABSENT, axis=0)) == 16
    doubtful = np.isnan(values[:, 0]) & (kind == 0)
    assert np.nanmean(result.run.arrays["own_support"][~doubtful]) > 0.98
    graphs.clear()
    starfold.recover(values, config, X_err=0.1)
    assert sum(1000 < rows < 1600 for rows in graphs) == 16


@pytest.mark.parametrize(
    ("groups", "least", "most"),
    [(2, 2000, 2000), (5, 1000, 1000), (60, 1000, 1000), (100, 1200, 1500)],
)
def test_the_calibration_takes_the_rows_that_the_groups_need(groups, least, most):
    values, kind = planted(3100, groups, 100)
    config = replace(starfold.Config(), n_null_max=1, alpha=0.5, null_families=["unimodal_copula"])
    result = starfold.audit(values + 20 * np.eye(groups, 100)[kind], kind, config)
    assert least <= result.metrics["calibration.rows"] <= most
    assert result.metrics["calibration.sampled"]
    assert result.record.calibration[0].exceedances == 0


def is_a_distinct_group(result, rows):
    return any(
        each.status == "distinct" and np.array_equal(result.levels[each.level] == each.group, rows)
        for each in result.record.tree
    )


@pytest.mark.parametrize("place", [(9, -7, 0, 0), (4.5, 4.5, 9, 9), (-30, -30, 0, 0)])
@pytest.mark.parametrize("groups", [1, 4])
def test_a_tight_group_too_rare_for_the_fits_is_distinct_at_some_level(groups, place):
    values = planted(12_000, groups)[0]
    values[:40] = np.random.default_rng(1).normal(place, 0.15, (40, 4))
    result = starfold.recover(values, replace(SHORT_CORE, n_refits=2))
    assert is_a_distinct_group(result, np.arange(len(values)) < 40)


def test_an_island_that_was_called_noise_is_found():
    values, kind = planted(2000)
    values[:40], kind[:40] = np.random.default_rng(1).normal(-8, 0.2, (40, 4)), NOISE
    result = starfold.audit(values, kind, SHORT_CORE)
    assert result.labels.tolist() == kind.tolist()
    assert is_a_distinct_group(result, kind == NOISE)
