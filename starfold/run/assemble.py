"""From a table and the method's evidence to a run."""

from collections import defaultdict
from dataclasses import fields, replace

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Floats, Ints, cross_cells
from starfold.base.config import Config
from starfold.base.seeds import derive, generator
from starfold.base.workers import Dispatcher
from starfold.catalogue.flags import raised_flags
from starfold.evidence.causes import find_causes
from starfold.evidence.consensus import association_matrix
from starfold.evidence.covariates import categories, covariate
from starfold.evidence.describe import percentile_bands, properties, typical_rows
from starfold.evidence.findings import Consensus, Evidence
from starfold.indices.external import adjusted_rand
from starfold.indices.summary import run_indices
from starfold.record.figure_data import (
    drawn_rows,
    feature_arrays,
    figure_arrays,
    telling_pair,
    without_voids,
)
from starfold.record.findings import ConsensusCheck, Metrics, Verdict
from starfold.record.levels import Branch
from starfold.record.schema import CrossTable, Group, Provenance, Record, Run
from starfold.run.explanations import explained
from starfold.run.metrics import evidence_metrics
from starfold.run.values import treatments
from starfold.samples.copies import structureless_copy
from starfold.samples.sample import Sample
from starfold.samples.scaling import Scaler
from starfold.tables.table import FILTERED, NONFINITE, Table

HEAT_MAP_ROWS = 600
TYPICAL_ROWS = 2_000
COPY_ROWS = 20_000
MOST_CLASSES = 1_000


def assemble(
    table: Table,
    sample: Sample,
    restore: Ints,
    evidence: Evidence,
    config: Config,
    seed: int,
    *,
    clusterer: str | None,
    provenance: Provenance,
    fingerprint: str,
    dispatcher: Dispatcher,
) -> Run:
    evidence = replace(evidence, map=without_voids(evidence.map))
    scaler, centres = sample.scaler, sample.centres
    points = sample.reduced(centres)[restore]
    arrays: dict[str, Array] = _row_arrays(table, evidence) | {
        **scaler.arrays(),
        "model.most_blanks": np.array(table.most_blanks),
        "model.points": points,
        "model.labels": evidence.labels,
        "model.levels": evidence.levels.labels,
    }
    labels = arrays["labels"]
    metrics = _table_metrics(table) | evidence_metrics(evidence, repeats(table), config)
    if space := sample.components:
        some = centres[:TYPICAL_ROWS]
        left_out, whole = space.left_out(some), some.var(axis=0, dtype=float).sum()
        arrays |= space.arrays() | {"model.components.left_out": np.array(np.median(left_out))}
        metrics["table.components"] = len(space.axes)
        metrics["table.variance_kept"] = round(max(1 - float(left_out.mean() / (whole or 1)), 0), 4)

    truth = cross_table = None
    if table.truth is not None:
        classes, truth = _known_classes(table.truth, labels)
        metrics |= truth_metrics(labels[truth >= 0], truth[truth >= 0])
        by_level = (
            truth_metrics(level[truth >= 0], truth[truth >= 0]) for level in arrays["levels"]
        )
        recoveries = [each["truth.recovery"] for each in by_level]
        metrics["truth.best_recovery"] = max((r for r in recoveries if r is not None), default=None)
        cross_table = _cross_table(labels, truth, classes)
    covariates = [covariate(name, column, labels) for name, column in table.covariates.items()]
    if covariates:
        strengths = [each.strength for each in covariates if each.strength is not None]
        metrics["covariates.strongest"] = max(strengths, default=None)
    indexing = dispatcher.aside(lambda: _indices(points, table.row_of, labels, truth, seed))
    sizes = [np.bincount(level[level >= 0]).tolist() for level in arrays["levels"]]
    tree = [replace(each, size=sizes[each.level][each.group]) for each in evidence.levels.tree]
    meaningful = None if table.scaling == "none" else table.features
    treated = dispatcher.aside(lambda: treatments(table, scaler))
    measured = centres[restore] if meaningful and space else points  # a cause may name a column
    causes = dispatcher.aside(
        lambda: find_causes(table.values, measured, evidence.labels, table.row_of, meaningful)
    )
    filled = sample.values[restore] if sample.has_blanks else table.values
    figures = dispatcher.aside(
        lambda: _figures(table, scaler.unwrapped(filled), evidence, config, seed)
    )
    groups = _groups(table, evidence, tree, points, scaler)
    arrays |= figures()
    telling = (each.column for group in groups for each in group.properties[:3])
    drawn = drawn_rows(arrays["levels"][-1], seed)
    arrays |= feature_arrays(table.values, table.features, table.row_of, drawn, [*telling])
    metrics |= indexing()

    record = Record(
        verdict=_verdict(evidence),
        metrics=metrics,
        flags=raised_flags(metrics),
        seed=seed,
        config=config,
        table=table.summary,
        treatments=treated(),
        causes=causes(),
        method="search" if evidence.search else "estimator" if evidence.consensus else "labels",
        clusterer=clusterer,
        search=evidence.search,
        calibration=evidence.calibration,
        consensus=_stored(evidence.consensus),
        groups=groups,
        level=evidence.levels.default,
        tree=tree,
        borders=evidence.levels.borders,
        cross_table=cross_table,
        covariates=covariates,
        provenance=provenance,
        fingerprint=fingerprint,
    )
    return explained(Run(record, arrays), table)


