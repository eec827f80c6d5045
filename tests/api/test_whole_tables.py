"""Awkward tables, taken through a whole run."""

import re
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import starfold

FEATURES = ["fe_h", "mg_fe", "age"]


@pytest.fixture
def overlapping(stars):
    """Groups that touch, so that any change to the fit would show in the labels."""
    stars[FEATURES] += np.random.default_rng(1).normal(0, 3.5, (len(stars), 3))
    return stars.round(5)


def test_row_order_changes_nothing_even_with_repeats(overlapping, quick):
    repeats = overlapping[:40].assign(source_id=range(40), kind="other")
    frame = pd.concat([overlapping, repeats], ignore_index=True)
    first, second = (
        starfold.recover(rows.reset_index(drop=True), quick, truth="kind", against="kind")
        for rows in (frame, frame.sample(frac=1, random_state=0))
    )
    assert first.metrics == second.metrics
    assert first.record.groups == second.record.groups
    pd.testing.assert_frame_equal(
        first.rows.set_index("id"), second.rows.set_index("id"), check_like=True
    )


@pytest.mark.parametrize(("rows", "times"), [(1, 100), (60, 10)])
def test_repeats_share_a_label_and_form_no_group(overlapping, quick, rows, times):
    X = overlapping[FEATURES].to_numpy()
    source = np.r_[np.arange(len(X)), np.repeat(np.arange(rows) * 5, times - 1)]
    plain, repeated = starfold.recover(X, quick), starfold.recover(X[source], quick)
    assert repeated.metrics["table.repeated_rows"] == rows * (times - 1)
    assert repeated.metrics["table.rows"] == len(source)
    assert repeated.groups["size"].is_monotonic_decreasing
    pairs = set(zip(plain.labels[source], repeated.labels, strict=True))
    assert len(pairs) == len(set(plain.labels)) == len(set(repeated.labels))
    np.testing.assert_allclose(repeated.rows["own_support"], plain.rows["own_support"][source])


def test_a_constant_column_changes_nothing(overlapping, quick):
    plain = starfold.recover(overlapping, quick)
    padded = starfold.recover(overlapping.assign(mag=14.62), quick)
    assert padded.metrics == plain.metrics
    pd.testing.assert_frame_equal(padded.rows, plain.rows)


def test_tiny_huge_and_offset_columns_keep_their_groups(stars, quick, result, tmp_path):
    stars[FEATURES] = stars[FEATURES] * [1e-12, 1e17, 1e-3] + [0, 0, 1e9]
    found = starfold.recover(stars, quick)
    found.save(tmp_path)
    np.testing.assert_array_equal(found.labels, result.labels)
    np.testing.assert_array_equal(starfold.load(tmp_path).predict(stars), result.labels)


def test_two_far_blobs_stay_whole_under_defaults(stars):
    stars.loc[1, "age"] = np.nan
    found = starfold.recover(stars[:240], starfold.Config(calibrate=False))
    assert found.groups["size"].tolist() == [140, 100]


def smooth_cloud(rng):
    return rng.normal(size=(300, 4)) @ rng.normal(size=(4, 4))


def near_identical_rows_and_an_outlier(rng):
    return np.vstack([1 + rng.normal(0, 1e-9, (199, 4)), np.full(4, 50)])


@pytest.mark.parametrize("make", [smooth_cloud, near_identical_rows_and_an_outlier])
def test_a_table_without_groups_is_a_result(cli, make):
    np.save("plain.npy", make(np.random.default_rng(0)))
    assert cli("run", "plain.npy", "--out", "run").code == 0
    assert starfold.load("run").verdict == "not_supported"
    assert re.search("No groups (are supported|were found)", Path("run/report.html").read_text())


def test_every_format_gives_the_same_labels(cli, overlapping, monkeypatch):
    monkeypatch.setattr(starfold.Result, "report_for", lambda *_: {})  # most of the time
    frame = overlapping[FEATURES]
    frame.to_csv("t.csv", index=False)
    frame.to_csv("t.tsv.gz", index=False, sep="\t")
    frame.to_parquet("t.parquet")
    frame.to_excel("t.xlsx", index=False)
    np.save("t.npy", frame.to_numpy())
    anndata.AnnData(frame.set_axis(frame.index.astype(str))).write_h5ad("t.h5ad")
    for name, kind in [("t.fits", "fits"), ("t.ecsv", "ascii.ecsv"), ("t.vot", "votable")]:
        Table.from_pandas(frame).write(name, format=kind)

    written = []
    for path in sorted(Path().glob("t.*")):
        assert cli("run", path, "--config", "quick.toml", "--out", f"run-{path}").code == 0
        written.append(Path(f"run-{path}/labels.csv").read_text())
    assert written == written[:1] * 9


def test_digits_reaches_its_recovery():
    found = starfold.recover("digits", starfold.Config(calibrate=False))
    assert found.metrics["truth.recovery"] >= 0.70


def test_apogee_splits_into_its_two_sequences(registry_table):
    registry_table("apogee")
    found = starfold.recover("apogee", starfold.Config(calibrate=False))
    medians = found.properties.query("column == 'mg_fe'")["median"].tolist()
    assert len(medians) == 2
    assert medians[0] < 0.1 and medians[1] > 0.2
    assert found.groups["size"].min() > 1000
