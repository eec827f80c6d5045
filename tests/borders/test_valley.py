import doctest

import numpy as np
import pytest
from scipy.stats import binomtest, norm
from sklearn.datasets import make_circles, make_moons
from sklearn.linear_model import Ridge

from bench.studies.populations import coil
from starfold.borders import bends, peaks, valley, windows
from starfold.borders.binomial import binomial_p, binomial_z
from starfold.borders.valley import valley_test
from starfold.engine.projections import lda, whitened


def border(points, second):
    return valley_test(np.asarray(points, np.float32), second.astype(np.int8))


@pytest.mark.parametrize("module", [valley, peaks])
def test_the_examples_hold(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_whitening_is_by_the_cholesky_factor():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(5, 30))
    scatter = columns @ columns.T
    expected = np.linalg.solve(np.linalg.cholesky(scatter), columns)
    assert whitened(scatter, columns) == pytest.approx(expected)


def test_each_training_row_is_placed_by_a_ridge_regression_without_it():
    rng = np.random.default_rng(0)
    second = np.arange(30) % 2 == 1
    X = rng.normal(size=(40, 5)) + np.resize(second, 40)[:, None]
    X -= X[:30].mean(axis=0)
    own, y = X[:30], second - 0.5
    within = sum(np.square(own[g] - own[g].mean(axis=0)).sum() for g in (second, ~second))
    model = Ridge(within / 15, fit_intercept=False)
    expected = model.fit(own, y).predict(X)
    for at in range(30):
        expected[at] = model.fit(np.delete(own, at, 0), np.delete(y, at)).predict(X)[at]
    low, high = expected[:30][~second].mean(), expected[:30][second].mean()
    found = lda(X.T.copy(), np.arange(30), second)
    assert found == pytest.approx((expected - low) / (high - low), abs=1e-4)


