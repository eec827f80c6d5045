"""h5ad files and zarr stores. Matrices stay on disk until their rows are needed."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from starfold.base.errors import InputError, import_extra
from starfold.tables.raw import check_size


def read_h5ad(path: Path) -> Any:
    anndata = import_extra("anndata", "bio", "reading h5ad")
    file = import_extra("h5py", "bio", "reading h5ad").File(path, "r")  # closes with its matrices
    if "encoding-type" in file.attrs:
        return _on_disk(file)
    file.close()
    return anndata.read_h5ad(path)  # the layout before anndata 0.8


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def read_zarr(path: Path) -> Any:
    store = import_extra("zarr", "bio", "reading zarr").open(str(path), mode="r")
    if hasattr(store, "shape"):
        check_size(*[*store.shape, 1, 1][:2])
        return store[...]
    if "obs" not in store:
        raise InputError("this store holds neither AnnData nor one array; name an array's folder")
    return _on_disk(store)


def _on_disk(root: Any) -> Any:
    """AnnData's own backed mode would read the layers into memory."""
    parts = {"X", "obs", "var", "obsm", "layers", "raw"} & set(root)
    return import_extra("anndata", "bio", "reading AnnData").AnnData(**_opened(root, parts))


def _opened(group: Any, names: Iterable[str]) -> dict[str, Any]:
    """Other kinds of element hold no features, and may need a library of their own."""
    from anndata.io import read_elem, sparse_dataset

    found = {}
    for name in names:
        element = group[name]
        match element.attrs.get("encoding-type", "array" if hasattr(element, "shape") else "dict"):
            case "array":
                found[name] = element
            case "csr_matrix" | "csc_matrix":
                found[name] = sparse_dataset(element)
            case "dataframe":
                found[name] = read_elem(element)
            case "dict" | "raw":
                found[name] = _opened(element, element)
    return found
