"""`starfold.evaluate`, a run's indices, and their catalogue entries."""

import numpy as np
import pandas as pd
import pytest

from starfold import InputError, evaluate
from starfold.catalogue.indices import METRICS
from starfold.indices import distance, scoring
from starfold.run.indices import run_indices

X = np.array([0, 1, 3, 5, 8, 10, 11, 14.0])
NOISY = np.array([0, 0, 0, -1, -1, 1, 1, 1])
SQUARE = abs(X[:, None] - X)


def test_noise_policies():
    def scored(labels, **options):
        return evaluate(labels, coords=X, **options)

    assert scored(NOISY, noise="cluster") == scored([0, 0, 0, 2, 2, 1, 1, 1])
    assert scored(NOISY, noise="singletons") == scored([0, 0, 0, 2, 3, 1, 1, 1])
    kept = evaluate(NOISY[NOISY >= 0], coords=X[NOISY >= 0])
    assert scored(NOISY, noise="exclude") == kept | {"coverage": 0.75}


def test_rows_that_a_run_left_out_count_nowhere():
    found = evaluate([*NOISY, -2], coords=[*X, np.nan], noise="exclude")
    assert found == evaluate(NOISY, coords=X, noise="exclude")


def test_names_are_matched(tmp_path):
    labels = {"a": 1, "b": 1, "c": 2, "d": 2}
    assert evaluate(labels, truth={"a": "x", "c": "y", "b": "x", "d": "y"})["ari"] == 1
    (tmp_path / "tree").write_text("((a,c),(b,d));")
    assert evaluate(pd.Series(labels), tree=tmp_path / "tree")["silhouette"] == -0.25
    assert evaluate(labels, tree="((d,c),(b,a));")["silhouette"] == 0.5


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (NOISY, {"coords": X}, "noise="),
        ([0, 1], {"truth": [0, -1]}, "truth: the label -1"),
        ([0, 1], {}, "exactly one"),
        ([0, 1], {"truth": [0, 1], "coords": [0, 1]}, "exactly one"),
        ([0, 1], {"coords": [0, 1], "noise": "drop"}, "'drop'"),
        ([0, 1], {"coords": [0, 1], "no_singletons": True}, "needs truth"),
        ([0, 1], {"truth": [0, 1, 1]}, "2 samples, but truth has 3"),
        ([], {"truth": []}, "shape"),
        ([0, None], {"truth": [0, 1]}, "missing"),
        ([0, 1], {"truth": [None, None]}, "no samples are left"),
        (pd.Series([0, 1]), {"truth": pd.Series([0, 1], index=[1, 0])}, "different orders"),
        ([0, 1], {"coords": [0, np.inf]}, "sample '1' is not finite"),
        ([0, 1], {"coords": ["a", "b"]}, "numbers"),
        ([0, 1], {"distances": np.zeros((2, 3))}, "square or condensed"),
        ([0, 1], {"distances": [[0, 1], [2, 0]]}, "symmetric"),
        ([0, 1], {"distances": [[1, 0.5], [0.5, 1]]}, "itself"),
        ([-1, -1], {"coords": [0, 1], "noise": "exclude"}, "every sample is noise"),
    ],
)
def test_bad_arguments(labels, options, message):
    with pytest.raises(InputError, match=message):
        evaluate(labels, **options)


def test_limits(monkeypatch):
    monkeypatch.setattr(distance, "MAX_SAMPLES", 2)
    monkeypatch.setattr(scoring, "MAX_CLUSTERS", 2)
    for target in ({"distances": [1, 1, 1]}, {"tree": "(0,1,2);"}, {"coords": [0, 1, 2]}):
        with pytest.raises(InputError, match="at most 2"):
            evaluate([0, 1, 2], **target)


def test_a_run_scores_assigned_rows_and_known_classes():
    truth = np.array([0, -1, 1, 1, 0, 1, 1, 0])
    found = run_indices(X[:, None].astype(np.float32), NOISY, 0, truth)
    assert set(found) == {metric.key for metric in METRICS}
    assert (found["indices.coverage"], found["indices.distance_rows"]) == (0.75, 6)
    targets = {"external": {"truth": truth}, "distance": {"distances": SQUARE}}
    for family, target in (targets | {"coords": {"coords": X}}).items():
        expected = evaluate(NOISY, noise="exclude", **target)
        del expected["coverage"]
        assert {x: found[f"indices.{family}.{x}"] for x in expected} == pytest.approx(expected)


@pytest.mark.parametrize("label", [-1, 0])
def test_a_run_without_two_groups_has_no_internal_indices(label):
    found = run_indices(X[:, None], np.full(len(X), label), 0)
    defined = {key for key, value in found.items() if value is not None}
    assert defined == {"indices.coverage", "indices.distance_rows"}


def test_a_large_run_is_sampled_by_its_seed(monkeypatch):
    monkeypatch.setattr("starfold.run.indices.DISTANCE_ROWS", 40)
    labels = np.arange(300) % 3
    points = np.random.default_rng(0).normal(size=(300, 2)) + labels[:, None]
    first, again, other = (run_indices(points, labels, seed) for seed in (0, 0, 1))
    assert first == again
    assert first["indices.distance_rows"] == 40
    assert first["indices.distance.tau"] != other["indices.distance.tau"]
    assert first["indices.coords.pbm"] == other["indices.coords.pbm"]


@pytest.mark.parametrize("metric", [m for m in METRICS if m.better], ids=lambda m: m.key)
def test_the_catalogue_knows_which_way_is_better(metric, capsys):
    exec(metric.example.code, {})
    right, *_, unrelated = (float(row.split()[-1]) for row in capsys.readouterr().out.splitlines())
    assert (right > unrelated) == (metric.better == "higher")


@pytest.mark.parametrize(
    "truth",
    [
        ["a", "a", None, "b", "c", float("nan")],
        np.array([1, 1, np.nan, 2, 3, np.nan]),
        pd.Series(["a", "a", None, "b", "c", None], dtype="string"),
        pd.Series(["a", "a", None, "b", "c", None], dtype="category"),
    ],
)
def test_a_sample_of_unknown_class_is_not_scored(truth):
    expected = evaluate([0, 0, 1, 1], truth=[1, 1, 2, 3])
    assert evaluate([0, 0, 0, 1, 1, 1], truth=truth) == pytest.approx(expected)
