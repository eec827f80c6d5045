from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import multivariate_t

import starfold
from bench.studies.populations import coil
from starfold.borders import levels, peaks
from starfold.borders.assignment import with_rims, without_valleys
from starfold.borders.binomial import BorderTest
from starfold.borders.membership import memberships
from starfold.borders.peaks import find_peaks
from starfold.run import pipeline
from starfold.tables.populations import trajectory


def found_in(X, seed=0):
    return find_peaks(np.random.default_rng(seed).permutation(X).astype(np.float32), 0.05)


def clump_in_field(rng, rows=90):
    return np.r_[rng.standard_t(4, (3000, 3)), rng.normal(0.6, 0.05, (rows, 3))]


def cusp(rng, rows=4000):
    ways = rng.normal(size=(rows, 3))
    return ways / np.linalg.norm(ways, axis=1, keepdims=True) * rng.exponential(size=(rows, 1))


@pytest.mark.parametrize("seed", range(4))
def test_a_clump_in_a_field_is_a_peak(seed):
    found = found_in(clump_in_field(np.random.default_rng(seed)))
    assert [test.kind for test in found.tests] == ["peak"] and found.tests[0].p_value < 1e-6
    assert 80 <= np.count_nonzero(found.labels) <= 105


def test_a_run_makes_a_distinct_group_of_it_and_gives_memberships(tmp_path):
    X = clump_in_field(np.random.default_rng(0))
    found = starfold.recover(X, starfold.Config(calibrate=False, n_trials=4, n_refits=2))
    group = found.labels[-1]
    assert found.verdict == "groups_supported" and found.groups["status"][group] == "distinct"
    own = found.borders.query("level == @found.level and (a == @group or b == @group)")
    assert "peak" in set(own["kind"])
    membership = found.rows["membership"]
    assert membership[3000:].mean() > 0.9 and membership[:3000].mean() < 0.01
    found.save(tmp_path / "run")
    assert "its evidence is its p" in (tmp_path / "run/report.html").read_text("utf-8")
    assert (tmp_path / "run/labels.csv").read_text().partition("\n")[0].endswith(",membership")


def test_memberships_are_those_of_the_true_mixture():
    rng = np.random.default_rng(0)
    peak = multivariate_t([0.1, 0], [[0.3, 0.1], [0.1, 0.2]], df=8, seed=rng)
    X = np.r_[peak.rvs(3000), rng.uniform(-5, 5, (5000, 2))]
    true = 3000 * peak.pdf(X) / (3000 * peak.pdf(X) + 50)
    assert np.abs(memberships(X, 50 * np.pi) - true).max() < 0.05


def test_a_cusp_would_be_a_peak_but_for_the_fall_around_it(monkeypatch):
    X, real = cusp(np.random.default_rng(0)), peaks._candidate
    assert not found_in(X).tests
    monkeypatch.setattr(
        peaks, "_candidate", lambda *given: (c := real(*given)) and c._replace(fall=1)
    )
    assert found_in(X).tests


def test_a_thin_curve_would_be_peaks_but_for_the_densest_balls_around_them(monkeypatch):
    X, counts = coil(np.random.default_rng(0), 3000), peaks.Candidate.counts
    assert not found_in(X).tests
    monkeypatch.setattr(peaks.Candidate, "counts", lambda *given: counts(*given)[1:])
    assert found_in(X).tests


def test_a_core_of_half_the_rows_is_the_population_itself():
    rng = np.random.default_rng(0)
    field = rng.uniform(-1, 1, (3000, 2))
    assert found_in(np.r_[field, rng.normal(0, 0.02, (1000, 2))]).tests
    assert not found_in(np.r_[field, rng.normal(0, 0.02, (2000, 2))]).tests


def test_a_peak_does_not_join_two_groups_that_have_a_valley_between_them():
    rng, truth = np.random.default_rng(0), np.repeat([0, 1, 2], [3000, 400, 400])
    X = rng.normal(size=(3800, 2)) * np.where(truth, 0.02, 1)[:, None]
    X[truth == 2, 0] += 0.12
    sample = SimpleNamespace(points=X.astype(np.float32))
    whole = peaks.Peaks((truth > 0) * 1, (truth > 0) * 1.0, [None])
    assert not without_valleys(sample, truth, whole).labels.any()
    slices = np.where(truth > 0, 1 + (X[:, 1] > 0), 0)
    assert np.array_equal(without_valleys(sample, slices, whole).labels, whole.labels)


def test_a_peak_takes_the_rim_of_a_group_that_it_all_but_fills():
    labels, found = np.repeat([0, 1, 2], 100), np.zeros(300, int)
    found[:90], found[100:180] = 1, 2
    filled = with_rims(labels, peaks.Peaks(found, None, [])).labels
    assert filled.tolist() == [1] * 100 + [2] * 80 + [0] * 120


def test_references_are_moved_as_the_centres_are_or_a_long_path_would_have_peaks():
    assert not found_in(trajectory(np.random.default_rng(0), 30_000)).tests


def test_a_cusp_that_steepens_would_be_a_peak_but_for_the_least_contrast(monkeypatch):
    X = cusp(np.random.default_rng(0), 16_000)
    assert not found_in(X).tests
    monkeypatch.setattr(peaks, "PARAMETERS", replace(peaks.PARAMETERS, peak_contrast=1))
    assert found_in(X).tests


def test_a_peak_of_a_wide_table_changes_only_the_finer_level(monkeypatch):
    X = np.random.default_rng(0).normal(size=(600, 8))
    found = peaks.Peaks((X[:, 0] > 1.5) * 1, (X[:, 0] > 1.5) * 1.0, [BorderTest(1e-9, "peak")])
    config = starfold.Config(calibrate=False, n_trials=3, n_refits=2)
    plain = starfold.recover(X, config)
    monkeypatch.setattr(pipeline, "find_peaks", lambda *_: found)
    monkeypatch.setattr(levels, "without_valleys", lambda *given: given[-1])
    assert np.array_equal(starfold.recover(X, config).labels, plain.labels)


def test_a_rare_clump_is_found_in_a_long_table_of_six_columns():
    rng = np.random.default_rng(0)
    X = np.r_[rng.normal(size=(130_000, 6)), rng.normal(1, 0.02, (60, 6))]
    assert 55 <= np.count_nonzero(found_in(X).labels) <= 65