def _verdict(evidence: Evidence) -> Verdict:
    if not evidence.calibration:
        return "not_tested"
    return "groups_supported" if evidence.levels.labels[0].max() > 0 else "not_supported"


def _stored(consensus: Consensus | None) -> ConsensusCheck | None:
    names = (field.name for field in fields(ConsensusCheck))
    return consensus and ConsensusCheck(**{name: getattr(consensus, name) for name in names})


def _input_levels(table: Table, evidence: Evidence) -> Ints:
    """Levels x input rows. A row keeps its given label even if its repeats have another."""
    found, used = evidence.levels, table.row_of >= 0
    levels = np.where(used, found.labels[:, table.row_of], ABSENT).astype(np.int32)
    if evidence.input_labels is not None:
        outvoted = levels[found.default, used] != evidence.input_labels
        rows, labels = np.flatnonzero(used)[outvoted], evidence.input_labels[outvoted]
        levels[:, rows] = NOISE
        for level in range(found.default, -1, -1):
            levels[level, rows] = labels
            parents = [each.parent or 0 for each in found.tree if each.level == level]
            labels = np.array([*parents, NOISE])[labels]
    return levels


def repeats(table: Table) -> Ints:
    """How many input rows each distinct row stands for."""
    return np.bincount(table.row_of[table.row_of >= 0])


def _row_arrays(table: Table, evidence: Evidence) -> dict[str, Array]:
    """One entry for each input row, along the last axis. A repeat gets its row's result."""

    def spread(distinct: Array, dtype: np.typing.DTypeLike, left_out: float) -> Array:
        result = distinct.astype(dtype).take(table.row_of, axis=-1)
        result[..., table.row_of < 0] = left_out
        return result

    refits, levels = evidence.refits, _input_levels(table, evidence)
    smallest_type = np.min_scalar_type(-int(refits.labels.max(initial=1)) - 1)
    cut = {"consensus_labels": evidence.consensus.labels} if evidence.consensus else {}
    return {
        "ids": table.ids.astype(object),
        "left_out": table.left_out.astype(object),
        "labels": levels[evidence.levels.default],
        "levels": levels,
        "own_support": spread(refits.own_support, np.float32, np.nan),
        "unresolved": spread(refits.unresolved, np.float32, np.nan),
        "strength": spread(evidence.strengths, np.float32, np.nan),
        "map": spread(evidence.map.T, np.float32, np.nan),
        "refit_labels": spread(refits.labels, smallest_type, ABSENT),
        **{name: spread(labels, np.int32, ABSENT) for name, labels in cut.items()},
    }


