"""New rows, for `predict` and `replicate`, read in the terms of a fitted table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from starfold.base.arrays import Array, Floats
from starfold.base.errors import InputError
from starfold.record.schema import Column, TableSummary
from starfold.tables import registry
from starfold.tables.annotated import features_of, genes_of, is_annotated, layers_of
from starfold.tables.categories import Categories
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.checks import check_no_codes, check_numeric
from starfold.tables.genes import Genes
from starfold.tables.load import TRUTH, existing_path
from starfold.tables.objects import default_names, from_array, read_object
from starfold.tables.options import DEFAULTS, TableOptions
from starfold.tables.others import other_columns, sentences
from starfold.tables.precomputed import ClassicalScaling
from starfold.tables.prepare import row_numbers, with_missing_codes, with_unique_names
from starfold.tables.raw import RawTable, Terms
from starfold.tables.readers import read_file, suffix_of, table_name
from starfold.tables.reduction import COMPONENTS, Reduction
from starfold.tables.roles import Roles, assign_roles
from starfold.tables.sparse import SparseSvd
from starfold.tables.where import rows_where


@dataclass(frozen=True, kw_only=True)
class SecondTable:
    """Each array has one entry for each input row."""

    name: str
    features: list[str]  # the run's
    measured: list[str]  # the first of them, which are no components that the run fitted
    values: Floats  # with NaN for blanks
    wanted: Array  # whether the row passes the cut
    ids: Array
    others: dict[str, Array]  # as in a `Table`
    texts: Array | None
    terms: Terms | None
    genes: Genes | None
    source: Any  # the object that was given, or that the file holds
    design: dict[str, Array]  # the columns that "by" and "unit" name, as text


def feature_values(X: Any, summary: TableSummary, arrays: Mapping[str, Array] = {}) -> Floats:
    """The features of a fitted table, taken from new rows: float64, with NaN for blanks.

    `arrays` are the run's.
    """
    if isinstance(X, str | Path):
        if suffix_of(path := Path(X).expanduser()) not in (".fcs", ".arff"):
            raise InputError(f"{X} is a path; read the file, and give its DataFrame or array")
        X = read_file(path, DEFAULTS)
    return _features(_as_fitted(_columns(X, summary, arrays), summary, arrays), summary)


def read_second(
    X: Any,
    summary: TableSummary,
    arrays: Mapping[str, Array],
    options: TableOptions,
    design: Mapping[str, Any],
) -> SecondTable:
    """`arrays` are the run's. Each of `design` is a column's name, or one value for each row."""
    name, X = _opened(X, options)
    role_of = {column.name: column.role for column in summary.columns}
    given = _spelt_as(with_unique_names(_columns(X, summary, arrays)), role_of)
    given = with_missing_codes(given, options.missing)
    stated = {key: _design_column(given, key, value) for key, value in design.items()}
    wanted = rows_where(given, options.where) if options.where else np.ones(given.rows, bool)
    kept = [c for c in given.columns if c.name in role_of or c not in stated.values()]
    raw = _as_fitted(replace(given, columns=kept), summary, arrays)
    values = _features(raw, summary)
    values += 0.0  # turns -0.0 into 0.0
    values[~np.isfinite(values)] = np.nan

    roles = _roles(raw, role_of, options)
    plain = [column for column in roles.having("feature") if column.kind == Kind.PLAIN]
    if plain and wanted.any() and not raw.curated:
        numbers = np.array([c.numbers if wanted.all() else c.numbers[wanted] for c in plain]).T
        check_no_codes(plain, numbers, wanted, are_genes=is_annotated(X))
    others, ids = other_columns(roles, most=None), roles.having("id")
    excluded = [column for each in options.exclude for column in raw.find(each, "--exclude")]
    unwanted = {column.name for column in (*excluded, *stated.values())}
    made = [COMPONENTS, *(key.removesuffix(".axes") for key in arrays if key.endswith(".axes"))]
    features = [column for column, role in role_of.items() if role == "feature"]
    svd = SparseSvd.stored_in(arrays)
    return SecondTable(
        name=name,
        features=features,
        measured=[column for column in features if column.partition("[")[0] not in made],
        values=values,
        wanted=wanted,
        ids=ids[0].text() if ids else row_numbers(raw.rows).astype(object),
        others={column: own for column, own in others.items() if column not in unwanted},
        texts=sentences(roles, others),
        terms=svd.terms(X) if svd else None,
        genes=_genes(X, arrays) if is_annotated(X) else None,
        source=X,
        design={key: column.labels() for key, column in stated.items()},
    )


def _opened(X: Any, options: TableOptions) -> tuple[str, Any]:
    if isinstance(X, str) and (entry := registry.entries().get(X)):
        return X, registry.read_entry(entry)
    if not isinstance(X, str | PathLike):
        return "table", X
    path = existing_path(Path(X))
    return table_name(path), read_file(path, options)


def _columns(X: Any, summary: TableSummary, arrays: Mapping[str, Array]) -> RawTable:
    """A sparse matrix and the genes of AnnData are reduced as the fitted ones were."""
    if svd := SparseSvd.stored_in(arrays):
        return RawTable(svd.columns(X, Kind.EMBEDDING))
    if is_annotated(X):
        return features_of(X, summary, Reduction.stored_in(arrays))
    return read_object(X)


def _as_fitted(raw: RawTable, summary: TableSummary, arrays: Mapping[str, Array]) -> RawTable:
    """With the fitted names, and with the components of any distances or categories."""
    if coordinates := ClassicalScaling.stored_in(arrays):
        return coordinates.of_table(raw)
    categories = Categories.stored_in(arrays)
    made = categories.component_names if categories else []
    raw = _named(raw, [column for column in summary.columns if column.name not in (TRUTH, *made)])
    if categories:
        return replace(raw, columns=raw.columns + categories.columns(raw, Kind.COMPONENTS))
    return raw


def _named(raw: RawTable, fitted: list[Column]) -> RawTable:
    """Where either table lacks names, the new columns take the fitted ones' by position."""
    given = [column.name for column in fitted if column.reason != Kind.ROW_NAMES]
    has_all = {column.name for column in raw.columns}.issuperset(given)
    if raw.has_names and (has_all or given != default_names(len(given))):
        return raw
    needed = [column.name for column in fitted if column.role in ("feature", "category")]
    columns = [column for column in raw.columns if column.kind != Kind.ROW_NAMES]
    names = given if len(columns) == len(given) else needed
    if len(columns) != len(names):
        raise InputError(
            f"the new rows have {len(columns)} columns, but the fitted table has "
            f"{len(given)}, of which {len(needed)} are features; give either set"
        )
    return RawTable([replace(c, name=name) for c, name in zip(columns, names, strict=True)])


