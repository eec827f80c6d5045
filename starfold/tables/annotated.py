"""From AnnData, in memory or on disk, to columns: `obs`, and one matrix as the features."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from starfold.base.errors import InputError, listed
from starfold.record.schema import TableSummary
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.genes import Genes, reading
from starfold.tables.objects import from_matrix, from_pandas, is_instance
from starfold.tables.options import TableOptions
from starfold.tables.raw import MAX_COLUMNS, RawTable, check_size
from starfold.tables.reduction import COMPONENTS, Reduction
from starfold.tables.where import rows_where

MAX_SPARSE_CELLS = 20_000_000
_SYMBOLS = ("feature_name", "gene_symbols", "gene_symbol", "gene_name")  # beside Ensembl ids
_DEPTH = "total counts"


def is_annotated(data: Any) -> bool:
    return is_instance(data, "anndata", "AnnData")


def layers_of(data: Any) -> list[str]:
    """The matrices of genes, X and raw too."""
    holders = {"X": data, "raw": data.raw}
    present = [name for name, held in holders.items() if held is not None and held.X is not None]
    return [*filter(None, data.layers), *present]


def genes_of(data: Any, layer: str) -> Genes:
    from anndata.utils import make_index_unique

    if layer in data.layers:
        matrix, var = data.layers[layer], data.var
    elif layer in layers_of(data):
        matrix, var = (data.X, data.var) if layer == "X" else (data.raw.X, data.raw.var)
    else:
        raise InputError(
            f"there is no layer {layer!r}; choose one of {listed(layers_of(data))} with --layer"
        )
    symbols = next((var[name] for name in _SYMBOLS if name in var), var.index)
    ids = make_index_unique(var.index.astype(str))  # a repeated symbol becomes TBCE-1
    return Genes(layer, matrix, list(ids), list(map(str, symbols)))


def from_annotated(data: Any, options: TableOptions) -> RawTable:
    obs, layers = _obs_columns(data), layers_of(data)
    genes = genes_of(data, options.layer or "X") if options.layer or "X" in layers else None
    key, reduction = options.obsm or _default_matrix(data, options), None
    if key is not None and key in data.obsm:
        named = _named_genes(genes, obs, replace(options, exclude=()))
        columns = _from_obsm(key, data.obsm[key]) + named
    elif genes is None or key not in (None, "X"):
        held = {"--obsm": data.obsm, "--layer": layers}
        choices = [f"{option} takes {listed(names)}" for option, names in held.items() if names]
        raise InputError("; ".join([f"there is no matrix {key or 'X'!r}", *choices]))
    elif key is None and _needs_reducing(genes):
        columns = _named_genes(genes, obs, options)
        if not options.columns or any(name.startswith(COMPONENTS) for name in options.columns):
            reduction, components = _reduced(genes, RawTable(obs + columns), options)
            columns += components
    else:
        columns = _as_they_are(genes)
    taken = {column.name for column in columns}
    obs = [replace(c, name=f"obs.{c.name}") if c.name in taken else c for c in obs]
    if "raw" in layers and options.layer is None:  # X is then often scaled, or cut down
        genes = genes_of(data, "raw")
    return RawTable(obs + columns, genes=genes, reduction=reduction)


def features_of(data: Any, summary: TableSummary, reduction: Reduction | None) -> RawTable:
    """`obs` and a fitted table's features, for new cells."""
    if reduction is not None:
        return RawTable(
            _obs_columns(data) + _components(reduction, genes_of(data, reduction.layer))
        )
    features = {c.name: c.reason for c in summary.columns if c.role == "feature"}
    layer = next((name for name in layers_of(data) if _gene_of(name) in features.values()), None)
    raw = from_annotated(data, TableOptions(columns=tuple(features), layer=layer))
    kept = [c for c in raw.columns if c.name in features or c.origin is None]  # obs has no origin
    for name in features:  # or after a fit on an array, obs would be matched by position
        raw.find_one(name, "the fitted table")
    return RawTable(kept)


def _obs_columns(data: Any) -> list[RawColumn]:
    return [
        replace(column, kind=Kind.ANNOTATION) if column.kind == Kind.PLAIN else column
        for column in from_pandas(data.obs)
    ]


def _gene_of(layer: str) -> str:
    return f"a column of {layer}"