@pytest.mark.parametrize(("sparse", "dense", "ratio"), [(0, 15, 0.9), (30, 60, 1), (500, 200, 3.6)])
def test_the_tail_is_binomial(sparse, dense, ratio):
    exact = binomtest(sparse, sparse + dense, ratio / (1 + ratio), alternative="less").pvalue
    assert binomial_p(sparse, dense, ratio) == pytest.approx(exact, rel=0.005)
    assert binomial_z(sparse, dense, ratio) == pytest.approx(norm.isf(exact), rel=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_the_scan_finds_the_best_windows_of_its_widths(seed):
    cells = np.random.default_rng(seed).poisson(3, 96).astype(float)
    score, (left, middle, right, width, wide) = windows._scan(cells, (1.0, 0.5))

    def z(left, middle, right):
        between = cells[middle : middle + wide].sum()
        sides = ((left, 1), (right, 0.5))
        return min(
            binomial_z(between, cells[a : a + width].sum(), d * wide / width) for a, d in sides
        )

    assert left + width <= middle <= right - wide and score == pytest.approx(z(left, middle, right))
    for other in range(middle - width + 1):
        assert z(other, middle, right) <= score + 1e-9
    for other in range(middle + wide, 97 - width):
        assert z(left, middle, other) <= score + 1e-9


def test_p_is_valid_on_a_flat_population():
    rng = np.random.default_rng(0)
    tables = rng.random((150, 300, 2))
    p_values = np.array([border(X, X[:, 0] > 0.5).p_value for X in tables])
    assert all((p_values <= level).mean() <= level for level in (0.05, 0.2, 0.5))
    assert p_values.min() < 1


@pytest.mark.parametrize("seed", range(5))
def test_a_valley_is_separated_and_a_cut_is_continuous_from_either_side(seed):
    rng = np.random.default_rng(seed)
    X, second = rng.normal(size=(1000, 4)), rng.random(1000) < 0.5
    for side in (second, ~second):
        assert border(X + 2.5 * second[:, None], side).p_value < 1e-9
    for side in (X[:, 0] > 0, X[:, 0] <= 0):
        assert border(X, side).continuous


def test_a_valley_of_half_the_density_is_seldom_continuous():
    rng, second = np.random.default_rng(0), np.arange(400) % 2 == 1
    tables = rng.normal(size=(60, 400, 2)) + np.outer(second, [3.35, 0])
    assert np.mean([border(X, second).continuous for X in tables]) <= 0.05


def test_a_narrow_gap_is_found_where_normal_curves_would_miss_it():
    X = np.random.default_rng(0).random((3000, 2))
    second = X[:, 0] > 0.7
    assert border(X + np.outer(second, [0.03, 0]), second).p_value < 1e-3


def test_random_labels_in_many_columns_show_no_valley():
    rng = np.random.default_rng(0)
    assert border(rng.normal(size=(80, 64)), rng.random(80) < 0.5).p_value > 0.05


def test_interlocked_shapes_are_separated():
    assert border(*make_moons(600, noise=0.05, random_state=0)).p_value < 1e-6
    assert border(*make_circles(600, noise=0.04, factor=0.5, random_state=0)).p_value < 1e-6


def ring_in_noise(rng):
    turn = rng.uniform(0, 2 * np.pi, 2000)
    return np.c_[9 * np.sin(turn), 9 * np.cos(turn), np.zeros((2000, 58))], np.sin(turn) > 0


def wide_letter_s(rng):
    turn = rng.uniform(-1.5 * np.pi, 1.5 * np.pi, 1500)
    X = np.c_[2 * np.sin(turn), np.sign(turn) * (1 - np.cos(turn)), rng.uniform(0, 5, 1500)]
    return 30 * X, turn > 0


def letter_h(rng):
    along, stroke = rng.uniform(-10, 10, 1500), rng.integers(-1, 2, 1500)
    X = np.where(stroke[:, None], np.c_[10 * stroke, along], np.c_[along, 0 * along])
    return X, X[:, 0] > 0


def horseshoe(rng, radius=2.5, turns=0.65):
    turn = rng.uniform(-turns * np.pi, turns * np.pi, 4000)
    return radius * np.c_[np.sin(turn), np.cos(turn), np.zeros((4000, 4))], turn > 0


@pytest.mark.parametrize(("radius", "turns"), [(2.5, 0.65), (3.3, 0.8), (3.3, 1), (2.9, 1)])
def test_a_thick_horseshoe_has_no_valley(radius, turns):
    rng = np.random.default_rng(0)
    tables = rng.normal(size=(8, 4000, 6)) + horseshoe(rng, radius, turns)[0]
    assert min(border(X, X[:, 0] > 0).p_value for X in tables) > 0.05


def test_fitted_windows_show_the_valley_of_a_few_rows():
    second = np.arange(80) % 2 == 1
    tables = np.random.default_rng(0).normal(size=(40, 80, 5)) + np.outer(second, [5, 0, 0, 0, 0])
    assert np.mean([border(X, second).p_value <= 0.05 for X in tables]) > 0.7


@pytest.mark.parametrize("shape", [ring_in_noise, letter_h, wide_letter_s])
def test_a_bend_or_a_neck_fakes_a_valley_but_for_the_guard(shape, monkeypatch):
    rng = np.random.default_rng(0)
    X, second = shape(rng)
    X = X + rng.normal(size=X.shape)
    assert border(X, second).p_value > 0.05
    monkeypatch.setattr(bends, "required_depths", lambda *_: (1, 1))
    assert border(X, second).p_value < 1e-6


def test_the_turns_of_a_coil_fake_a_valley_but_for_their_bridge(monkeypatch):
    X = coil(np.random.default_rng(3), 2000)
    second = X[:, 2] > np.median(X[:, 2])
    assert border(X, second).p_value > 0.05
    monkeypatch.setattr(bends, "density_ratio", lambda *_: 0)
    assert border(X, second).p_value < 1e-3


def test_a_winding_gap_is_not_continuous_though_no_line_shows_it(monkeypatch):
    X = np.random.default_rng(0).random((3000, 2))
    beyond = X[:, 0] - 0.5 - 0.3 * np.sin(2 * np.pi * X[:, 1])
    X, second = X[abs(beyond) > 0.05], beyond[abs(beyond) > 0.05] > 0
    assert not border(X, second).continuous
    monkeypatch.setattr(bends, "density_ratio", lambda *_: 1)
    assert border(X, second).continuous
