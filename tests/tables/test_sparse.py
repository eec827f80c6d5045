import gzip

import numpy as np
import pandas as pd
import pytest
import scipy.io
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import starfold
from starfold.base.errors import InputError
from starfold.tables.load import load_table, table_from_memory
from starfold.tables.options import TableOptions
from starfold.tables.second import feature_values


def word_counts(rows=300, topics=3, width=3000, words=30):
    """Half of a text's words are from the ten of its topic."""
    rng = np.random.default_rng(0)
    topic = np.arange(rows) % topics
    own = 10 * topic[:, None] + rng.integers(10, size=(rows, words))
    used = np.where(rng.random(own.shape) < 0.5, own, rng.integers(width, size=own.shape))
    entries = np.ones(used.size), (np.arange(rows).repeat(words), used.ravel())
    return sparse.csr_array(entries, shape=(rows, width)), topic


def test_topics_are_found_saved_and_predicted(quick, tmp_path):
    counts, topic = word_counts(360)
    result = starfold.recover(normalize(counts[:300]), quick)
    assert result.record.config.metric == "cosine"
    assert adjusted_rand_score(topic[:300], result.levels[0]) > 0.9
    result.save(tmp_path / "run")
    predicted = starfold.load(tmp_path / "run").predict(counts[300:], level=0)
    assert adjusted_rand_score(topic[300:], predicted) > 0.9
    assert result.predict(sparse.csr_array((1, 3000))).tolist() == [-2]
    with pytest.raises(InputError, match="same vocabulary"):
        result.predict(counts[:, :-1])


def test_groups_are_described_by_the_columns_of_the_matrix(quick, tmp_path):
    counts, topic = word_counts(width=200)
    names, ids = [f"word{at}" for at in range(200)], [f"text{at}" for at in range(300)]
    frame = pd.DataFrame.sparse.from_spmatrix(counts, ids, names)
    bare, named = starfold.recover(counts, quick), starfold.recover(frame, quick)
    assert np.array_equal(bare.labels, named.labels)
    assert named.rows.id.tolist() == ids
    assert named.words.word.tolist() == bare.words.word.str.replace("x", "word").tolist()
    for group, word, share, others in named.words.groupby("group").head(3).to_numpy():
        inside, holds = named.labels == group, frame[word].to_numpy() > 0
        assert names.index(word) // 10 == np.median(topic[inside])
        assert (share, others) == (holds[inside].mean(), holds[~inside].mean())
    assert named.words.word[0] in repr(named)
    assert "svd[" not in repr(named)
    named.save(tmp_path / "run")
    assert np.array_equal(starfold.load(tmp_path / "run").predict(frame), bare.predict(counts))
    with pytest.raises(InputError, match="'word199' where the fitted matrix has 'word0'"):
        named.predict(frame[names[::-1]])


def test_topics_stand_out_from_the_other_words_of_long_texts():
    topics, topic = word_counts(words=12)
    others = np.random.default_rng(1).poisson(0.01, topics.shape)
    table = table_from_memory(topics + sparse.csr_array(others))
    points = normalize(table.values[table.row_of])
    nearest = NearestNeighbors(n_neighbors=5).fit(points).kneighbors(return_distance=False)
    assert np.mean(topic[nearest] == topic[:, None]) > 0.6


def test_the_estimator_takes_a_sparse_matrix(quick):
    counts, topic = word_counts()
    assert adjusted_rand_score(topic, starfold.Starfold(quick).fit(counts).predict(counts)) > 0.8


def test_more_topics_than_components_stay_apart():
    counts, topic = word_counts(1500, 150)
    table = table_from_memory(normalize(counts))
    points = normalize(table.values[table.row_of])
    nearest = NearestNeighbors(n_neighbors=5).fit(points).kneighbors(return_distance=False)
    assert np.mean(topic[nearest] == topic[:, None]) > 0.97


def test_every_form_and_order_gives_the_same_bits(tmp_path):
    weights = normalize(word_counts()[0])
    table = table_from_memory(weights)
    sparse.save_npz(tmp_path / "texts.npz", weights.tocsc())
    scipy.io.mmwrite(tmp_path / "texts.mtx", weights)
    forms = weights[::-1], sparse.coo_matrix(weights), weights.toarray()
    for other in [*map(table_from_memory, forms), *map(load_table, tmp_path.iterdir())]:
        assert np.array_equal(other.values, table.values)
    alone = feature_values(weights[[7]], table.summary, table.reduction.arrays())
    assert np.array_equal(alone[0], table.values[table.row_of[7]])