def obsm_key(data: Any, columns: Iterable[str]) -> str | None:
    """The matrix of `obsm` that holds some of these columns."""
    wanted = {re.sub(r"\[\d+\]$", "", name) for name in columns}
    for key, matrix in data.obsm.items():
        if wanted & {key, *map(str, getattr(matrix, "columns", ()))}:
            return str(key)
    return None


def _default_matrix(data: Any, options: TableOptions) -> str | None:
    """A key of `obsm`, or None for the genes."""
    usual = "X_pca" if "X_pca" in data.obsm and options.layer is None else None
    return obsm_key(data, options.columns) or usual


def _needs_reducing(genes: Genes) -> bool:
    rows, columns = genes.matrix.shape
    too_large = columns > MAX_COLUMNS or (genes.is_sparse and rows * columns > MAX_SPARSE_CELLS)
    return too_large or genes.are_counts


def _in_memory(matrix: Any, remedy: str) -> Any:
    if hasattr(matrix, "format") and math.prod(matrix.shape) > MAX_SPARSE_CELLS:
        raise InputError(
            f"a sparse matrix of {matrix.shape[0]:,} x {matrix.shape[1]:,} is past the limit of "
            f"{MAX_SPARSE_CELLS:,} cells; {remedy}"
        )
    check_size(*[*matrix.shape, 1][:2])
    with reading("the matrix"):
        return matrix.to_memory() if hasattr(matrix, "to_memory") else matrix[:]


def _as_they_are(genes: Genes) -> list[RawColumn]:
    matrix = _in_memory(genes.matrix, "leave out --obsm X, and it is reduced to components")
    named = zip(from_matrix(matrix), genes.ids, strict=True)
    return [replace(column, name=name, origin=_gene_of(genes.layer)) for column, name in named]


def _from_obsm(key: str, matrix: Any) -> list[RawColumn]:
    if hasattr(matrix, "columns"):
        columns = from_pandas(matrix.reset_index(drop=True))
    else:
        unnamed = from_matrix(_in_memory(matrix, "choose another with --obsm"))
        columns = [replace(column, name=f"{key}[{i}]") for i, column in enumerate(unnamed)]
    return [
        replace(c, kind=Kind.COMPONENTS, vector=key)
        if isinstance(c.cells, np.ndarray) and c.kind == Kind.PLAIN
        else c
        for c in columns
    ]


def _named_genes(
    genes: Genes | None, obs: list[RawColumn], options: TableOptions
) -> list[RawColumn]:
    """The genes that an option names, as they are stored."""
    in_cut = (a or b for a, b in re.findall(r"`([^`]*)`|(\w+)", options.where or ""))
    named = {*options.columns, *options.exclude, *options.against, options.truth, *in_cut}
    named -= {column.name for column in obs}
    if genes is None or not (chosen := [i for i, name in enumerate(genes.ids) if name in named]):
        return []
    check_size(genes.matrix.shape[0], len(chosen))
    cells = np.vstack([block[:, chosen].toarray() for _, block in genes.stored_blocks()])
    kind = Kind.PLAIN if options.columns else Kind.ANNOTATION
    return [
        RawColumn(genes.ids[i], gene, kind, origin=_gene_of(genes.layer))
        for i, gene in zip(chosen, cells.T, strict=True)
    ]


def _reduced(
    genes: Genes, beside: RawTable, options: TableOptions
) -> tuple[Reduction, list[RawColumn]]:
    """Cells that fail the cut, and excluded genes, take no part in finding the components."""
    cut = options.where and not re.search(f"{COMPONENTS}|{_DEPTH}", options.where)
    wanted = rows_where(beside, str(options.where)) if cut else np.ones(len(genes.depths), bool)
    reduction = Reduction.fit(genes, wanted, set(options.exclude))
    steps = ["normalised for depth"] * genes.are_counts + ["logged"] * reduction.units.logged
    steps += ["scaled"] * genes.are_counts
    origin = ", ".join([f"components of {len(reduction.genes):,} genes of {genes.layer}", *steps])
    depth = [RawColumn(_DEPTH, genes.depths, Kind.ANNOTATION, origin="the sum over genes")]
    return reduction, depth * genes.are_counts + _components(reduction, genes, origin)


def _components(reduction: Reduction, genes: Genes, origin: str | None = None) -> list[RawColumn]:
    return [
        RawColumn(name, cells, Kind.COMPONENTS, COMPONENTS, origin=origin)
        for name, cells in reduction.components(genes).items()
    ]
