from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import starfold
from starfold import InputError
from starfold.catalogue.metrics import METRICS

FEATURES = ["fe_h", "mg_fe", "age"]


def test_blobs_are_recovered_largest_first(result):
    assert result.labels.tolist() == [0] * 140 + [1] * 100 + [2] * 60
    assert result.verdict == "groups_supported"
    assert "null_not_run" in result.flags
    assert result.metrics["truth.recovery"] == 1
    assert (result.metrics["table.rows"], result.metrics["table.columns"]) == (300, 3)
    assert [group.properties[0].column for group in result.record.groups] == FEATURES


def test_every_metric_is_a_catalogued_plain_number(result):
    assert result.metrics.keys() <= METRICS.keys()
    assert {type(value) for value in result.metrics.values()} <= {int, float, type(None)}


def test_an_array_gives_the_labels_of_its_frame(stars, quick, result):
    from_array = starfold.recover(stars[FEATURES].to_numpy(), config=quick, n_jobs=1)
    np.testing.assert_array_equal(from_array.refit_labels, result.refit_labels)
    np.testing.assert_array_equal(from_array.labels, result.labels)


def test_known_classes_may_be_partly_missing(stars, quick):
    truth = np.random.default_rng(0).choice(["2", "10", None], len(stars))
    truth[:140] = "2"
    found = starfold.recover(stars, quick, truth=truth)
    known = pd.notna(truth)
    expected = adjusted_rand_score(truth[known], found.labels[known])
    assert found.metrics["truth.recovery"] == pytest.approx(expected)
    assert found.cross_table.columns.tolist() == ["2", "10"]
    assert found.cross_table.loc[0].tolist() == [140, 0]
    assert found.cross_table.to_numpy().sum() == known.sum()


def test_groups_that_follow_a_covariate_are_flagged(stars, quick):
    seeing = np.random.default_rng(0).normal(size=len(stars))
    by_name = starfold.recover(stars.assign(seeing=seeing), quick, against=["kind", "seeing"])
    beside = starfold.recover(stars, quick, against={"kind": stars["kind"], "seeing": seeing})
    assert by_name.record.covariates == beside.record.covariates
    assert [round(each.strength, 1) for each in by_name.record.covariates] == [1, 0]
    assert "groups_follow_covariate" in by_name.flags
    assert "groups_follow_covariate" not in starfold.recover(stars, quick, against=[*seeing]).flags


def recurrence(X, quick, **errors):
    found = starfold.recover(X, replace(quick, n_refits=8), **errors)
    assert found.metrics["refits.perturbed"] == bool(errors)
    return found.groups["recurrence"].tolist()


def test_errors_as_large_as_the_distance_between_blobs_lower_their_recurrence(stars, quick):
    X = stars[FEATURES].to_numpy()[:240]
    assert min(recurrence(X, quick)) > 0.95
    assert min(recurrence(X, quick, X_err=0.01)) > 0.95
    assert max(recurrence(X, quick, X_err=np.full(X.shape, 17.0))) < 0.7


def test_a_sampler_sees_the_users_own_rows(stars, quick):
    stars.loc[5, "age"] = np.nan
    stars = pd.concat([stars, stars[:3]]).sample(frac=1, random_state=0)

    def scatter_the_halo(frame, rng):
        sigma = np.where(frame[["kind"]] == "halo", 30, 0.01)
        frame[FEATURES] += rng.normal(0, sigma, (len(frame), 3))
        return frame

    before = stars.copy()
    found = starfold.validate(stars, DBSCAN(3), quick, sampler=scatter_the_halo)
    thin, thick, halo = found.groups["recurrence"]
    assert min(thin, thick) > 0.95 and halo < 0.1
    pd.testing.assert_frame_equal(stars, before)


def test_four_means_on_one_cloud_is_not_supported():
    cloud = np.random.default_rng(0).normal(size=(400, 4))
    assert starfold.validate(cloud, KMeans(4)).verdict == "not_supported"


def test_four_means_on_four_blobs_is_supported(tmp_path):
    classes = np.arange(400) % 4
    blobs = np.random.default_rng(0).normal(size=(400, 4)) + 10 * np.eye(4)[classes]
    found = starfold.validate(blobs, make_pipeline(StandardScaler(), KMeans(4)), truth=classes)
    assert found.verdict == "groups_supported"
    assert found.metrics["truth.recovery"] == 1
    assert found.trials.empty
    found.save(tmp_path)
    assert "KMeans(n_clusters=4)" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(("clusterer", "count"), [(DBSCAN(1e-9), 0), (KMeans(1), 1)])
def test_no_group_and_one_group_are_results(stars, quick, tmp_path, clusterer, count):
    found = starfold.validate(stars, clusterer, quick, truth="kind", against="kind")
    found.save(tmp_path)
    assert len(starfold.load(tmp_path).groups) == found.metrics["groups.count"] == count
    assert found.metrics["truth.recovery"] == 0
    assert set(found.predict(stars)) == {count - 1}


def test_a_drawn_seed_is_recorded_and_the_command_repeats_the_run(stars, quick):
    first = starfold.recover(stars, quick, random_state=None, exclude=["age"], truth="kind")
    again = eval(first.record.provenance.command, {"starfold": starfold, "X": stars})
    assert again.record.fingerprint == first.record.fingerprint
    assert again.metrics == first.metrics


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"colums": ["age"]}, "nearest are 'columns'"),
        ({"n_trials": 3}, "set it in Config"),
        ({"config": {"n_trials": 3}}, "starfold.Config"),
        ({"random_state": 0.5}, "whole number"),
        ({"n_jobs": 0}, "jobs"),
        ({"X_err": np.ones((7, 3))}, "shape"),
        ({"X_err": 1, "sampler": lambda X, rng: X}, "both"),
        ({"sampler": lambda X, rng: X[1:]}, "300 rows"),
        ({"truth": [1, 2]}, "one class for each"),
        ({"against": {"batch": [1, 2]}}, "one for each of the 300 rows"),
    ],
)
def test_bad_arguments_are_named(stars, quick, arguments, cause):
    with pytest.raises(InputError, match=cause):
        starfold.recover(stars, **{"config": quick} | arguments)


@pytest.mark.parametrize("clusterer", [KMeans, np.zeros(300), StandardScaler()])
def test_validate_needs_a_clusterer(stars, clusterer):
    with pytest.raises(InputError, match="fit_predict"):
        starfold.validate(stars, clusterer)
