import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from starfold.base.errors import InputError
from starfold.tables import genes, reduction
from starfold.tables.load import load_table, table_from_memory
from starfold.tables.options import TableOptions
from starfold.tables.second import feature_values

pytestmark = pytest.mark.filterwarnings("ignore")


def in_order(table):
    return table.values[table.row_of]


def read(cells, **options):
    return table_from_memory(cells, TableOptions(**options))


def test_counts_are_normalised_logged_scaled_and_reduced(cells):
    counts = cells.X.toarray()
    depths = counts.sum(axis=1, keepdims=True)
    scaled = scale(np.log1p(counts / depths * np.median(depths)))
    expected = PCA(2, svd_solver="full").fit_transform(scaled.clip(max=10))
    table = read(cells)
    assert (len(table.features), table.scaling) == (30, "none")
    assert "normalised for depth, logged, scaled" in table.summary.columns[-1].reason
    np.testing.assert_allclose(np.abs(in_order(table)[:, :2]), np.abs(expected), atol=0.01)


def test_a_rare_type_with_faint_markers_stands_out_and_one_stray_cell_does_not():
    rng = np.random.default_rng(0)
    rates = np.tile(np.r_[np.full(30, 0.005), np.full(270, 2.0)], (1000, 1))
    rates[:12, :15] = 2
    counts = rng.poisson(rates)
    counts[-1, 15:30] = 40
    table = read(anndata.AnnData(scipy.sparse.csr_matrix(counts)))
    first = np.abs(in_order(table)[:, 0])
    assert first[:12].min() > 2 * first[12:].max()


def test_components_that_were_stored_without_ceilings_clip_nothing(cells):
    stored = read(cells).reduction.arrays()
    assert np.isfinite(reduction.Reduction.stored_in(stored).ceilings).all()
    del stored["reduction.ceilings"]
    assert np.isinf(reduction.Reduction.stored_in(stored).ceilings).all()


def test_the_components_have_the_same_bits_in_any_order_and_storage(cells, tmp_path, monkeypatch):
    monkeypatch.setattr(reduction, "MOST_GENES", 100)
    expected = read(cells).values.tobytes()
    monkeypatch.setattr(genes, "_BLOCK_ENTRIES", 1000)
    assert read(cells[np.random.default_rng(0).permutation(300)]).values.tobytes() == expected
    cells.write_zarr(tmp_path / "t.zarr")
    assert load_table(tmp_path / "t.zarr").values.tobytes() == expected
    for number, matrix in enumerate([cells.X, cells.X.tocsc(), cells.X.toarray().astype("i4")]):
        cells.X = matrix
        cells.write_h5ad(path := tmp_path / f"{number}.h5ad")
        assert load_table(path).values.tobytes() == expected
        assert read(anndata.read_h5ad(path, backed="r")).values.tobytes() == expected


def test_the_most_variable_genes_are_kept(cells, monkeypatch):
    monkeypatch.setattr(reduction, "MOST_GENES", 40)
    monkeypatch.setattr(reduction, "_BINS", 1)
    assert set(read(cells).reduction.genes) > {f"G{gene}" for gene in range(30)}


def test_a_sparse_matrix_is_never_made_dense_or_changed(cells, monkeypatch):
    before = cells.X.copy()
    for kind in (scipy.sparse.csr_array, scipy.sparse.csr_matrix, scipy.sparse.csc_array):
        monkeypatch.setattr(kind, "toarray", None)
    assert len(read(cells).values) == 300
    assert (before != cells.X).nnz == 0


def test_cells_that_fail_the_cut_and_excluded_genes_shape_no_component(cells):
    assert "G3" not in read(cells, exclude="G3").reduction.genes
    cut = read(cells, where="batch == 'a'")
    assert np.array_equal(cut.values, read(cells[cells.obs.batch == "a"]).values)


def test_a_cell_without_counts_is_left_out(cells):
    cells.X = scipy.sparse.diags(np.arange(300) != 7, dtype="f4") @ cells.X
    assert np.flatnonzero(read(cells).row_of < 0).tolist() == [7]


def test_new_cells_are_projected_like_the_fitted_ones(cells):
    table = read(cells)
    values = feature_values(cells[5:6, ::-1], table.summary, table.reduction.arrays())
    assert np.array_equal(values, in_order(table)[5:6])
    with pytest.raises(InputError, match="lack the genes 'G0'"):
        feature_values(cells[:, 1:], table.summary, table.reduction.arrays())
    cells.X = cells.X.log1p()
    with pytest.raises(InputError, match="as counts"):
        feature_values(cells, table.summary, table.reduction.arrays())