def test_a_common_word_does_not_drown_counts():
    counts, topic = word_counts()
    common = np.random.default_rng(1).integers(1, 80, size=(300, 3))
    table = table_from_memory(sparse.hstack([counts, common]))
    points = normalize(table.values[table.row_of])
    assert np.mean((points @ points.T)[topic[:, None] != topic]) < 0.3
    assert "weighted by rarity" in table.summary.columns[0].reason


def test_the_largest_topic_holds_together_when_topics_share_no_word():
    topic = np.repeat([0, 1, 2], [200, 70, 30])
    counts = np.random.default_rng(0).poisson(0.7, (300, 90))
    table = table_from_memory(sparse.csr_array(counts * (np.arange(90) // 30 == topic[:, None])))
    largest = normalize(table.values[table.row_of[:200]])
    assert np.mean(largest @ largest.T) > 0.5


def test_a_million_columns_are_not_made_dense():
    assert table_from_memory(word_counts(width=2**20)[0]).values.shape[1] <= 64


def test_what_is_refused(tmp_path):
    counts = word_counts()[0]
    with pytest.raises(InputError, match="errors belong to columns"):
        table_from_memory(counts, errors=0.1)
    counts.data[counts.indptr[4]] = np.nan
    with pytest.raises(InputError, match=r"row 4, column \d+ is nan"):
        table_from_memory(counts)
    with pytest.raises(InputError, match="limit is 16,777,216"):
        table_from_memory(sparse.csr_array((100, 2**25)))
    header = "%%MatrixMarket matrix coordinate real general\n90000 90000 900000000\n"
    (tmp_path / "huge.mtx").write_text(header)
    with pytest.raises(InputError, match="900,000,000 entries"):
        load_table(tmp_path / "huge.mtx")
    np.savez(tmp_path / "dense.npz", np.ones((60, 3)))
    with pytest.raises(InputError, match="no sparse matrix"):
        load_table(tmp_path / "dense.npz")


@pytest.mark.parametrize(("prefix", "listing"), [("", "features"), ("GSM1_", "genes")])
def test_a_10x_folder_is_its_cells_by_genes(tmp_path, prefix, listing):
    anndata = pytest.importorskip("anndata")
    counts = word_counts(width=100)[0]
    kinds = ["\tGene Expression"] * 99 + ["\tAntibody Capture"] if not prefix else [""] * 100
    with gzip.open(tmp_path / f"{prefix}matrix.mtx.gz", "wb") as file:
        scipy.io.mmwrite(file, counts.T.astype(int))
    (tmp_path / f"{prefix}barcodes.tsv").write_text("".join(f"AC{i}-1\n" for i in range(300)))
    genes = "".join(f"ENSG{i}\tG{i}{kind}\n" for i, kind in enumerate(kinds))
    (tmp_path / f"{prefix}{listing}.tsv.gz").write_bytes(gzip.compress(genes.encode()))
    expected = table_from_memory(anndata.AnnData(counts[:, : 100 if prefix else 99]))
    for source in (tmp_path, tmp_path / f"{prefix}matrix.mtx.gz"):
        table = load_table(source)
        assert np.array_equal(table.values, expected.values)
        assert (table.ids[1], table.genes.symbols[2]) == ("AC1-1", "G2")
    assert "G2" not in load_table(tmp_path, TableOptions(exclude="G2")).reduction.genes
    (tmp_path / f"{prefix}barcodes.tsv").write_text("AC0-1\n")
    with pytest.raises(InputError, match="1 barcodes are listed"):
        load_table(tmp_path)


@pytest.mark.parametrize(
    "line", ["E{0},G{0},{1}\r\n", '"E{0}";"G{0}";"{1}"\n;;\n', "E{0}\t\t G{0} \t{1} \n"]
)
def test_a_10x_list_of_genes_that_a_spreadsheet_saved(tmp_path, line):
    pytest.importorskip("anndata")
    scipy.io.mmwrite(tmp_path / "matrix.mtx", word_counts(width=100)[0].T)
    (tmp_path / "barcodes.tsv").write_text("".join(f"cell {i} \n" for i in range(300)), "utf-16")
    kinds = ["Gene Expression"] * 99 + ["Antibody Capture"]
    (tmp_path / "features.tsv").write_text("".join(map(line.format, range(100), kinds)))
    table = load_table(tmp_path)
    assert (table.ids[1], table.genes.symbols) == ("cell 1", [f"G{i}" for i in range(99)])


def test_a_frame_that_leaves_out_blanks_is_an_ordinary_table():
    values = np.random.default_rng(0).normal(size=(60, 70))
    values[values > 1] = np.nan
    table = table_from_memory(pd.DataFrame(values).astype(pd.SparseDtype(float)))
    assert np.array_equal(table.values[table.row_of], values, equal_nan=True)
