"""A second sample, read in the terms of a fitted table."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from starfold.base.arrays import Array, Floats
from starfold.base.errors import InputError
from starfold.record.schema import TableSummary
from starfold.tables import registry
from starfold.tables.annotated import Annotated, features_of, is_annotated
from starfold.tables.cells import Kind
from starfold.tables.checks import check_no_codes
from starfold.tables.genes import Genes
from starfold.tables.load import existing_path, feature_values, named_as_fitted
from starfold.tables.objects import default_names, from_array, from_pandas, read_object
from starfold.tables.options import TableOptions
from starfold.tables.others import other_columns, sentences
from starfold.tables.precomputed import ClassicalScaling
from starfold.tables.prepare import row_numbers, with_missing_codes, with_unique_names
from starfold.tables.raw import RawTable, Terms
from starfold.tables.readers import read_file, table_name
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
    annotated: Annotated | None
    design: dict[str, Array]  # the columns that "by" and "unit" name, as text


def read_second(
    X: Any,
    summary: TableSummary,
    arrays: Mapping[str, Array],
    options: TableOptions,
    design: Mapping[str, Any],
) -> SecondTable:
    """`arrays` are the run's. Each of `design` is a column's name, or one value for each row."""
    name, X = _opened(X, options)
    cells = Annotated.of(X) if is_annotated(X) else getattr(X, "annotated", None)
    cells = cells if isinstance(cells, Annotated) else None
    svd, genes = SparseSvd.stored_in(arrays), None
    if cells:
        raw, X = (
            RawTable(from_pandas(cells.obs)),
            features_of(cells, summary, Reduction.stored_in(arrays)),
        )
        layers = [*arrays.get("genes.layer", ()), "raw", "X"]
        genes = next((cells.genes(layer) for layer in layers if layer in cells.layers), None)
    else:
        raw = RawTable([]) if svd else X if isinstance(X, RawTable) else read_object(X)
    role_of = {column.name: column.role for column in summary.columns}
    raw = given = with_missing_codes(_spelt_as(with_unique_names(raw), role_of), options.missing)
    stated = {k: raw.find_one(v, f"--{k}") for k, v in design.items() if isinstance(v, str)}
    if not (cells or svd):
        kept = [c for c in raw.columns if c.name in role_of or c not in stated.values()]
        X = raw = replace(raw, columns=kept)
        if not ClassicalScaling.stored_in(arrays):
            is_named = [column.name for column in kept] != default_names(len(kept))
            X = raw = named_as_fitted(raw, is_named, summary, arrays)
    values = feature_values(X, summary, arrays)
    for key in design.keys() - stated.keys():
        if np.shape(design[key]) != (len(values),):
            raise InputError(f"{key} must be a column's name, or hold one value for each new row")
        stated[key] = from_array(key, design[key])[0]
    wanted = rows_where(given, options.where) if options.where else np.ones(len(values), bool)

    roles = _roles(raw, role_of, options)
    plain = [c for c in roles.having("feature") if c.name in role_of and c.kind == Kind.PLAIN]
    if plain and wanted.any() and not raw.curated:
        numbers = np.array([c.numbers if wanted.all() else c.numbers[wanted] for c in plain]).T
        check_no_codes(plain, numbers, wanted, are_genes=False)
    others, ids = other_columns(roles, most=None), roles.having("id")
    excluded = [column for each in options.exclude for column in raw.find(each, "--exclude")]
    unwanted = {column.name for column in (*excluded, *stated.values())}
    features = [column for column, role in role_of.items() if role == "feature"]
    made = [COMPONENTS, *(key.removesuffix(".axes") for key in arrays if key.endswith(".axes"))]
    values += 0.0  # which leaves no -0.0
    values[~np.isfinite(values)] = np.nan
    return SecondTable(
        name=name,
        features=features,
        measured=[column for column in features if column.partition("[")[0] not in made],
        values=values,
        wanted=wanted,
        ids=ids[0].text() if ids else row_numbers(len(values)).astype(object),
        others={column: own for column, own in others.items() if column not in unwanted},
        texts=sentences(roles, others),
        terms=svd.terms(X) if svd else None,
        genes=genes,
        annotated=cells,
        design={key: column.labels() for key, column in stated.items()},
    )


def _opened(X: Any, options: TableOptions) -> tuple[str, Any]:
    if isinstance(X, str) and (entry := registry.entries().get(X)):
        return X, registry.read_entry(entry)
    if not isinstance(X, str | PathLike):
        return "table", X
    # With columns named, the reader of AnnData fits no components of its own.
    path = existing_path(Path(X))
    return table_name(path), read_file(path, replace(options, columns=("",)))


def _spelt_as(raw: RawTable, fitted: Collection[str]) -> RawTable:
    """A name that differs from a fitted one only in case becomes that one."""
    lacking = {name.casefold(): name for name in sorted({*fitted} - {c.name for c in raw.columns})}
    names = (
        c.name if c.name in fitted else lacking.get(c.name.casefold(), c.name) for c in raw.columns
    )
    return replace(
        raw, columns=[replace(c, name=n) for c, n in zip(raw.columns, names, strict=True)]
    )


def _roles(raw: RawTable, role_of: Mapping[str, str], options: TableOptions) -> Roles:
    """Features, categories and the id are the run's. Other columns are judged as in a run."""
    fitted = {c.name: role_of[c.name] for c in raw.columns if c.name in role_of}
    features = tuple(name for name, role in fitted.items() if role in ("feature", "category"))
    id_name = options.id or next((name for name, role in fitted.items() if role == "id"), None)
    roles = assign_roles(raw, TableOptions(columns=features, id=id_name))
    for column in roles.having("feature"):
        if fitted.get(column.name) == "category":
            roles.of[column] = replace(roles.of[column], role="category")
        elif column.name not in fitted and "mds[0]" not in role_of:  # or it holds distances
            roles.ignore(column, "no feature of the run")
    return roles
