"""Looking inside each group: for clumps, and for parts with a valley between them."""

from dataclasses import replace

import numpy as np

from starfold.base.arrays import NOISE, Ints, Outcome
from starfold.base.workers import Dispatcher
from starfold.engine.engines import FastEngine, UmapSettings
from starfold.engine.start import principal_components
from starfold.evidence.borders import LINKS, separating_chance
from starfold.evidence.clumps import LEAST_ROWS, find_clumps
from starfold.evidence.joins import Neighbourhood, members, territories
from starfold.samples.sample import Sample

STAGE = "levels"
_LAYOUT = UmapSettings(15, 0.0, 3, 0.5)


def split(sample: Sample, dispatcher: Dispatcher, labels: Ints, pieces: int) -> Ints:
    """Number the parts of all the groups. A part has at least 1/`pieces` of its group's rows,
    unless it is a clump."""
    groups = [rows for rows in members(labels).values() if len(rows) >= 2 * LEAST_ROWS]
    groups.sort(key=len, reverse=True)
    tasks = [(rows, pieces) for rows in groups]
    parts = labels.copy()
    for rows, found in zip(groups, dispatcher.map(STAGE, _split, tasks, sample), strict=True):
        parts[rows] = parts.max() + 1 + found["parts"]
    return renumbered(parts)


def renumbered(labels: Ints) -> Ints:
    """The same groups in the same order, with no number unused."""
    used = np.bincount(labels - NOISE)[1:] > 0
    return np.append(used.cumsum() - 1, NOISE).astype(np.int32)[labels]


def _split(sample: Sample, task: tuple[Ints, int]) -> Outcome:
    rows, pieces = task
    chance, points = separating_chance(sample.config.alpha), sample.points[rows]
    geometry = sample.geometry().subset(rows, _LAYOUT.n_neighbors)
    geometry = replace(geometry, components=principal_components(points))
    engine, size = FastEngine(), max(LEAST_ROWS, len(rows) // pieces)
    layout = engine.layout(geometry, _LAYOUT, sample.fit_seed(STAGE, pieces, rows[0]))
    (parts,) = engine.cuts(layout, min(size // 2, 15), [(size, "leaf")])
    neighbours = geometry.neighbours.index[:, :LINKS]
    parts = territories(parts, neighbours)
    parts = Neighbourhood(points, neighbours, parts, len(sample)).join_until(chance).labels
    parts[parts < 0] = parts.max() + 1
    for part, own in members(parts).items():
        if len(own) >= 2 * LEAST_ROWS:
            among = geometry.neighbours_among(own, LINKS, own)
            clumps = find_clumps(sample.points, rows[own], among, chance)
            parts[own] = np.where(clumps > 0, parts.max() + clumps, part)
    return {"parts": renumbered(parts)}
