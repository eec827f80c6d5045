"""From a table to the sample that is fitted, with an account of what that does to each column.

Each `config` here has been through `budget.resolved`.
"""

from functools import partial

import numpy as np

from starfold.base import seeds
from starfold.base.arrays import Floats, Ints
from starfold.base.config import Config
from starfold.base.errors import InputError
from starfold.points.blanks import blank_cells
from starfold.points.sample import Sample, Sampler
from starfold.points.scaling import Scaler
from starfold.record.treatments import Treatment
from starfold.run.rows import repeats
from starfold.tables.table import Table

_LIGHT, _HEAVY = 0.5, 1.2  # weights between these are not reported
_FAR = 5.6  # 10 sigma, once the tail is compressed


def fitted_rows(table: Table, config: Config) -> Ints:
    """The rows of `table.values` that are fitted. Repeats count only if they can be spread."""
    counted = table.counted if config.scaling == "adaptive" else 1
    rows = np.arange(len(table.values)).repeat(counted)
    if len(rows) < config.min_rows <= table.counted.sum():
        raise InputError(
            f"the table has only {len(rows)} distinct rows, and the minimum is {config.min_rows}; "
            "leave scaling at its default, under which repeated rows count"
        )
    return rows


def fit_scaler(table: Table, config: Config) -> Scaler:
    rows = fitted_rows(table, config)
    values = table.values if len(rows) == len(table.values) else table.values[rows]
    return Scaler.fit(values, config.scaling, config.metric, table.angles, table.jitter)


def as_sample(
    table: Table, config: Config, seed: int, sampler: Sampler | None, scaler: Scaler | None
) -> tuple[Sample, Ints]:
    """The sample, and the row of it that stands for each of `table.values`."""
    rows, scaler = fitted_rows(table, config), scaler or fit_scaler(table, config)
    order = rows[seeds.generator(seed, "rows").permutation(len(rows))]
    twin_of = None
    if len(order) == len(table.values):
        restore = np.argsort(order)
    else:  # of identical rows, the one that is spread least gives all their label
        cells = table.values[order]
        moves = Sample(cells, rows, config, seed, fitted=scaler).placed - scaler.place(cells)
        ranking = np.lexsort((np.nansum(np.square(moves), axis=1), order))
        restore = ranking[np.searchsorted(rows, np.arange(len(table.values)))]
        twin_of = restore[order]
    sample = Sample(
        table.values,
        restore[table.row_of[table.row_of >= 0]],
        config,
        seed,
        order,
        errors=None if table.errors is None else table.errors[order],
        sampler=None if sampler is None else partial(_in_order, sampler, restore, order),
        fitted=scaler,
        twin_of=twin_of,
    )
    return sample, restore


def _in_order(
    sampler: Sampler, restore: Ints, order: Ints, cells: Floats, rng: np.random.Generator
) -> Floats:
    sampled = np.asarray(sampler(cells[restore], rng))
    return sampled[order] if sampled.shape[:1] == restore.shape else sampled


def treatments(table: Table, scaler: Scaler) -> list[Treatment]:
    """Cells are counted in the input's rows."""
    weights, names = repeats(table), table.features
    rows, columns = blank_cells(table.values)
    blanks = np.bincount(columns, weights[rows], len(names)).astype(int).tolist()
    found = [Treatment(name, "blanks", n) for name, n in zip(names, blanks, strict=True) if n]
    if (transforms := scaler.transforms) is None:
        return found
    reach = np.abs(scaler.place(table.values))
    far = reach > (_FAR * transforms.weight).astype(np.float32)
    with_far = set(np.flatnonzero(far.any(axis=0)).tolist())
    for at, name in enumerate(names):
        if at in scaler.repeats:
            found.append(Treatment(name, "repeat", source=names[scaler.repeats[at]]))
            continue
        if table.jitter is not None and table.jitter[at]:
            found.append(Treatment(name, "jitter"))
            continue
        cells, levels = table.values[:, at], int(transforms.starts[at + 1] - transforms.starts[at])
        if transforms.period[at]:
            found.append(Treatment(name, "angle", value=float(transforms.cut[at])))
        if transforms.logged[at] and (cells < 0).any():
            found.append(Treatment(name, "arcsinh", value=float(scaler.spread[at])))
        elif transforms.logged[at]:
            found.append(Treatment(name, "log"))
        if transforms.few[at]:
            found.append(Treatment(name, "steps", levels))
        elif levels:
            found.append(Treatment(name, "rounded"))
        if not np.isnan(pile := float(transforms.pile[at])):
            found.append(Treatment(name, "pile", int(weights[cells == pile].sum()), pile))
        if not _LIGHT <= (weight := round(float(transforms.weight[at]), 2)) <= _HEAVY:
            found.append(Treatment(name, "light" if weight < 1 else "heavy", value=weight))
        if at in with_far and not transforms.few[at]:
            farthest = float(cells[np.nanargmax(reach[:, at])])
            found.append(Treatment(name, "far", int(weights[far[:, at]].sum()), farthest))
    return found
