"""From the search's best layouts to labels for all rows, and to a fitter that repeats them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from starfold.base.arrays import NOISE, Ints, Outcome, compact, majority_homes
from starfold.base.workers import Dispatcher
from starfold.engine.components import LAYOUT_DIMENSIONS, leading_components
from starfold.engine.engines import ENGINES
from starfold.engine.geometry import Geometry
from starfold.methods.contract import Clustering
from starfold.methods.search import resolution, space
from starfold.methods.search.consensus import STAGE, Partition, consensus_partitions
from starfold.methods.search.space import Sweep
from starfold.points.adjacency import joined_to
from starfold.points.extend import extended, extended_strengths, is_outlier, propagated
from starfold.points.sample import SUBSET_SHARE, Sample
from starfold.points.score import NEIGHBOURS
from starfold.record.findings import Setting

_FLAT = 0.95  # of the variance: a table whose leading components hold this is its own layout


def one_fit(sample: Sample, dispatcher: Dispatcher, chosen: Setting) -> tuple[Clustering, Setting]:
    """The published way. Also gives the setting, with its sizes scaled to the fit."""
    rows = sample.fit_rows
    factor = len(rows) / len(sample.search_rows)
    setting = space.scaled(chosen, factor / SUBSET_SHARE, rows)
    dispatcher.prepare(rows.geometry)
    (fit,) = dispatcher.map(STAGE, _fit, [setting], sample)
    labels = extended(sample, fit["labels"])
    return Clustering(
        labels,
        Sweep.of(space.scaled(chosen, factor, rows)),
        fitted_rows=len(rows),
        strengths=extended_strengths(sample, labels, fit["strengths"]),
        cut=(round(setting.min_cluster_size * len(sample) / len(rows)), setting.selection_method),
    ), setting


def _fit(sample: Sample, setting: Setting) -> Outcome:
    engine, cut = ENGINES[sample.config.engine](), Sweep.of(setting).cuts[0]
    layout = engine.layout(
        sample.fit_rows.geometry(), space.umap_of(setting), sample.fit_seed(STAGE)
    )
    labels, strengths = engine.strengths(layout, setting.min_samples, cut)
    return {"labels": labels, "strengths": strengths}


def many_fits(sample: Sample, dispatcher: Dispatcher, finalists: Sequence[Sweep]) -> Clustering:
    """The default: the consensus of the finalists, with each part of the table at its own size."""
    rows, n_groups = sample.search_rows, sample.config.n_groups
    partitions, is_flat = _partitions(sample, dispatcher, finalists)
    rule = resolution.FLAT if is_flat else resolution.DEFAULT
    if sample.config.target_group_size:  # slices of that size were asked for
        rule = rule._replace(most_slices=np.inf)
    groups, links = resolution.choose(partitions, rule), rows.geometry().neighbours.index
    groups = resolution.settled(groups, links)
    finer = resolution.settled(resolution.choose(partitions, rule.finer, groups), links)
    if n_groups:
        groups = resolution.at_least(n_groups, partitions, groups, finer)
    labels, strengths = resolution.painted(groups, len(rows)), np.zeros(len(rows))
    for group in groups:
        strengths[group.rows] = partitions[group.partition].strengths[group.rows]
    sweeps = [partitions[group.partition].sweep.resized(2 * SUBSET_SHARE) for group in groups]
    fitter = Patchwork(tuple(sweeps), labels, n_groups)
    if n_groups:
        labels = extended(sample, _exactly(n_groups, rows.geometry(), labels))
    else:
        labels = np.where(is_outlier(sample.geometry().neighbours), NOISE, extended(sample, labels))
    return Clustering(
        labels,
        fitter,
        fitted_rows=len(rows),
        finer=extended(sample, resolution.painted(finer, len(rows))),
        strengths=extended_strengths(sample, labels, strengths) * (labels >= 0),
        cut=(min(len(group.rows) for group in groups) * len(sample) // len(rows), "eom"),
    )


def _partitions(
    sample: Sample, dispatcher: Dispatcher, finalists: Sequence[Sweep]
) -> tuple[list[Partition], bool]:
    """The consensus at every cut, and whether the table is flat."""
    rows = sample.search_rows
    leading = leading_components(rows.points, LAYOUT_DIMENSIONS)
    kept, whole = (each.var(axis=0, dtype=float).sum() for each in (leading, rows.points))
    is_flat = bool(kept > _FLAT * whole)
    if sample.config.target_group_size:
        ladders = [[each.resized(0.5 / SUBSET_SHARE) for each in finalists]]
    else:
        *sweeps, last = (each.for_halves(len(rows)) for each in finalists)
        ladders = [[*sweeps, replace(last, min_samples=3)]]  # some fits must see a group of ten
        ladders += [space.without_layout(len(rows))] * is_flat
    pooled = (consensus_partitions(sample, dispatcher, each, is_flat) for each in ladders)
    return [partition for ladder in pooled for partition in ladder], is_flat


def _exactly(n_groups: int, geometry: Geometry, labels: Ints) -> Ints:
    """Rows that no group reaches start as one more."""
    neighbours = geometry.neighbours.index[:, :NEIGHBOURS]
    labels = compact(propagated(labels, neighbours) - NOISE)
    return joined_to(n_groups, geometry.points, neighbours, labels)


@dataclass(frozen=True, eq=False)
class Patchwork:
    """A fitter that cuts each part of the table at the size at which its group was found."""

    sweeps: tuple[Sweep, ...]  # for each group
    groups: Ints  # of the search rows
    n_groups: int | None  # to which they are then joined
    n_partitions = 1

    @property
    def n_neighbors(self) -> int:
        return max(sweep.n_neighbors for sweep in self.sweeps)

    def fit(self, sample: Sample, geometry: Geometry, seed: int) -> Ints:
        distinct = sorted(dict.fromkeys(self.sweeps), key=lambda sweep: -sweep.cuts[0][0])
        sweep_of = np.array([*map(distinct.index, self.sweeps), NOISE])[self.groups[geometry.rows]]
        found: dict[Sweep, Ints] = {}
        for layout in dict.fromkeys(replace(sweep, cuts=()) for sweep in distinct):
            own = [sweep for sweep in distinct if replace(sweep, cuts=()) == layout]
            fit = replace(layout, cuts=tuple(sweep.cuts[0] for sweep in own)).fit(
                sample, geometry, seed
            )
            found |= dict(zip(own, fit, strict=True))
        labels, links = np.full(len(geometry), NOISE, np.int32), geometry.neighbours.index
        for at, sweep in enumerate(distinct):  # a smaller cluster overrides a larger
            clusters = propagated(found[sweep], links)
            # A cluster may reach into other parts of the table, so that merges show.
            is_kept = np.append(majority_homes(clusters, sweep_of) == at, False)[clusters]
            is_kept |= (sweep_of == at) & (labels < 0) & (clusters >= 0)
            labels[is_kept] = labels.max() + 1 + clusters[is_kept]
        return (_exactly(self.n_groups, geometry, labels) if self.n_groups else compact(labels))[
            None
        ]