def test_annotations_never_stand_in_for_the_columns_of_an_array(cells):
    rng = np.random.default_rng(0)
    fitted = table_from_memory(rng.normal(size=(300, 2)))
    cells.obs = pd.DataFrame(rng.normal(size=(300, 2)), cells.obs_names, ["depth", "age"])
    with pytest.raises(InputError):
        feature_values(cells, fitted.summary)


def test_layers_raw_and_named_genes(cells):
    counts, expected = cells.X.toarray(), read(cells).values
    cells.raw, cells.layers["counts"] = cells.copy(), cells.X.copy()
    cells.X, cells.layers["half"] = cells.X.log1p(), counts / 2
    assert read(cells).features == list(cells.var_names)
    cells.obsm["X_pca"] = np.random.default_rng(0).normal(size=(300, 4))
    assert read(cells).genes.layer == "raw"
    for layer in ("counts", "raw"):
        assert np.array_equal(read(cells, layer=layer).values, expected)
    assert np.array_equal(in_order(read(cells, layer="counts", obsm="X")), counts)
    assert read(cells, columns=["G1", "G2"]).features == ["G1", "G2"]
    assert len(read(cells, where="G1 > 0").values) == np.count_nonzero(counts[:, 1])
    for table in (read(cells), read(cells, layer="half")):
        assert np.array_equal(feature_values(cells, table.summary), in_order(table))
    with pytest.raises(InputError, match=r"no layer 'count'.*'counts'"):
        read(cells, layer="count")


def test_a_dataframe_in_obsm_keeps_its_names(cells, tmp_path):
    values = np.random.default_rng(0).normal(size=(300, 2))
    cells.obsm["protein"] = pd.DataFrame(values, cells.obs_names, ["CD4", "CD8"])
    cells.write_h5ad(path := tmp_path / "t.h5ad")
    table = load_table(path, TableOptions(obsm="protein"))
    assert table.features == ["CD4", "CD8"]
    assert np.array_equal(feature_values(cells, table.summary), values)


def test_a_files_matrices_stay_on_disk_and_other_elements_are_passed_over(cells, tmp_path):
    cells.raw, cells.layers["dense"] = cells.copy(), cells.X.toarray()
    cells.obsm["X_pca"] = np.random.default_rng(0).normal(size=(300, 4))
    cells.write_h5ad(path := tmp_path / "t.h5ad")
    with h5py.File(path, "r+") as file:
        file["obsm"].create_group("airr").attrs["encoding-type"] = "awkward-array"
    assert hasattr(load_table(path).genes.matrix, "to_memory")
    assert isinstance(load_table(path, TableOptions(layer="dense")).genes.matrix, h5py.Dataset)


@pytest.mark.parametrize("part", ["obsm/X_pca", "X/data"])
def test_a_damaged_matrix_is_named(cells, tmp_path, part):
    if "pca" in part:
        cells.obsm["X_pca"] = np.random.default_rng(0).normal(size=(300, 4))
    cells.write_zarr(path := tmp_path / "t.zarr")
    for chunk in (path / part).rglob("0*"):
        if chunk.is_file():
            chunk.write_bytes(chunk.read_bytes()[:40])
    with pytest.raises(InputError, match="is damaged"):
        load_table(path)


def test_the_layout_of_early_anndata(tmp_path):
    components = np.random.default_rng(0).normal(size=(80, 3))
    with h5py.File(tmp_path / "t.h5ad", "w") as file:
        file["X"] = np.ones((80, 2), "f4")
        file["obs"] = np.array(
            [(f"c{i}", i % 2) for i in range(80)], [("index", "S4"), ("k", "i1")]
        )
        file["var"] = np.array([("a",), ("b",)], [("index", "S1")])
        file["obsm"] = np.array([(row,) for row in components], [("X_pca", "f8", 3)])
        file["uns/k_categories"] = np.array(["B", "T"], "S1")
    table = load_table(tmp_path / "t.h5ad", TableOptions(truth="k"))
    assert np.array_equal(in_order(table), components)
    assert (table.ids[1], table.truth[1]) == ("c1", "T")
