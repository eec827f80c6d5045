"""What each new group is, in the terms in which a run describes its own."""

import numpy as np

from starfold.base.arrays import ABSENT, Floats, Ints, members
from starfold.describe.markers import gene_sums, markers
from starfold.describe.profiles import explain
from starfold.describe.properties import properties, typical_rows
from starfold.record.profiles import Markers, Profile
from starfold.record.schema import Group
from starfold.replication.samples import Rows
from starfold.run.groups import different_texts, typical_cells, words_of
from starfold.stability.refits import grade
from starfold.tables.second import SecondTable


def describe_new(
    table: SecondTable, new: Rows, novel: Ints, p_values: Floats
) -> tuple[list[Group], list[Markers], list[Profile]]:
    """`novel` labels the new points. Each group is set against all other new rows."""
    if novel.max() < 0:
        return [], [], []
    labels, marked = new.spread(novel), []
    used = labels != ABSENT
    no_refits = grade(np.empty((0, used.sum()), np.int32), labels[used])
    values = table.values[used, : len(table.measured)]
    described = properties(
        values, table.measured, np.ones(len(values), int), labels[used], no_refits
    )
    support = np.zeros(len(novel))
    typical = [typical_rows(new.points, rows, support).tolist() for rows in members(novel).values()]
    ids = typical_cells(table.ids, new.row_of, typical)
    words = words_of(table.texts, table.terms, new.row_of, novel)
    texts = [] if table.texts is None else typical_cells(table.texts, new.row_of, typical)
    if genes := table.genes:
        units = genes.units(used)
        sums = gene_sums(genes.blocks(units), len(genes.ids), labels, len(typical))
        marked = markers(sums, units.step, genes.symbols, labels, ())
    groups = [
        Group(
            label,
            int(np.count_nonzero(labels == label)),
            None,
            None,
            None,
            described[label],
            ids[label],
            p=float(p_values[label]),
            words=words[label],
            typical_texts=different_texts(texts[label]) if texts else [],
        )
        for label in range(len(typical))
    ]
    return groups, marked, explain({}, table.others | table.design, labels)[0]
