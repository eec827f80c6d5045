"""AnnData files. Only `obs` and the one matrix in use are read."""

from dataclasses import replace
from pathlib import Path

from starfold.base.errors import InputError, import_extra, listed
from starfold.tables.cells import Kind
from starfold.tables.objects import check_sparse, from_matrix, from_pandas
from starfold.tables.options import TableOptions
from starfold.tables.raw import RawTable, check_size


def read_h5ad(path: Path, options: TableOptions) -> RawTable:
    read = import_extra("anndata.io", "bio", "reading h5ad").read_elem
    with import_extra("h5py", "bio", "reading h5ad").File(path, "r") as file:
        matrices = {**file.get("obsm", {}), **({"X": file["X"]} if "X" in file else {})}
        key = options.obsm or ("X_pca" if "X_pca" in matrices else "X")
        remedy = f"choose one of {listed(matrices)} with --obsm"
        if key not in matrices:
            raise InputError(f"the file holds no matrix {key!r}; {remedy}")
        stored = matrices[key]
        if "shape" in stored.attrs:
            check_sparse(stored.attrs["shape"].tolist(), f"compute X_pca first, or {remedy}")
        check_size(*stored.attrs.get("shape", getattr(stored, "shape", (0, 0)))[:2])
        columns = from_matrix(read(stored))
        obs = from_pandas(read(file["obs"]))
        genes = read(file["var"]).index if key == "X" else None
    if genes is None:
        columns = [
            replace(column, name=f"{key}[{i}]", kind=Kind.COMPONENTS, vector=key)
            for i, column in enumerate(columns)
        ]
    else:
        columns = [replace(c, name=str(gene)) for c, gene in zip(columns, genes, strict=True)]
    taken = {column.name for column in columns}
    annotations = [
        replace(
            column,
            name=f"obs.{column.name}" if column.name in taken else column.name,
            kind=Kind.ANNOTATION if column.kind == Kind.PLAIN else column.kind,
        )
        for column in obs
    ]
    return RawTable(annotations + columns)
