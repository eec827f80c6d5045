import gzip
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from astropy.io import fits
from astropy.table import MaskedColumn
from astropy.table import Table as AstroTable
from sklearn.decomposition import PCA

from starfold.base.errors import InputError
from starfold.tables.load import load_table, table_from_memory
from starfold.tables.options import TableOptions

GAIA = 5853498713190525696 + 3 * np.arange(80)


def astro(**given):
    return lambda frame, path: AstroTable.from_pandas(frame).write(path, **given)


def h5ad(frame, path):
    anndata.AnnData(frame.set_axis(frame.index.astype(str))).write_h5ad(path)


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "CSV": lambda frame, path: frame.to_csv(path),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "csv.gz": lambda frame, path: frame.to_csv(path, index=False),
    "txt": lambda frame, path: np.savetxt(path, frame),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "parquet.gzip": lambda frame, path: frame.to_parquet(path, compression="gzip"),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "npy": lambda frame, path: np.save(path, frame.to_numpy()),
    "fits": astro(),
    "fits.gz": astro(),
    "ecsv": astro(),
    "vot": astro(format="votable"),
    "h5ad": h5ad,
}


def load(path, **options):
    return load_table(path, TableOptions(**options))


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_every_format_gives_the_same_bits(frame, tmp_path, suffix, dtype):
    frame.loc[3, "age"] = np.nan
    WRITERS[suffix](frame.astype(dtype), tmp_path / f"stars.{suffix}")
    table, expected = load(tmp_path / f"stars.{suffix}"), table_from_memory(frame)
    assert table.values.tobytes() == expected.values.tobytes()
    assert table.summary.checksum == expected.summary.checksum
    assert table.summary.name == "stars"


@pytest.mark.parametrize("suffix", [s for s in WRITERS if s not in ("CSV", "tsv", "txt")])
def test_a_truncated_file_is_refused_in_one_line(frame, tmp_path, suffix):
    path = tmp_path / f"t.{suffix}"
    WRITERS[suffix](frame, path)
    whole = path.read_bytes()
    path.write_bytes(whole[: -1500 if suffix == "fits" else len(whole) // 3])
    with pytest.raises(InputError, match=r"^[^\n]+$"):
        load(path)


def test_paths_that_cannot_be_read(tmp_path):
    (tmp_path / "t.xls").touch()
    (tmp_path / "t.csv").touch()
    for source, options, message in [
        ("digit", {}, "nearest names are 'digits'"),
        (tmp_path, {}, "holds no Parquet files"),
        (tmp_path / "t.xls", {}, r"\.xls files cannot be read"),
        (tmp_path / "t.csv", {"sheet": "a"}, "--sheet does not apply"),
        ("digits", {"layer": "counts"}, "only to AnnData"),
    ]:
        with pytest.raises(InputError, match=message):
            load(source, **options)


def test_an_absent_library_names_its_extra(tmp_path, monkeypatch):
    (tmp_path / "t.xlsx").touch()
    monkeypatch.setitem(sys.modules, "openpyxl", None)
    with pytest.raises(InputError, match=r"\[excel\]"):
        load(tmp_path / "t.xlsx")


def test_parquet_nullable_integers_and_index(frame, tmp_path):
    frame["gaia"] = pd.array([None, *GAIA[1:]], dtype="Int64")
    frame["visits"] = pd.array([1, None, 3, 4] * 20, dtype="Int32")
    frame.set_axis(pd.Index(np.arange(80) ** 2, name="n")).to_parquet(tmp_path / "t.parquet")
    table = load(tmp_path / "t.parquet")
    assert table.features == ["fe_h", "mg_fe", "age", "visits"]
    assert table.ids.tolist() == ["", *map(str, GAIA[1:])]
    assert np.isnan(table.values).sum() == 20


def test_an_embedding_stands_alone_unscaled_and_by_cosine(frame, tmp_path):
    vectors = np.random.default_rng(0).normal(size=(80, 16))
    frame = frame.assign(vector=[None, *vectors[1:]], tokens=[[1, 2], [3]] * 40, tags=[["a"]] * 80)
    frame.to_parquet(path := tmp_path / "t.parquet")
    for table in (load(path), load(path, columns="vector"), table_from_memory(frame)):
        assert (table.scaling, table.metric) == ("none", "cosine")
        assert table.row_of[0] == -1
        assert np.array_equal(table.values[table.row_of[1:]], vectors[1:])
    assert load(path, exclude="vector").scaling == "adaptive"
    with pytest.raises(InputError, match="several embeddings, 'other', 'vector'"):
        table_from_memory(frame.assign(other=list(vectors)))
    with pytest.raises(InputError, match=r"'vector'.*row 79.*15.*16"):
        table_from_memory(frame.assign(vector=[*vectors[1:], vectors[0, 1:]]))


def test_rows_of_unit_length_are_an_embedding():
    vectors = np.random.default_rng(0).normal(size=(60, 64))
    assert table_from_memory(vectors).metric == "euclidean"
    assert table_from_memory(vectors / np.linalg.norm(vectors, axis=1)[:, None]).metric == "cosine"


def test_principal_components_in_a_plain_array_are_not_rescaled():
    cells = np.random.default_rng(0).normal(size=(200, 10)) * np.arange(20, 0, -2)
    cells = np.vstack([cells, cells[:30]])
    assert table_from_memory(cells - cells.mean(axis=0)).scaling == "adaptive"
    assert table_from_memory(PCA(8).fit_transform(cells).round(3)).scaling == "none"


def test_workbooks(frame, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"about": ["stars"]}).to_excel(book, sheet_name="Notes")
        frame.to_excel(book, sheet_name="North", startrow=3, startcol=1, index=False)
        book.sheets["North"]["A1"] = "Stars of 2024"
    assert load(path).features == list(frame)
    assert load(path).summary.checksum == table_from_memory(frame).summary.checksum
    with pd.ExcelWriter(path, mode="a") as book:
        frame.assign(age=[1.5] * 79 + ["old"]).to_excel(book, sheet_name="South")
    with pytest.raises(InputError, match="'North', 'South' with --sheet"):
        load(path)
    with pytest.raises(InputError, match="row 81 of sheet 'South': 'old'"):
        load(path, sheet="south")


@pytest.fixture
def catalogue(frame):
    table = AstroTable.from_pandas(frame)
    table["source_id"] = MaskedColumn(GAIA, mask=np.arange(80) == 0)
    table["visits"] = MaskedColumn(np.arange(80, dtype="i2") % 7, mask=np.arange(80) == 1)
    table["age"] = MaskedColumn(table["age"], mask=np.arange(80) == 2, unit="Gyr")
    table["flux"] = frame.to_numpy()[:, :2] * 3
    table["flux_err"] = np.full((80, 2), [0.1, 0.2])
    table["field"] = ["north", "s"] * 40
    return table


@pytest.mark.parametrize("suffix", ["fits", "ecsv", "vot"])
def test_masks_ids_and_vectors_of_a_catalogue(catalogue, tmp_path, suffix):
    catalogue.write(path := tmp_path / f"t.{suffix}", format={"vot": "votable"}.get(suffix))
    table = load(path, truth="field")
    assert table.features == ["fe_h", "mg_fe", "age", "visits", "flux[0]", "flux[1]"]
    assert table.ids.tolist() == ["", *map(str, GAIA[1:])]
    assert np.flatnonzero(np.isnan(table.values[table.row_of]).any(axis=1)).tolist() == [1, 2]
    assert table.errors[0].tolist() == [0, 0, 0, 0, 0.1, 0.2]
    assert table.truth[:2].tolist() == ["north", "s"]
    assert table.summary.checksum == table_from_memory(catalogue, truth="field").summary.checksum


def test_a_table_in_a_later_hdu(catalogue, tmp_path):
    def hdu(rows, name):
        return fits.BinTableHDU(catalogue[:rows], name=name)

    hdus = fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(np.eye(3)), hdu(2, "LOG"), hdu(80, "A")])
    hdus.writeto(tmp_path / "one.fits")
    assert len(load(tmp_path / "one.fits").row_of) == 80
    hdus.append(hdu(70, "STARS"))
    hdus.writeto(path := tmp_path / "two.fits")
    assert len(load(path, hdu="stars").row_of) == len(load(path, hdu=4).row_of) == 70
    for chosen in (None, 1):
        with pytest.raises(InputError, match="'3 A', '4 STARS' with --hdu"):
            load(path, hdu=chosen)


