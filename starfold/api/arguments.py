"""From what Python callers pass to what a run takes."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import asdict, fields, replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from starfold.base.arrays import Floats
from starfold.base.config import Config
from starfold.base.errors import InputError, nearest
from starfold.tables.annotated import is_annotated
from starfold.tables.load import load_table, table_from_memory
from starfold.tables.objects import from_array, is_instance
from starfold.tables.options import TableOptions
from starfold.tables.others import as_covariate
from starfold.tables.second import feature_values
from starfold.tables.table import Table

RandomState = int | np.random.Generator | np.random.RandomState | None
UserSampler = Callable[[Any, np.random.Generator], Any]


def as_seed(random_state: RandomState) -> int:
    """None draws a fresh seed, which the record keeps."""
    if isinstance(random_state, Integral):
        return int(random_state)
    if not isinstance(random_state, np.random.Generator | np.random.RandomState | None):
        raise InputError(f"random_state is {random_state!r}; give a whole number or a generator")
    source = np.random.default_rng() if random_state is None else random_state
    return int.from_bytes(source.bytes(4)) >> 1


def as_config(config: Config | None) -> Config:
    if not isinstance(config, Config | None):
        raise InputError(f"config is a {type(config).__name__}; give a starfold.Config")
    return config or Config()


def as_table(
    X: Any, errors: Any, truth: Any, against: Any, given: Mapping[str, Any], config: Config
) -> Table:
    min_rows, metric = config.min_rows, config.metric
    known = [field.name for field in fields(TableOptions)]
    for name in given.keys() - known:
        in_config = name in asdict(Config())
        remedy = "set it in Config" if in_config else f"the nearest are {nearest(name, known)}"
        raise InputError(f"there is no argument {name!r}; {remedy}")
    if np.ndim(against) == 1 and len(against) >= min_rows:  # one column's values, and not names
        against = {getattr(against, "name", None) or "against": against}
    beside = dict(against) if hasattr(against, "keys") else {}
    options = TableOptions(**given, against=() if beside else against)
    if not isinstance(X, str | PathLike):
        table = table_from_memory(
            X, options, errors=errors, truth=truth, min_rows=min_rows, metric=metric
        )
    elif errors is None and isinstance(truth, str | None):
        source = X if isinstance(X, str) else Path(X)
        table = load_table(source, replace(options, truth=truth), min_rows=min_rows, metric=metric)
    else:
        raise InputError("a file's errors and known classes must be columns of that file")
    covariates = dict(table.covariates)
    for name, cells in beside.items():
        column = from_array(str(name), for_each_row(repr(name), cells, table))[0]
        covariates[str(name)] = as_covariate(column)
    return replace(table, covariates=covariates)


def index_of(X: Any) -> Any:
    """The pandas index of a DataFrame's rows or of AnnData's cells, or None."""
    if is_annotated(X):
        return X.obs_names
    return X.index if is_instance(X, "pandas", "DataFrame") else None


def for_each_row(name: str, cells: Any, table: Table) -> Any:
    if np.shape(cells) != table.row_of.shape:
        raise InputError(
            f"{name} has shape {np.shape(cells)}; give one for each of the "
            f"{len(table.row_of):,} rows, or a column's name"
        )
    return cells


def as_source_code(
    config: Config, seed: int, data: Mapping[str, Any], options: Mapping[str, Any]
) -> str:
    """The arguments that repeat a call. Data stands as its argument's name."""
    default = asdict(Config())
    changed = [f"{k}={value!r}" for k, value in asdict(config).items() if value != default[k]]
    parts = [f"config=starfold.Config({', '.join(changed)})"] if changed else []
    parts.append(f"random_state={seed}")
    for name, value in data.items():
        if value is not None:
            parts.append(f"{name}={repr(value) if isinstance(value, str) else name}")
    table_options = TableOptions(**options)
    parts += [f"{name}={getattr(table_options, name)!r}" for name in options]
    return "".join(f", {part}" for part in parts)


class RowSampler:
    """Shows a user's sampler the user's own table, where the method has sorted distinct rows."""

    def __init__(self, sampler: UserSampler, X: Any, table: Table) -> None:
        if isinstance(X, str | PathLike) or not callable(sampler):
            raise InputError("a sampler is a function of (X, rng), and needs X in memory")
        if table.reduction is not None:
            raise InputError(
                "a sampler cannot perturb an input that is reduced; give it components"
            )
        self._sampler, self._X, self._summary = sampler, X, table.summary
        self._rows = len(table.row_of)
        distinct, first = np.unique(table.row_of, return_index=True)
        self._first = first[distinct >= 0]

    def __call__(self, values: Floats, rng: np.random.Generator) -> Floats:
        sampled = feature_values(self._sampler(copy.deepcopy(self._X), rng), self._summary)
        if len(sampled) != self._rows or not np.all(
            np.isfinite(sampled[self._first]) | np.isnan(values)
        ):
            raise InputError(f"the sampler must return X's {self._rows} rows, with finite features")
        return sampled[self._first]