def _table_metrics(table: Table) -> Metrics:
    distinct, columns = table.values.shape
    rows = int(np.count_nonzero(table.row_of >= 0))
    return {
        "table.rows": rows,
        "table.columns": columns,
        "table.distinct_rows": distinct,
        "table.repeated_rows": rows - distinct,
        "table.rows_nonfinite": table.summary.left_out.get(NONFINITE, 0),
        "table.rows_filtered": table.summary.left_out.get(FILTERED, 0),
    }


def _known_classes(truth: Array, labels: Ints) -> tuple[list[str], Ints]:
    """The classes' names, and each row's number among them: -1 if unknown or left out."""
    known = (truth != "") & (labels != ABSENT)
    codes = np.full(len(truth), -1)
    classes, codes[known] = categories(truth[known])
    return classes, codes


def truth_metrics(labels: Ints, truth: Ints) -> Metrics:
    if not len(labels):
        return {"truth.recovery": None, "truth.coverage": None}
    assigned = labels != NOISE
    coverage = float(assigned.mean())
    agreement = adjusted_rand(labels[assigned], truth[assigned]) if assigned.sum() > 1 else 0.0
    return {"truth.recovery": max(0.0, agreement) * coverage, "truth.coverage": coverage}


def _cross_table(labels: Ints, truth: Ints, classes: list[str]) -> CrossTable | None:
    if not 0 < len(classes) <= MOST_CLASSES:
        return None
    counts = np.zeros((labels.max() + 2, len(classes)), np.int64)
    group, known, rows, _ = cross_cells(labels[truth >= 0] - NOISE, truth[truth >= 0])
    counts[group + NOISE, known] = rows  # NOISE indexes the last row
    return CrossTable(classes, counts.tolist())


def _indices(points: Floats, row_of: Ints, labels: Ints, truth: Ints | None, seed: int) -> Metrics:
    """Over the used input rows, in an order that the input's order cannot change."""
    order = np.lexsort((row_of,) if truth is None else (truth, row_of))
    order = order[row_of[order] >= 0]
    ordered_truth = None if truth is None else truth[order]
    return run_indices(points[row_of[order]], labels[order], seed, ordered_truth)


def _groups(
    table: Table, evidence: Evidence, tree: list[Branch], points: Floats, scaler: Scaler
) -> list[Group]:
    refits, weights = evidence.refits, repeats(table)
    values = scaler.unwrapped(table.values)
    described = properties(values, table.features, weights, evidence.labels, refits)
    members = [np.flatnonzero(evidence.labels == label) for label in range(len(described))]
    typical = [typical_rows(points, rows, refits.own_support).tolist() for rows in members]
    id_of = _ids(table, [row for rows in typical for row in rows])
    bands, refitted = percentile_bands(refits.jaccard), len(refits.labels) > 0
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
            typical_ids=[id_of[row] for row in typical[label]],
        )
        for label, (rows, branch) in enumerate(zip(members, branches, strict=True))
    ]


def _ids(table: Table, distinct_rows: list[int]) -> dict[int, str]:
    """The least of each row's repeats' ids, which the input's order cannot change."""
    wanted = np.isin(table.row_of, distinct_rows)
    ids = defaultdict(list)
    for row, text in zip(table.row_of[wanted].tolist(), table.ids[wanted].tolist(), strict=True):
        ids[row].append(text)
    return {row: min(texts) for row, texts in ids.items()}


def _defined_mean(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else 0.0


def _figures(
    table: Table, filled: Floats, evidence: Evidence, config: Config, seed: int
) -> dict[str, Array]:
    drawn = generator(seed, "figures").permutation(len(table.values))
    paired, copied = np.sort(drawn[:HEAT_MAP_ROWS]), drawn[:COPY_ROWS]
    shown = telling_pair(filled, evidence.labels)
    values = filled[:, shown]
    return figure_arrays(
        values=values,
        features=[table.features[column] for column in shown],
        copies={
            family: structureless_copy(values[copied], family, derive(seed, "figures"))
            for family in config.null_families
        },
        layout=evidence.map,
        labels=evidence.labels,
        own_support=evidence.refits.own_support,
        association=association_matrix(evidence.refits.labels[:, paired])
        if evidence.consensus
        else None,
        association_labels=evidence.labels[paired],
    )
