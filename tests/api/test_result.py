import numpy as np
import pandas as pd
import pytest

import starfold
from starfold import InputError
from starfold.record.public import slim
from starfold.record.store import labels_file


@pytest.fixture(scope="module")
def loaded(result, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "new" / "run"
    result.save(folder)
    return starfold.load(folder)


def test_a_loaded_result_is_the_saved_one(result, loaded):
    assert loaded.record == result.record
    np.testing.assert_equal(loaded.run.arrays, result.run.arrays)
    np.testing.assert_equal(vars(loaded.consensus), vars(result.consensus))
    for name in ("rows", "groups", "properties", "trials", "cross_table"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
    assert labels_file(loaded.run) == labels_file(result.run)
    assert loaded._repr_html_() == result._repr_html_()


def test_frames_describe_rows_groups_and_trials(result, stars):
    assert result.rows["id"].tolist() == stars["source_id"].astype(str).tolist()
    assert result.groups["size"].tolist() == [140, 100, 60]
    assert result.trials.index.tolist() == [0, 1, 2]
    medians = result.properties.pivot(index="group", columns="column", values="median")
    expected = stars[medians.columns].groupby(result.labels).median()
    np.testing.assert_allclose(medians, expected)
    for label, ids in result.groups["typical_ids"].items():
        assert result.rows.set_index("id").loc[ids, "group"].tolist() == [label] * 5


def test_consensus_agrees_with_co_association(result):
    means = starfold.co_association(result.refit_labels, result.labels)
    consensus = result.consensus
    assert consensus.contrast == pytest.approx(means.contrast)
    assert (consensus.n_rows, consensus.subsampled, len(consensus.labels)) == (300, False, 300)
    assert consensus.bytes_used == 16 * 300**2


def test_a_notebook_shows_the_summary_with_users_text_as_text(stars, quick):
    found = starfold.recover(stars.rename(columns={"age": "<script>"}), quick)
    assert "groups_supported" in repr(found)
    assert "&lt;script&gt;" in found._repr_html_()
    assert "<script" not in found._repr_html_()


def test_predict_labels_new_rows_alone_as_in_a_batch(loaded):
    rng = np.random.default_rng(1)
    classes = np.arange(60) % 3
    fresh = rng.normal(size=(60, 3)) + 12 * np.eye(3)[classes]
    batch = np.vstack([fresh, rng.uniform(-5, 15, (60, 3))])
    labels = loaded.predict(batch)
    inside = labels[:60] >= 0
    assert inside.sum() >= 57 and labels[:60][inside].tolist() == classes[inside].tolist()
    assert labels.tolist() == [loaded.predict(row[None])[0] for row in batch]


def test_predict_calls_a_far_row_noise_and_leaves_out_a_mostly_blank_one(loaded):
    rows = [
        [40, 0, 0],
        [6, 6, 6],
        [1e30, 0, 0],
        [1e300, 0, 0],
        [np.nan, np.nan, 0],
        [np.inf, np.nan, 0],
    ]
    assert loaded.predict(rows).tolist() == [-1, -1, -1, -1, -2, -2]
    assert loaded.predict(np.empty((0, 3))).tolist() == []


def test_predict_finds_columns_by_name(loaded, stars):
    np.testing.assert_array_equal(loaded.predict(stars[stars.columns[::-1]]), loaded.labels)
    with pytest.raises(InputError, match="'age'"):
        loaded.predict(stars.drop(columns="age"))
    with pytest.raises(InputError, match="2 columns"):
        loaded.predict(np.zeros((1, 2)))


def test_predict_gives_digits_their_fitted_labels(quick):
    from sklearn.datasets import load_digits

    X = load_digits().data
    found = starfold.recover(X, quick)
    assigned = found.labels >= 0
    jittered = X + np.random.default_rng(0).normal(0, 0.05, X.shape) * X.std(axis=0)
    for rows in (X, jittered):
        assert np.mean(found.predict(rows)[assigned] == found.labels[assigned]) >= 0.95


def test_a_slim_record_loads_and_renders_but_cannot_predict(result, tmp_path):
    starfold.Result(slim(result.run)).save(tmp_path)
    found = starfold.load(tmp_path)
    assert found.consensus.contrast == result.consensus.contrast
    assert found.groups["size"].tolist() == [140, 100, 60]
    with pytest.raises(InputError, match="slim"):
        found.predict(np.zeros((1, 3)))