def test_gaia_files_are_ecsv_with_null(catalogue, tmp_path):
    catalogue.remove_columns(["flux", "flux_err"])
    catalogue.write(tmp_path / "t.ecsv", delimiter=",")
    content = (tmp_path / "t.ecsv").read_text().replace(",,", ",null,")
    (tmp_path / "GaiaSource.csv.gz").write_bytes(gzip.compress(content.encode()))
    table = load(tmp_path / "GaiaSource.csv.gz")
    assert content.count("null") == 3
    assert table.summary.checksum == table_from_memory(catalogue).summary.checksum


def test_h5ad_means_the_principal_components(frame, tmp_path):
    cells = anndata.AnnData(
        scipy.sparse.csr_matrix((80, 300_000), dtype="f4"),
        obs=pd.DataFrame(
            {"leiden": pd.Categorical(["0", "1", None, "1"] * 20), "n_genes": np.arange(80) ** 2},
            index=[f"AAAC-{row}" for row in range(80)],
        ),
        var=pd.DataFrame(index=np.arange(300_000).astype(str)),
        obsm={"X_pca": frame.to_numpy(), "X_umap": frame.to_numpy()[:, :2]},
    )
    cells.write_h5ad(path := tmp_path / "t.h5ad")
    table = load(path, truth="leiden", against="n_genes")
    assert np.array_equal(table.values[table.row_of], frame)
    assert (table.scaling, table.metric) == ("none", "euclidean")
    assert (table.ids[1], table.truth[:3].tolist()) == ("AAAC-1", ["0", "1", ""])
    assert table.covariates["n_genes"][3] == 9
    assert load(path, obsm="X_umap").features == ["X_umap[0]", "X_umap[1]"]
    for key, message in [("X", "sparse matrix of 80 x 300,000"), ("pca", "'X_pca', 'X_umap'")]:
        with pytest.raises(InputError, match=message):
            load(path, obsm=key)


def test_npy_refuses_pickles_and_long_tables(tmp_path):
    np.save(tmp_path / "t.npy", np.array([[{}, 1]] * 60, dtype=object))
    with pytest.raises(InputError, match="pickled"):
        load(tmp_path / "t.npy")
    np.lib.format.open_memmap(tmp_path / "long.npy", "w+", "u1", (5_000_001, 2))
    with pytest.raises(InputError, match="5,000,000 rows"):
        load(tmp_path / "long.npy")
