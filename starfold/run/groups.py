"""The default level's groups, as a record describes them."""

from collections import defaultdict

import numpy as np

from starfold.base.arrays import ABSENT, Array, Floats, Ints, members
from starfold.describe.bands import percentile_bands
from starfold.describe.properties import properties, typical_rows
from starfold.describe.words import excerpt, telling_columns, telling_words
from starfold.points.scaling import Scaler
from starfold.record.figure_data import drawn_rows
from starfold.record.labels import as_written
from starfold.record.levels import Branch
from starfold.record.profiles import Word
from starfold.record.schema import FIRM, Group
from starfold.run.evidence import Evidence
from starfold.run.rows import repeats
from starfold.tables.raw import Terms
from starfold.tables.table import Table

TYPICAL_TEXTS = 3


def described_groups(
    table: Table, evidence: Evidence, tree: list[Branch], points: Floats, scaler: Scaler
) -> list[Group]:
    refits, weights = evidence.refits, repeats(table)
    values = scaler.unwrapped(table.values)
    named = len(table.features) if table.jitter is None else np.count_nonzero(table.jitter == 0)
    embedding = table.metric == "cosine"
    described = properties(
        values[:, :named], table.features[:named], weights, evidence.labels, refits, embedding
    )
    found = members(evidence.labels)
    inside = [found.get(label, np.empty(0, int)) for label in range(len(described))]
    typical = [typical_rows(points, rows, refits.own_support).tolist() for rows in inside]
    ids = typical_cells(table.ids, table.row_of, typical)
    words = words_of(table.texts, table.terms, table.row_of, evidence.labels)
    texts = [] if table.texts is None else typical_cells(table.texts, table.row_of, typical)
    bands, refitted = percentile_bands(refits.jaccard), len(refits.labels) > 0
    firm = weights * (as_written(refits.own_support.astype(np.float32)) >= FIRM)
    branches = [each for each in tree if each.level == evidence.levels.default]
    return [
        Group(
            label=label,
            size=branch.size,
            status=branch.status,
            p=branch.p,
            name=branch.name,
            recurrence=_defined_mean(refits.jaccard[:, label]) if refitted else None,
            recurrence_band=bands[label] or ((0.0, 0.0) if refitted else None),
            own_support=_defined_mean(np.repeat(refits.own_support[rows], weights[rows]))
            if refitted
            else None,
            properties=described[label],
            typical_ids=ids[label],
            firm_rows=int(firm[rows].sum()) if refitted else None,
            words=words[label],
            typical_texts=different_texts(texts[label]) if texts and any(words) else [],
        )
        for label, (rows, branch) in enumerate(zip(inside, branches, strict=True))
    ]


def typical_cells(column: Array, row_of: Ints, typical: list[list[int]]) -> list[list[str]]:
    """Of each row's repeats the least cell, which the input's order cannot change."""
    wanted = np.isin(row_of, [row for rows in typical for row in rows])
    cells = defaultdict(list)
    for row, text in zip(row_of[wanted].tolist(), column[wanted].tolist(), strict=True):
        cells[row].append(text)
    return [[min(cells[row]) for row in rows] for rows in typical]


def words_of(
    texts: Array | None, terms: Terms | None, row_of: Ints, labels: Ints
) -> list[list[Word]]:
    """Of a long table only a sample is read, which has some rows of every group."""
    if texts is None and terms is None:
        return [[] for _ in range(labels.max() + 1)]
    order = np.argsort(row_of, kind="stable")
    ordered = np.append(labels, ABSENT)[row_of[order]]
    read = drawn_rows(ordered, seed=0)
    if texts is not None:
        return telling_words(texts[order[read]].tolist(), ordered[read])
    assert terms is not None
    return telling_columns(terms.matrix[order[read]], terms.names, ordered[read])


def different_texts(texts: list[str]) -> list[str]:
    return [*dict.fromkeys(excerpt(text) for text in texts if text)][:TYPICAL_TEXTS]


def _defined_mean(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else 0.0
