import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import starfold
from starfold import InputError

NO_COPIES = starfold.Config(calibrate=False)


def two_blobs(rows=600, apart=8):
    truth = np.arange(rows) % 2
    return np.random.default_rng(0).normal(size=(rows, 3)) + apart * truth[:, None] / 3**0.5, truth


def test_slices_of_two_blobs_are_joined_at_the_coarser_level_and_kept_as_given():
    X, truth = two_blobs()
    labels = KMeans(5, random_state=0).fit_predict(X)
    found = starfold.audit(X, labels)
    assert found.verdict == "groups_supported"
    assert np.array_equal(found.labels, labels)
    assert np.array_equal(found.levels[found.level], labels)
    assert adjusted_rand_score(found.levels[0], truth) == 1
    assert "distinct" not in set(found.groups["status"])
    assert found.groups["name"].tolist() == list("01234")
    assert found.consensus is None and found.groups["recurrence"].isna().all()
    assert found.metrics["calibration.p"] == 0.05
    assert np.array_equal(found.predict(X, level=0), found.levels[0])
    with pytest.raises(InputError, match="no level 7"):
        found.predict(X, level=7)


def test_one_label_over_two_blobs_is_split_at_the_finer_level():
    X, truth = two_blobs()
    found = starfold.audit(X, ["all"] * len(X), NO_COPIES)
    assert (found.level, len(found.levels)) == (0, 2)
    assert adjusted_rand_score(found.levels[1], truth) == 1
    (border,) = found.borders.itertuples()
    assert border.status == "separated" and border.p < 1e-12
    assert border.separation == pytest.approx(8, rel=0.1)
    assert found.tree["parent"].tolist() == [pd.NA, 0, 0]


def test_halves_of_one_cloud_are_slices():
    X = np.random.default_rng(0).normal(size=(1000, 3))
    found = starfold.audit(X, X[:, 0] > 0)
    assert found.verdict == "not_supported" and "no_structure_supported" in found.flags
    assert found.groups["status"].tolist() == ["slice", "slice"]
    assert not found.levels[0].any()


def test_noise_and_repeats_keep_their_labels():
    X, truth = two_blobs()
    labels = np.r_[truth, 1 - truth[:5]].astype(float)
    labels[10:20], labels[20:30] = -1, np.nan
    found = starfold.audit(np.r_[X, X[:5]], labels, NO_COPIES)
    assert np.array_equal(found.labels, np.nan_to_num(labels, nan=-1))
    assert found.groups["size"].tolist() == [np.sum(labels == group) for group in (0, 1)]


@pytest.mark.parametrize(
    ("labels", "message"),
    [([0, 1], "one for each of the 300 rows"), (range(300), "300 groups"), ("kin", "'kind'")],
)
def test_wrong_labels_are_named(stars, labels, message):
    with pytest.raises(InputError, match=message):
        starfold.audit(stars, labels)


def test_the_command_takes_no_number_of_groups(cli):
    assert cli("audit", "stars.csv", "--labels", "kind", "--groups", "3").code == 2


def test_the_command_takes_a_column_or_a_partition_file(cli, stars, workdir):
    stars[["kind", "source_id"]][::-1].to_csv("kinds.tsv", sep="\t", header=False, index=False)
    for labels, out in [("kind", "a"), ("kinds.tsv", "b")]:
        ending = cli("audit", "stars.csv", "--labels", labels, "--no-calibration", "--out", out)
        assert ending.code == 0, ending.err
        found = starfold.load(out)
        assert f"--labels {labels}" in found.record.provenance.command
        assert found.groups["name"][found.labels].tolist() == stars["kind"].tolist()
        assert set(found.groups["status"]) == {"distinct"}
        assert pd.read_csv(f"{out}/labels.csv")["level_0"].tolist() == stars["kind"].tolist()
    (workdir / "kinds.tsv").write_text("thin\tstranger\n")
    assert "'stranger'" in cli("audit", "stars.csv", "--labels", "kinds.tsv").err


@pytest.mark.parametrize("names", [[1, 8], ["=T cell", 'a "b", c']])
def test_labels_csv_calls_each_group_as_the_page_does(names, cli, workdir):
    X, truth = two_blobs(200)
    labels = np.array(names, object)[truth]
    labels[:5] = "noise"
    found = starfold.audit(X, labels, NO_COPIES)
    found.save("audit")
    written = pd.read_csv("audit/labels.csv", dtype=str)
    expected = ["-1"] * 5 + list(map(str, labels[5:]))
    assert found.groups["name"].tolist() == list(map(str, names))
    assert written["group"].str.removeprefix("'").tolist() == expected
    assert not written["group"].str.startswith("=").any()
    assert written[f"level_{found.level}"].equals(written["group"])
    assert starfold.load("audit").rows["group"][5:].tolist() == labels[5:].tolist()

    pd.DataFrame(X).add_prefix("x").to_csv("table.csv", index=False)
    ending = cli(
        "audit", "table.csv", "--labels", "audit/labels.csv", "--no-calibration", "--out", "again"
    )
    assert ending.code == 0, ending.err
    assert starfold.load("again").rows["group"].equals(found.rows["group"])


def test_a_number_of_groups_is_refused_where_the_groups_are_the_users_own(cli, workdir):
    (X, truth), config = two_blobs(), starfold.Config(n_groups=3)
    for function, groups in ((starfold.audit, truth), (starfold.validate, KMeans(2))):
        with pytest.raises(InputError, match="n_groups does not apply"):
            function(X, groups, config)
    (workdir / "three.toml").write_text("n_groups = 3")
    ending = cli("audit", "stars.csv", "--labels", "kind", "--config", "three.toml", "--out", "a")
    assert (ending.code, "n_groups does not apply" in ending.err) == (1, True)
    assert not (workdir / "a").exists()
