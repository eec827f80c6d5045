"""A wide table is measured in its leading components."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

import starfold
from starfold.base.workers import Dispatcher
from starfold.engine import components
from starfold.engine.components import Components, principal_components
from starfold.report.run_page import render_run


def factors(rows, columns, spreads, seed=0):
    rng = np.random.default_rng(seed)
    axes = np.linalg.qr(rng.normal(size=(columns, len(spreads))))[0].T
    latent = rng.normal(size=(rows, len(spreads))) * spreads
    return (latent @ axes + 0.05 * rng.normal(size=(rows, columns)) + 7).astype(np.float32)


@pytest.mark.parametrize("shape", [(2500, 90), (80, 300)])
def test_distances_match_those_of_scikit_learns_components(shape):
    points = factors(*shape, np.linspace(3, 1, 20))
    ours = Components.fit(points, 20).project(points)
    theirs = PCA(20, svd_solver="full").fit_transform(points.astype(float))
    np.testing.assert_allclose(pdist(ours[:80]), pdist(theirs[:80]), rtol=1e-3)


@pytest.mark.parametrize("columns", [12, 400])
def test_a_layout_starts_from_the_leading_components(columns):
    points = factors(500, columns, [9, 3, 1])
    theirs = PCA(3, svd_solver="full").fit_transform(points)
    assert abs(np.corrcoef(principal_components(points)[:3], theirs.T).diagonal(3)).min() > 0.999


def test_threads_change_no_bit_and_a_batch_moves_no_row():
    points = factors(5001, 70, np.linspace(3, 1, 30))
    alone = Components.fit(points, 24)
    with Dispatcher(3):
        assert np.array_equal(Components.fit(points, 24).axes, alone.axes)
    assert np.array_equal(alone.project(points)[[5, 5000]], alone.project(points[[5, 5000]]))


def test_a_wild_row_does_not_drown_the_rest():
    points = factors(400, 100, np.linspace(3, 1, 10))
    points[3, 0] = 1e15
    assert np.median(Components.fit(points, 12).left_out(points)) < 100 * 0.06**2


def test_the_rows_of_noise_all_spread_alike():
    points = np.random.default_rng(0).standard_normal((6000, 300), np.float32)
    squared = np.square(Components.fit(points, 64).project(points)).sum(axis=1)
    assert squared[:2000].mean() == pytest.approx(squared[-2000:].mean(), rel=0.03)


@pytest.fixture(scope="module")
def wide():
    """Three groups that differ only beyond twelve broader directions."""
    rng = np.random.default_rng(0)
    kind = rng.integers(3, size=700)
    latent = np.c_[rng.normal(size=(700, 12)), 1.9 * np.eye(3)[kind] * 0.8]
    axes = np.linalg.qr(rng.normal(size=(90, 15)))[0].T
    return latent @ axes + 0.05 * rng.normal(size=(700, 90)) + 100, kind


@pytest.fixture(scope="module")
def found(wide):
    config = starfold.Config(n_trials=5, n_refits=2, scaling="none", calibrate=False)
    return starfold.recover(wide[0][:600], config)


def test_the_record_and_the_page_say_so(found):
    assert found.run.arrays["model.points"].shape == (600, 64)
    assert found.metrics["table.components"] == 64
    assert 0.99 < found.metrics["table.variance_kept"] < 1
    assert "64 leading principal components" in render_run(found.run)


def test_groups_outside_the_ten_leading_components_are_separated(wide):
    values, kind = wide
    assert abs(np.corrcoef(PCA(10).fit_transform(values).T, kind)[-1, :-1]).max() < 0.35
    audited = starfold.audit(values, kind, starfold.Config(scaling="none", calibrate=False))
    assert [group.status for group in audited.record.groups] == ["distinct"] * 3


def test_new_rows_are_predicted_alike_in_any_batch_and_after_saving(found, wide, tmp_path):
    values = wide[0]
    assert adjusted_rand_score(found.predict(values[:600]), found.labels) > 0.99
    new = values[600:].copy()
    new[:5, :4] = np.nan
    found.save(tmp_path / "run")
    alone = starfold.load(tmp_path / "run").predict
    assert found.predict(new)[:12].tolist() == [alone(row[None])[0] for row in new[:12]]


def test_a_row_that_is_far_only_outside_the_components_is_noise(found, wide):
    row = wide[0][np.argmax(found.labels >= 0)]
    away = np.linalg.svd(found.run.arrays["model.components.axes"])[2][-1]
    assert (found.predict(np.array([row, row + 30 * away])) >= 0).tolist() == [True, False]


def test_a_users_clusterer_gets_its_own_columns_and_units_from_copies_too(wide, quick):
    seen = []

    class Halves(ClusterMixin, BaseEstimator):
        def fit(self, X, y=None):
            seen.append((X.shape[1], round(X.mean())))
            self.labels_ = (X[:, 0] > np.median(X[:, 0])).astype(int)
            return self

    starfold.validate(wide[0][:150], Halves(), replace(quick, calibrate=True), n_jobs=1)
    assert len(seen) > 100
    assert set(seen) == {(90, 100)}


def test_a_blocks_scatter_is_exact_whatever_the_order_of_its_sums():
    offsets = np.random.default_rng(0).standard_normal((2048, 6), np.float32)
    offsets[:, 0], offsets[:, 1], offsets[0, 2] = 1, 0, 1e6
    offsets[:, 3] *= 1e-25
    lengths = np.linalg.norm(exact := offsets.astype(float), axis=0) + 1e-15
    scales = components._LENGTH / (np.sqrt(np.square(offsets).sum(axis=0)) + np.float32(1e-15))
    whole, steps = np.rint(offsets * scales).astype(np.int64), 1 / scales.astype(float)
    found = components._scatter(offsets)
    assert np.array_equal(found, whole.T @ whole * np.outer(steps, steps))
    assert (abs(found - exact.T @ exact) <= 0.012 * np.outer(lengths, lengths)).all()
