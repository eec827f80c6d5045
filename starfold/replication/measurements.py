"""The columns and genes that both sides have. Rows are the run's input rows, then the new ones."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.threads import side_by_side
from starfold.describe.covariates import categories
from starfold.describe.markers import gene_sums
from starfold.record.profiles import OTHER, other_columns
from starfold.record.replication import kept_features
from starfold.record.schema import Run
from starfold.replication.changes import Shifts, column_sums
from starfold.replication.design import Design
from starfold.tables.genes import Genes, Units
from starfold.tables.raw import check_memory
from starfold.tables.second import SecondTable

_AT_ONCE = 32  # columns


def find_shifts(
    run: Run, table: SecondTable, design: Design, winners: Ints, others: Ints, with_old: bool
) -> tuple[Shifts, list[str], bool]:
    """Also the columns that the run did not keep, and whether it kept no genes.

    `others` is `winners` without the rows of new groups.
    """
    count = len(run.record.groups)
    # A new group's rows are no part of an old group, unless that has left its place for theirs.
    shares = design.counts(others, count).sum(axis=1) / design.rows.sum(axis=1, keepdims=True)
    has_left = np.append(2 * shares.min(axis=0) < shares.max(axis=0), [False, False])
    labels = np.where(has_left[winners], winners, others)

    slots, size = design.slots(labels, count), design.rows.size * count
    columns, found, left_out = _columns(run, table, with_old), dict[str, Floats](), []
    while batch := {name: sides for name, *sides in islice(columns, _AT_ONCE)}:
        left_out += [name for name in batch if with_old and np.isnan(batch[name][0]).all()]
        each = side_by_side(
            lambda both: column_sums(np.r_[*both], slots, count, size), [*batch.values()]
        )
        found |= dict(zip(batch, each, strict=True))
    names = [*found]
    sums = np.moveaxis(
        np.reshape([*found.values()], (len(found), 4, *design.rows.shape, count)), 0, -1
    )
    genes, more = table.genes, None
    if genes and set(names) & set(genes.ids):  # the features may be the genes
        genes = None
    if genes and (more := _gene_sums(run, genes, design, labels, with_old)) is not None:
        sums, names = np.concatenate([sums, more], axis=-1), names + genes.symbols
    return Shifts.of(design, sums, names), left_out, bool(genes) and more is None


def _columns(run: Run, table: SecondTable, with_old: bool) -> Iterator[tuple[str, Floats, Floats]]:
    """The measured features, other quantities, and each category that shaped the groups."""
    arrays = run.arrays
    blank, old = np.full(len(arrays["labels"]), np.nan), {c.name: c for c in other_columns(arrays)}
    rows, features = kept_features(arrays)
    for name, stored, cells in zip(table.measured, features, table.values.T, strict=False):
        before = blank.copy()
        before[rows] = stored
        yield name, before, cells
    shaping = {column.name for column in run.record.table.columns if column.role == "category"}
    for name, cells in table.others.items():
        kept = old.get(name)
        if cells.dtype.kind == "f":  # a run keeps these in single precision
            before = kept.values if kept and kept.categories is None else blank
            yield name, before, cells.astype(np.float32 if with_old else float).astype(float)
        for level in categories(cells[cells != ""])[0] if name in shaping else ():
            before, levels = blank, kept.categories if kept else None
            if kept and levels and (level in levels or OTHER not in levels):
                before = np.append(np.equal(levels, level), np.nan)[kept.values]
            yield f"{name} = {level}", before, np.where(cells == "", np.nan, cells == level)


def _gene_sums(
    run: Run, genes: Genes, design: Design, labels: Ints, with_old: bool
) -> Floats | None:
    """As `column_sums`, with logarithms for ranks and their mean. None if the run has no like."""
    arrays, count = run.arrays, len(run.record.groups)
    slots, size = design.slots(labels, count)[len(arrays["labels"]) :], design.rows.size * count
    units = genes.units(slots >= 0)
    if with_old:
        if design.has_units or genes.layer not in [*arrays.get("genes.layer", ())]:
            return None
        if bool((units := Units(*arrays["genes.units"])).depth) != genes.are_counts:
            return None
    check_memory(size, len(genes.ids), copies=16)
    sums = gene_sums(genes.blocks(units), len(genes.ids), slots, size)[[0, 1, 2, 1], :-1]
    sums = sums.reshape(4, *design.rows.shape, count, len(genes.ids))
    sums[0] = design.counts(labels, count)[..., None]
    if with_old:
        place = {name: at for at, name in enumerate(arrays["genes.ids"])}
        where = np.array([place.get(name, -1) for name in genes.ids])
        sums[0, 0, 0] = np.outer([group.size for group in run.record.groups], where >= 0)
        sums[1:, 0, 0] = arrays["genes.sums"][[0, 1, 0]][..., where]
    sums[3] *= units.step / sums[0].clip(1)
    return sums
