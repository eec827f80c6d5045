"""The groups in the terms of everything else that the table holds."""

from dataclasses import replace

import numpy as np

from starfold.base.arrays import ABSENT
from starfold.describe.markers import gene_sums, markers
from starfold.describe.profiles import explain
from starfold.record.profiles import column_arrays
from starfold.record.schema import Run
from starfold.tables.table import Table


def explained(run: Run, table: Table) -> Run:
    record, labels = run.record, run.arrays["labels"]
    profiles, columns = explain(table.covariates, table.others, labels)
    arrays = column_arrays(columns) | (table.reduction.arrays() if table.reduction else {})
    if (genes := table.genes) and record.groups:
        units = genes.units(labels != ABSENT)
        sums = gene_sums(genes.blocks(units), len(genes.ids), labels, len(record.groups))
        borders = [(b.a, b.b) for b in record.borders if b.level == record.level]
        record = replace(record, markers=markers(sums, units.step, genes.symbols, labels, borders))
        arrays |= {  # for a second sample to be compared with
            "genes.layer": np.array([genes.layer], object),
            "genes.ids": np.array(genes.ids, object),
            "genes.units": np.array(units, float),
            "genes.sums": sums[1:, :-1],
        }
    return Run(replace(record, profiles=profiles), run.arrays | arrays)
