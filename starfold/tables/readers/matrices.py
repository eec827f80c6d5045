"""Bare matrices: NumPy's .npy, SciPy's .npz, Matrix Market, and the folders of 10x Genomics."""

from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from starfold.base.arrays import Array
from starfold.base.errors import InputError, import_extra
from starfold.tables.readers.delimited import read_rows
from starfold.tables.sparse import check_sparse_size


def read_npy(path: Path) -> Array:
    try:
        return np.lib.format.open_memmap(path, mode="r")  # mapped, so the limits come first
    except ValueError as error:
        if "Python objects" not in str(error):
            raise
        raise InputError(
            "the file holds pickled objects, which could run code; save an array of numbers"
        ) from error


def read_npz(path: Path) -> Any:
    from scipy.sparse import load_npz

    with ZipFile(path) as archive, np.load(path) as arrays:
        if not {"format", "shape", "data"} <= set(arrays):
            raise InputError(
                "the file holds no sparse matrix; write one with scipy.sparse.save_npz, or save "
                "a dense array as .npy"
            )
        rows, columns = arrays["shape"].tolist()
        check_sparse_size(rows, columns, archive.getinfo("data.npy").file_size // 8)
    matrix = load_npz(path)
    if hasattr(matrix, "check_format"):  # loading does not look at the indices
        matrix.check_format()
    return matrix


def read_mtx(path: Path) -> Any:
    from scipy.io import mminfo, mmread

    check_sparse_size(*mminfo(path)[:3])
    return mmread(path, spmatrix=False)


def matrix_of_10x(path: Path) -> Path | None:
    """For such a folder, or the matrix in it. GEO puts a sample's name before each file's."""
    found = sorted(path.glob("*matrix.mtx*")) if path.is_dir() else [path]
    found = [each for each in found if "matrix.mtx" in each.name and _beside(each, "barcodes")]
    if len(found) > 1:
        raise InputError(f"the folder holds several samples; name one, such as {found[0].name}")
    return found[0] if found else None


def read_10x(path: Path) -> Any:
    """As AnnData."""
    import pandas as pd

    anndata = import_extra("anndata", "bio", "reading a 10x folder")
    matrix = matrix_of_10x(path) or path
    if not (listing := _beside(matrix, "features") or _beside(matrix, "genes")):
        raise InputError(f"there is no features.tsv or genes.tsv beside {matrix.name}; restore it")
    cells, genes = read_rows(_beside(matrix, "barcodes") or matrix, "\t"), read_rows(listing)
    if (counts := read_mtx(matrix)).shape != (len(genes), len(cells)):
        raise InputError(
            f"{matrix.name} is {counts.shape[0]:,} x {counts.shape[1]:,}, but {len(genes):,} genes "
            f"and {len(cells):,} barcodes are listed; use the files of one sample, with no header"
        )
    # Antibodies and guides, which the third column tells from genes, are on other scales.
    kept = np.array(["gene expression" in map(str.lower, row) for row in genes])
    kept |= ~kept.any()
    var = pd.DataFrame(index=[row[:2][-1] for row in genes])[kept]
    obs = pd.DataFrame(index=pd.Index([row[0] for row in cells], name="barcode"))
    return anndata.AnnData(counts.T.tocsr()[:, kept], obs, var)


def _beside(matrix: Path, name: str) -> Path | None:
    stem = matrix.name.partition("matrix.mtx")[0] + name
    files = (matrix.with_name(stem + suffix) for suffix in (".tsv.gz", ".tsv"))
    return next(filter(Path.is_file, files), None)
