"""Which new rows are inside the fitted table's world."""

import numpy as np
import pytest

import starfold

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
