"""A second sample, read in the terms of a fitted table."""

from collections.abc import Mapping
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
from starfold.tables.categories import BLANKS
from starfold.tables.cells import Kind
from starfold.tables.checks import check_no_codes
from starfold.tables.genes import Genes
from starfold.tables.load import existing_path, feature_values, named_as_fitted
from starfold.tables.objects import default_names, from_array, from_pandas, read_object
from starfold.tables.options import TableOptions
from starfold.tables.others import other_columns, sentences
from starfold.tables.precomputed import Coordinates
from starfold.tables.prepare import row_numbers, with_missing_codes, with_unique_names
from starfold.tables.raw import RawTable
from starfold.tables.readers import read_file, table_name
from starfold.tables.reduction import COMPONENTS, Reduction
from starfold.tables.roles import assign_roles
from starfold.tables.sparse import Directions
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
    name, genes = "table", None
    if isinstance(X, str) and (entry := registry.entries().get(X)):
        name, X = X, registry.read_entry(entry)
    elif isinstance(X, str | PathLike):
        # With columns named, the reader of AnnData fits no components of its own.
        path = existing_path(Path(X))
        name, X = table_name(path), read_file(path, replace(options, columns=("",)))
    data = Annotated.of(X) if is_annotated(X) else getattr(X, "annotated", None)
    if isinstance(data, Annotated):
        raw, X = (
            RawTable(from_pandas(data.obs)),
            features_of(data, summary, Reduction.stored_in(arrays)),
        )
        layers = [*arrays.get("genes.layer", ()), "raw", "X"]
        genes = next((data.genes(layer) for layer in layers if layer in data.layers), None)
    elif Directions.stored_in(arrays):
        data, raw = None, RawTable([])
    else:
        data, raw = None, X if isinstance(X, RawTable) else read_object(X)
    raw = given = with_missing_codes(with_unique_names(raw), options.missing)
    stated = {k: raw.find_one(v, f"--{k}") for k, v in design.items() if isinstance(v, str)}
    if raw.columns and data is None:
        known = {column.name for column in summary.columns}
        kept = [c for c in raw.columns if c.name in known or c not in stated.values()]
        X = raw = replace(raw, columns=kept)
        if not Coordinates.stored_in(arrays):
            is_named = [column.name for column in kept] != default_names(len(kept))
            X = raw = named_as_fitted(raw, is_named, summary, arrays)
    values = feature_values(X, summary, arrays)
    values = np.where(np.isfinite(values), values + 0.0, np.nan)
    for key in design.keys() - stated.keys():
        if np.shape(design[key]) != (len(values),):
            raise InputError(f"{key} must be a column's name, or hold one value for each new row")
        stated[key] = from_array(key, design[key])[0]
    wanted = rows_where(given, options.where) if options.where else np.ones(len(values), bool)

    role_of = {column.name: column.role for column in summary.columns}
    fitted = {c.name: role_of[c.name] for c in raw.columns if c.name in role_of}
    features = tuple(name for name, role in fitted.items() if role == "feature")
    id_name = options.id or next((name for name, role in fitted.items() if role == "id"), None)
    roles = assign_roles(raw, TableOptions(columns=features, id=id_name, exclude=options.exclude))
    measured = [c for c in raw.columns if c.name in features and c.kind == Kind.PLAIN]
    if measured and wanted.any() and not raw.curated:
        check_no_codes(measured, np.array([c.numbers[wanted] for c in measured]).T, False)
    for column in set(roles.having("feature")) - {c for c in raw.columns if c.name in features}:
        if not Coordinates.stored_in(arrays):
            roles.ignore(column, "no feature of the run")
    others = other_columns(roles)
    others |= {c.name: c.labels(BLANKS) for c in raw.columns if fitted.get(c.name) == "category"}
    texts, ids = sentences(roles, others), roles.having("id")
    unwanted = {c.name for c in stated.values()} | {
        c.name for name in options.exclude for c in raw.find(name, "--exclude")
    }
    names = [name for name, role in role_of.items() if role == "feature"]
    made = [COMPONENTS, *(key.removesuffix(".axes") for key in arrays if key.endswith(".axes"))]
    return SecondTable(
        name=name,
        features=names,
        measured=[name for name in names if name.partition("[")[0] not in made],
        values=values,
        wanted=wanted,
        ids=ids[0].text() if ids else row_numbers(len(values)).astype(object),
        others={name: cells for name, cells in others.items() if name not in unwanted},
        texts=texts,
        genes=genes,
        annotated=data,
        design={key: column.labels() for key, column in stated.items()},
    )
