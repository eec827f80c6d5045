"""Which new rows are inside the fitted table's world."""

import numpy as np
import pytest

import starfold
from starfold.points.predict import Model

NO_COPIES = starfold.Config(calibrate=False)


def blobs(rng, rows, columns, spreads=(1, 1, 1, 1), shares=None):
    kind = rng.choice(len(spreads), rows, p=shares)
    centres = np.random.default_rng(0).normal(size=(len(spreads), columns)) * 20 / columns**0.5
    return centres[kind] + rng.normal(size=(rows, columns)) * np.c_[np.take(spreads, kind)], kind


@pytest.mark.parametrize(("rows", "columns"), [(1500, 3), (1000, 40), (1000, 200), (300, 600)])
def test_about_one_fresh_row_in_a_hundred_is_noise(rows, columns):
    rng = np.random.default_rng(1)
    result = starfold.audit(*blobs(rng, rows, columns), NO_COPIES)
    assert 0.001 < np.mean(result.predict(blobs(rng, 3000, columns)[0]) == -1) < 0.025


@pytest.mark.parametrize("columns", [40, 300])
def test_random_rows_are_noise_in_many_dimensions(columns):
    rng = np.random.default_rng(2)
    X, kind = blobs(rng, 600, columns)
    random = rng.normal(X.mean(axis=0), X.std(axis=0), (300, columns))
    assert np.mean(starfold.audit(X, kind, NO_COPIES).predict(random) == -1) > 0.9


def test_a_small_diffuse_group_keeps_its_rows_and_a_tight_one_its_border():
    rng, spreads = np.random.default_rng(3), (0.2, 2)
    X, kind = blobs(rng, 2000, 20, spreads, (0.99, 0.01))
    result = starfold.audit(X, kind, starfold.Config(calibrate=False, scaling="none"))
    assert np.mean(result.predict(blobs(rng, 300, 20, spreads, (0, 1))[0]) == 1) > 0.75
    X, kind = blobs(rng, 600, 20, spreads)
    result = starfold.audit(X, kind, starfold.Config(calibrate=False, scaling="none"))
    assert set(result.predict(blobs(rng, 50, 20, (1, 1), (1, 0))[0])) == {-1}


def test_a_tight_group_that_no_probe_met_keeps_its_reach():
    rng = np.random.default_rng(0)
    points, labels = rng.normal(size=(8000, 20)).astype("f4"), np.zeros(8000, int)
    tight = np.arange(1, 160, 4)  # every fourth row is a probe
    points[tight], labels[tight] = 9 + points[tight] / 100, 1
    queries = (9 + rng.normal(size=(40, 20)) * np.c_[[0.01, 0.3] * 20]).astype("f4")
    assert Model(points, labels).vote(queries, np.zeros(40)).labels.tolist() == [1, -1] * 20


def test_a_long_wide_table_gives_nearly_the_exact_vote_alone_or_in_a_batch(monkeypatch):
    X = np.random.default_rng(0).normal(size=(10_900, 12)).astype("f4") / np.arange(1, 13, 1, "f4")
    points, labels, queries = X[400:], (X[400:, 1] > 0).astype(int), X[:400]
    model = Model(points, labels)
    batch = model.vote(queries, np.zeros(400)).labels
    assert [model.vote(row[None], np.zeros(1)).labels[0] for row in queries[:60]] == [*batch[:60]]
    with_fitted = model.vote(np.r_[queries, points], np.zeros(10_900)).labels
    assert np.array_equal(with_fitted[:400], batch)
    monkeypatch.setattr("starfold.engine.neighbours.EXACT_ROWS", 20_000)
    assert np.mean(Model(points, labels).vote(queries, np.zeros(400)).labels == batch) > 0.99
