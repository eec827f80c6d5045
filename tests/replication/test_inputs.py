"""Every kind of input that a run takes, the command, and what is refused."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import starfold
from starfold import InputError
from starfold.record.public import slim

NO_COPIES = starfold.Config(calibrate=False)
KIND = np.arange(600) % 3


def halves(X, config=NO_COPIES):
    again = starfold.replicate(starfold.audit(X[:300], KIND[:300], config), X[300:])
    assert again.groups.status.tolist() == ["replicated"] * 3
    assert again.new_groups.empty and not again.record.shifts_found and not again.record.moved
    return again


def test_a_wide_array():
    rng = np.random.default_rng(0)
    assert (
        len(halves(rng.normal(size=(600, 150)) + 2 * rng.normal(size=(3, 150))[KIND]).shifts) == 450
    )


def test_names_are_matched_in_any_case_and_order(first, blobs):
    second = blobs(1)
    again = starfold.replicate(first, second.rename(columns=str.upper).iloc[:, ::-1])
    assert again.shifts.equals(starfold.replicate(first, second).shifts)


def test_only_a_table_without_names_is_matched_by_position(blobs, tmp_path):
    kind = np.repeat([0, 1, 2], [300, 200, 100])
    result = starfold.audit(blobs(0).iloc[:, ::-1], kind, NO_COPIES)
    second = blobs(1)
    second.iloc[:, ::-1].to_csv(bare := tmp_path / "bare.csv", header=False, index=False)
    for table in (second, bare):
        assert np.array_equal(starfold.replicate(result, table).labels, result.predict(second))


def test_blanks_and_ratings():
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(600, 6)) + 5 * np.tile(np.eye(3), 2)[KIND]).round()
    X[rng.random(X.shape) < 0.05], X[-1, 1:] = np.nan, np.nan
    assert halves(X).labels[-1] == -2


def test_a_sparse_matrix():
    rates = np.where(np.arange(900) // 100 == KIND[:, None], 0.3, 0.01)
    counts = np.random.default_rng(0).poisson(rates)
    result = halves(sparse.csr_array(counts)).result
    counts[-60:] = np.roll(counts[::3][:60], 50, axis=1)
    [words] = starfold.replicate(result, sparse.csr_array(counts[300:])).new_groups.words
    assert words and all(50 <= int(word[1:]) < 150 for word in words)


def test_categories_and_a_shift_in_one():
    rng = np.random.default_rng(0)
    codes = np.where(rng.random((600, 10)) < 0.9, KIND[:, None], rng.integers(3, size=(600, 10)))
    frame = pd.DataFrame(np.array(["red", "green", "blue"])[codes]).add_prefix("q")
    result = halves(frame).result
    assert starfold.replicate(result, frame[:300]).record.rows_fitted == 300
    second = frame[300:].assign(q0=np.where(KIND[300:] == 0, "green", frame.q0[300:]))
    shifts = starfold.replicate(result, second).shifts.query("p <= 0.05")
    assert set(shifts.column) == {"q0 = green", "q0 = red"} and set(shifts.after) == {0, 1}
    second = frame[300:].assign(q0=np.where(KIND[300:] == 0, "pink", frame.q0[300:]))
    assert "q0 = pink" in set(starfold.replicate(result, second).shifts.query("p <= 0.05").column)


def test_distances():
    X = np.random.default_rng(0).normal(size=(600, 3)) + 10 * np.eye(3)[KIND]
    config = starfold.Config(calibrate=False, metric="precomputed")
    result = starfold.audit(cdist(X[:300], X[:300]), KIND[:300], config)
    again = starfold.replicate(result, cdist(X[300:], X[:300]))
    assert again.groups.status.tolist() == ["replicated"] * 3 and again.shifts.empty


def test_new_topics_have_their_words():
    rng, topic = np.random.default_rng(0), np.r_[KIND, [3] * 40]
    vectors = rng.normal(size=(640, 32)) + 2 * rng.normal(size=(4, 32))[topic]
    names = np.array(["loans", "cards", "travel", "weather"])[topic]
    texts = [f"tell me about {name} please {row}" for row, name in enumerate(names)]
    frame = pd.DataFrame({"text": texts, "embedding": list(vectors)})
    again = starfold.replicate(starfold.audit(frame[:300], KIND[:300], NO_COPIES), frame[300:])
    assert again.new_groups.words.tolist() == [["weather"]]


def test_genes_are_compared_with_a_stored_runs_or_within_a_file(cells, workdir):
    first, rng = starfold.audit(cells, "type", NO_COPIES), np.random.default_rng(1)
    first.save("run")
    kind = np.arange(400) % 4
    rates = np.where(np.arange(200) // 10 == kind[:, None], 12, 0.8)
    rates[:, 150], rates[200:, 160] = 6, 6
    second = type(cells)(sparse.csr_matrix(rng.poisson(rates).astype("f4")), var=cells.var)
    second.obs["arm"] = np.repeat(["ctrl", "stim"], 200)
    second.write_h5ad("second.h5ad")
    again = starfold.replicate("run", "second.h5ad")
    assert again.record.moved and again.record.rose[0] == "G150"
    assert again.new_groups.description[0].startswith("G3")
    assert again.shifts.equals(starfold.replicate(first, second).shifts)
    assert starfold.replicate("run", "second.h5ad", by="arm").record.rose == ["G160"]


def test_components_on_other_axes_are_refused(cells):
    cells.obsm["X_pca"] = np.random.default_rng(0).normal(size=(300, 5))
    with pytest.raises(InputError, match="other axes"):
        starfold.replicate(starfold.audit(cells[::2], "type", NO_COPIES), cells[1::2])


def test_a_run_of_the_search_or_of_a_clusterer(result, stars, quick):
    from sklearn.cluster import KMeans

    features = ["fe_h", "mg_fe", "age"]
    stars[features] += np.random.default_rng(1).normal(0, 0.3, (300, 3))
    for run in (result, starfold.validate(stars[features].round(1), KMeans(3), quick)):
        assert starfold.replicate(run, stars).groups.status.tolist() == ["replicated"] * 3
    unnamed = starfold.replicate(result, stars[features].to_numpy())
    assert set(unnamed.shifts.column) == set(features)


@pytest.mark.parametrize("folder", ["format1/run", "format2/run", "format2/audit"])
def test_a_run_of_an_earlier_release_is_refused(folder):
    stored = Path(__file__).parents[1] / "promises" / folder
    with pytest.raises(InputError, match="run its table again"):
        starfold.replicate(stored, stored.parent / "stars.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "kind"}, "two values, but the column has 3"),
        ({"by": "arms"}, "the nearest are 'arm'"),
        ({"by": [0, 1]}, "one value for each new row"),
        ({"by": "arm", "reference": "none"}, "give one of 'a', 'b'"),
        ({"reference": "a"}, "give that too"),
        ({"unit": "arm"}, "the run kept no column 'arm'"),
        ({"by": "arm", "unit": "arm"}, "needs 2 on each"),
        ({"where": "x0 > 99"}, "no new row"),
        ({"columns": ["x0"]}, "the run fixes the features"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(first, blobs, options, message):
    with pytest.raises(InputError, match=message):
        starfold.replicate(first, blobs(1).assign(arm=["a", "b"] * 300), **options)


def test_a_table_or_run_that_cannot_serve_is_refused(first, blobs):
    second = blobs(1)
    coded = second.assign(x2=np.where(second.index < 20, -9999, second.x2))
    for result, table, message in [
        (first, second.drop(columns="x2"), "'x2'"),
        (first, second.assign(x2=np.nan), "no value of 'x2'"),
        (first, coded, "--missing=-9999"),
        (first, "absent.csv", "neither a file"),
        (starfold.Result(slim(first.run)), second, "slim"),
        (second, first, "must be a starfold.Result"),
    ]:
        with pytest.raises(InputError, match=message):
            starfold.replicate(result, table)
    assert starfold.replicate(first, coded, missing="-9999").record.holds


def test_the_command_writes_its_folder_and_checks(first, blobs, cli, contents):
    first.save("run")
    names = [f"=row {row}" for row in range(600)]
    blobs(1).assign(name=names).to_csv("same.csv", index=False)
    blobs(2, (300, 200, 100, 60)).to_parquet("more.parquet")
    ending = cli("replicate", "run", "same.csv", "--check", "--where", "x4 < 2")
    assert ending.code == 0 and ending.out.startswith("All 3 distinct groups are replicated")
    folder = Path("starfold-runs/run-in-same")
    written, labels = contents(folder), pd.read_csv(folder / "labels.csv")
    assert set(written) == {"replication.json", "labels.csv", "shifts.csv", "report.html"}
    assert labels.id[0] == "'=row 0" and labels.group.isna().equals(blobs(1).x4 >= 2)
    assert json.loads(written["replication.json"])["groups"][0]["status"] == "replicated"
    assert len(pd.read_csv(folder / "shifts.csv")) == 18

    assert cli("replicate", "run", "more.parquet").code == 0
    assert cli("replicate", "run", "more.parquet", "--check").code == 3
    before = contents(Path("run"))
    for taken in (folder, "run"):
        ending = cli("replicate", "run", "more.parquet", "--out", taken)
        assert ending.code == 1 and "already holds" in ending.err
    assert contents(folder) == written and contents(Path("run")) == before
