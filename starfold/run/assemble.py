"""From a table and the method's evidence to a run."""

from dataclasses import fields, replace

import numpy as np

from starfold.base.arrays import ABSENT, Array, Floats, Ints
from starfold.base.config import Config
from starfold.base.seeds import derive
from starfold.base.workers import Dispatcher
from starfold.catalogue.flags import raised_flags
from starfold.describe.causes import find_causes
from starfold.describe.covariates import covariate
from starfold.describe.markers import gene_sums, markers
from starfold.describe.profiles import explain
from starfold.describe.words import excerpt
from starfold.engine.neighbours import squared_distances
from starfold.points.copies import structureless_copy
from starfold.points.sample import Sample
from starfold.record.figure_data import (
    HEAT_CELLS,
    association_arrays,
    density_arrays,
    drawn_rows,
    feature_arrays,
    map_arrays,
    places_in_group,
    telling_pair,
    without_voids,
)
from starfold.record.findings import ConsensusCheck, Metrics
from starfold.record.profiles import column_arrays
from starfold.record.replication import kept_arrays
from starfold.record.schema import Provenance, Record, Run
from starfold.run.evidence import Evidence
from starfold.run.groups import described_groups
from starfold.run.indices import run_indices
from starfold.run.metrics import evidence_metrics
from starfold.run.rows import row_arrays
from starfold.run.truth import against_truth
from starfold.run.values import treatments
from starfold.stability.consensus import Consensus, association_matrix
from starfold.tables.table import Table

HEAT_MAP_ROWS = 600
TYPICAL_ROWS = 2_000
COPY_ROWS = 20_000
PAIR_CELLS = 400_000  # that are read to choose the two columns of a figure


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
    scaler, centres, levels = sample.scaler, sample.centres, evidence.levels
    points = (sample.reduced(centres) if scaler.has_ties else sample.points)[restore]
    arrays = row_arrays(table, evidence)
    labels, metrics = arrays["labels"], evidence_metrics(table, evidence, config)

    # What `predict` needs.
    arrays |= scaler.arrays() | {
        "model.most_blanks": np.array(table.most_blanks),
        "model.points": points,
        "model.row_of": table.row_of.astype(np.int32),
        "model.labels": evidence.labels,
        "model.levels": levels.labels,
    }
    if table.reduction:
        arrays |= table.reduction.arrays()
    if space := sample.components:
        some = centres[:TYPICAL_ROWS]
        left_out, whole = space.left_out(some), some.var(axis=0, dtype=float).sum()
        arrays |= space.arrays() | {"model.components.left_out": np.array(np.median(left_out))}
        arrays["model.components.lengths"] = squared_distances(centres, space.centre)[restore]
        metrics["table.components"] = len(space.axes)
        metrics["table.variance_kept"] = round(max(1 - float(left_out.mean() / (whole or 1)), 0), 4)

    # The groups against what took no part in the fit.
    truth = cross_table = None
    if table.truth is not None:
        truth, recovery, cross_table = against_truth(table.truth, arrays["levels"], levels.default)
        metrics |= recovery
    covariates = [covariate(name, column, labels) for name, column in table.covariates.items()]
    if covariates:
        strengths = [each.strength for each in covariates if each.strength is not None]
        metrics["covariates.strongest"] = max(strengths, default=None)

    # These run on other threads while the groups are described.
    indices = dispatcher.submit(lambda: _indices(points, table.row_of, labels, truth, seed))
    treated = dispatcher.submit(lambda: treatments(table, scaler))
    names = None if table.scaling == "none" else table.features
    measured = centres[restore] if names and space else points  # a cause may name a column
    causes = dispatcher.submit(
        lambda: find_causes(table.values, measured, evidence.labels, table.row_of, names)
    )
    figures = dispatcher.submit(lambda: _figures(table, sample, restore, evidence))

    sizes = [np.bincount(level[level >= 0]).tolist() for level in arrays["levels"]]
    tree = [replace(each, size=sizes[each.level][each.group]) for each in levels.tree]
    groups = described_groups(table, evidence, tree, points, scaler)
    profiles, columns = explain(table.covariates, table.others, labels)
    marked = []
    if (genes := table.genes) and groups:
        units = genes.units(labels != ABSENT)
        sums = gene_sums(genes.blocks(units), len(genes.ids), labels, len(groups))
        borders = [(each.a, each.b) for each in levels.borders if each.level == levels.default]
        marked = markers(sums, units.step, genes.symbols, labels, borders)
        arrays |= {  # for a second sample to be compared with
            "genes.layer": np.array([genes.layer], object),
            "genes.ids": np.array(genes.ids, object),
            "genes.units": np.array(units, float),
            "genes.sums": sums[1:, :-1],
        }

    # What the report draws, and what `replicate` compares.
    telling = [each.column for group in groups for each in group.properties[:3]]
    drawn = drawn_rows(arrays["levels"][-1], seed)
    arrays |= feature_arrays(table.values, table.features, table.row_of, drawn, telling)
    arrays |= kept_arrays(table.values, table.row_of, arrays["drawn.values"].size, seed)
    if table.texts is not None and any(group.words for group in groups):
        arrays["drawn.texts"] = np.array([*map(excerpt, table.texts[drawn])], object)
    arrays |= column_arrays(columns) | figures()
    metrics |= indices()

    record = Record(
        verdict="groups_supported" if levels.labels[0].max() > 0 else "not_supported",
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
        level=levels.default,
        tree=tree,
        borders=levels.borders,
        cross_table=cross_table,
        covariates=covariates,
        profiles=profiles,
        markers=marked,
        provenance=provenance,
        fingerprint=fingerprint,
    )
    return Run(record, arrays)


def _stored(consensus: Consensus | None) -> ConsensusCheck | None:
    names = (field.name for field in fields(ConsensusCheck))
    return consensus and ConsensusCheck(**{name: getattr(consensus, name) for name in names})


def _indices(points: Floats, row_of: Ints, labels: Ints, truth: Ints | None, seed: int) -> Metrics:
    """Over the used input rows, in an order that the input's order cannot change."""
    order = np.lexsort((row_of,) if truth is None else (truth, row_of))
    order = order[row_of[order] >= 0]
    ordered_truth = None if truth is None else truth[order]
    repeated = points if len(order) == len(points) else points[row_of[order]]
    return run_indices(repeated, labels[order], seed, ordered_truth)


def _figures(table: Table, sample: Sample, restore: Ints, evidence: Evidence) -> dict[str, Array]:
    filled = sample.scaler.unwrapped(sample.values[restore] if sample.has_blanks else table.values)
    drawn = sample.generator("figures").permutation(len(table.values))
    in_turn = np.argsort(
        places_in_group(evidence.labels[drawn].clip(max=HEAT_CELLS)), kind="stable"
    )
    paired, copied = np.sort(drawn[in_turn[:HEAT_MAP_ROWS]]), drawn[:COPY_ROWS]
    some = drawn[: max(PAIR_CELLS // len(table.features), 100)]
    shown = telling_pair(filled[some], evidence.labels[some])
    values = filled[:, shown]
    copies: dict[str, Floats] = {
        family: structureless_copy(values[copied], family, derive(sample.seed, "figures"))
        for family in sample.config.null_families
    }
    arrays = map_arrays(evidence.map, evidence.labels, evidence.refits.own_support)
    arrays |= density_arrays(values, [table.features[column] for column in shown], copies)
    if evidence.consensus:
        association = association_matrix(evidence.refits.labels[:, paired])
        arrays |= association_arrays(association, evidence.labels[paired])
    return arrays
