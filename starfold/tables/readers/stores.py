"""h5ad files and zarr stores. Matrices stay on disk until their rows are needed."""

import warnings
from pathlib import Path
from typing import Any

from starfold.base.errors import InputError, import_extra
from starfold.tables.annotated import Annotated, from_annotated
from starfold.tables.objects import read_object
from starfold.tables.options import TableOptions
from starfold.tables.raw import RawTable, check_size


def read_h5ad(path: Path, options: TableOptions) -> RawTable:
    anndata = import_extra("anndata", "bio", "reading h5ad")
    file = import_extra("h5py", "bio", "reading h5ad").File(path, "r")  # closes with its matrices
    if "encoding-type" in file.attrs:
        return from_annotated(_parts(file), options)
    file.close()
    with warnings.catch_warnings(action="ignore"):  # on the layout before anndata 0.8
        return from_annotated(Annotated.of(anndata.read_h5ad(path)), options)


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def read_zarr(path: Path, options: TableOptions) -> RawTable:
    store = import_extra("zarr", "bio", "reading zarr").open(str(path), mode="r")
    if hasattr(store, "shape"):
        check_size(*[*store.shape, 1, 1][:2])
        return read_object(store[...])
    if "obs" not in store:
        raise InputError("this store holds neither AnnData nor one array; name an array's folder")
    return from_annotated(_parts(store), options)


def _parts(root: Any) -> Annotated:
    io = import_extra("anndata.io", "bio", "reading AnnData")

    def opened(element: Any) -> Any:
        encoding = element.attrs.get("encoding-type")
        if encoding in ("csr_matrix", "csc_matrix"):
            return io.sparse_dataset(element)
        return io.read_elem(element) if encoding == "dataframe" else element

    def members(name: str) -> dict[str, Any]:
        return {key: opened(root[name][key]) for key in root[name]} if name in root else {}

    var = io.read_elem(root["var"])
    layers = {name: (matrix, var) for name, matrix in members("layers").items()}
    for name, matrix, genes in (("X", "X", "var"), ("raw", "raw/X", "raw/var")):
        if matrix in root and root[matrix].attrs.get("encoding-type") != "null":
            layers.setdefault(name, (opened(root[matrix]), io.read_elem(root[genes])))
    return Annotated(io.read_elem(root["obs"]), members("obsm"), layers)
