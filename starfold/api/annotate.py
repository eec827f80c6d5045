"""A run's results, written into the AnnData that it was about."""

from typing import Any

import numpy as np

from starfold.base.arrays import ABSENT, Array, Ints
from starfold.base.errors import InputError
from starfold.record.schema import Run
from starfold.tables.annotated import is_annotated


def annotate(run: Run, index: Any, adata: Any, key: str) -> None:
    """`index` is that of the table that was given, if it had one."""
    if not is_annotated(adata):
        raise InputError("annotate takes AnnData; for a DataFrame, assign columns of result.rows")
    rows = _rows_of_cells(run, index, adata)

    def aligned(array: Array, absent: float) -> Array:
        return np.where(rows >= 0, array[..., rows], absent).astype(array.dtype)

    earlier = adata.uns.get(key, {})
    for name in earlier.get("columns", []) if hasattr(earlier, "get") else []:
        adata.obs.drop(columns=name, errors="ignore", inplace=True)
        adata.uns.pop(f"{name}_colors", None)
    names = [group.name or str(group.label) for group in run.record.groups]
    columns = {key: _as_categories(aligned(run.arrays["labels"], ABSENT), names)}
    for level, labels in enumerate(run.arrays.get("levels", [])):
        numbers = [str(group) for group in range(labels.max() + 1)]
        columns[f"{key}_level_{level}"] = _as_categories(aligned(labels, ABSENT), numbers)
    if "own_support" in run.arrays and not np.isnan(run.arrays["own_support"]).all():
        columns[f"{key}_support"] = aligned(run.arrays["own_support"], np.nan)
    for name, cells in columns.items():
        adata.obs[name] = cells
    adata.obsm[f"X_{key}"] = np.ascontiguousarray(aligned(run.arrays["map"], np.nan).T)
    record = run.record
    adata.uns[key] = {"verdict": record.verdict, "seed": record.seed, "columns": list(columns)}


def _rows_of_cells(run: Run, index: Any, adata: Any) -> Ints:
    """Each cell's row of the run, or -1."""
    import pandas as pd

    cells = adata.obs_names
    id_column = next((c.name for c in run.record.table.columns if c.role == "id"), None)
    if index is None and id_column in adata.obs:
        cells = pd.Index(adata.obs[id_column].astype(str))
    by_position = id_column is None if index is None else index.equals(pd.RangeIndex(len(index)))
    fitted = pd.Index(run.arrays["ids"] if index is None else index).astype(str)
    if len(fitted) == len(cells) and (by_position or (fitted == cells).all()):
        return np.arange(len(cells))
    if by_position:
        raise InputError(
            f"the run has {len(fitted):,} rows without names, and this AnnData has {len(cells):,} "
            "cells; give the one that the rows came from"
        )
    if not fitted.is_unique:
        raise InputError("the run's cells share names; give them in the order that they had")
    rows: Ints = fitted.get_indexer(cells)
    if (rows < 0).all():
        raise InputError(f"no cell has a name that the run has, such as {fitted[0]!r}")
    return rows


def _as_categories(labels: Ints, names: list[str]) -> Any:
    import pandas as pd

    cells = np.array([*names, None, "noise"], object)[labels]  # ABSENT is -2, and NOISE -1
    categories = list(dict.fromkeys([*names, "noise"]))
    return pd.Categorical(cells, categories).remove_unused_categories()