def _features(raw: RawTable, summary: TableSummary) -> Floats:
    names = [column.name for column in summary.columns if column.role == "feature"]
    columns = [raw.find_one(name, "the fitted table") for name in names]
    for column in columns:
        check_numeric(raw, column)
    return np.stack([column.numbers for column in columns], axis=1)


def _genes(cells: Any, arrays: Mapping[str, Array]) -> Genes | None:
    """From the layer that the run read, if the new cells have it."""
    for layer in [*arrays.get("genes.layer", ()), "raw", "X"]:
        if layer in layers_of(cells):
            return genes_of(cells, layer)
    return None


def _design_column(raw: RawTable, key: str, value: Any) -> RawColumn:
    if isinstance(value, str):
        return raw.find_one(value, f"--{key}")
    if np.shape(value) != (raw.rows,):
        raise InputError(f"{key} must be a column's name, or hold one value for each new row")
    return from_array(key, value)[0]


def _spelt_as(raw: RawTable, fitted: Collection[str]) -> RawTable:
    """A name that differs from a fitted one only in case becomes that one."""
    lacking = {name.casefold(): name for name in sorted({*fitted} - {c.name for c in raw.columns})}
    columns = [
        c if c.name in fitted else replace(c, name=lacking.get(c.name.casefold(), c.name))
        for c in raw.columns
    ]
    return replace(raw, columns=columns)


def _roles(raw: RawTable, role_of: Mapping[str, str], options: TableOptions) -> Roles:
    """Features, categories and the id are the run's. Other columns are judged as in a run."""
    features = tuple(name for name, role in role_of.items() if role in ("feature", "category"))
    id_name = options.id or next((c.name for c in raw.columns if role_of.get(c.name) == "id"), None)
    roles = assign_roles(raw, TableOptions(columns=features, id=id_name))
    for column in roles.having("feature"):
        if role_of[column.name] == "category":
            roles.of[column] = replace(roles.of[column], role="category")
    return roles
