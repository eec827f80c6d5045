"""Up to four nested partitions: joined where no border separates, and split where more hides."""

import numpy as np

from starfold.base.arrays import Ints
from starfold.base.workers import Dispatcher
from starfold.evidence.borders import LINKS, separating_chance
from starfold.evidence.clumps import trimmed
from starfold.evidence.findings import Levels
from starfold.evidence.joins import Division, Neighbourhood, members, territories
from starfold.evidence.splits import split
from starfold.evidence.tree import as_levels
from starfold.methods.contract import Clustering
from starfold.samples.sample import Sample

HINT = 0.5  # a border with a greater chance than this shows no sign of a valley
GRAIN = 0.5  # of the median group: a smaller part is left to the finer level


def find_levels(sample: Sample, dispatcher: Dispatcher, clustering: Clustering) -> Levels:
    neighbours = sample.geometry().neighbours
    links, separating = neighbours.index[:, :LINKS], separating_chance(sample.config.alpha)

    def neighbourhood(labels: Ints) -> Neighbourhood:
        return Neighbourhood(sample.points, links, sample.shared(labels), len(sample))

    def joined(labels: Ints) -> list[Division]:
        """With every border separated, with every border hinted at, and as given."""
        groups = neighbourhood(territories(labels, links))
        return [groups.join_until(chance) for chance in (np.inf, HINT, separating)][::-1]

    labels = clustering.labels
    separated, hinted, given = joined(labels)
    if not clustering.revisable:
        found = split(sample, dispatcher, given.labels)
        finer = neighbourhood(found.parts).division(found)
        return as_levels(sample, [separated, hinted, given, finer], 2, labels, clustering)

    if separated.n_groups == 1:
        # The method has only sliced the table. A closer look may yet find groups in it.
        whole = np.zeros_like(labels)
        found = split(sample, dispatcher, whole)
        if found.parts.max() == 0:
            return as_levels(sample, [separated, given], 1, labels, clustering)
        separated = hinted = neighbourhood(found.parts).division(found)
        labels = found.parts
    elif (tight := trimmed(sample.points, neighbours, hinted.labels)) is not None:
        separated, hinted, _ = joined(tight)
    found = split(sample, dispatcher, hinted.labels)
    finer = neighbourhood(found.parts)
    finest = finer.division(found)
    sizes = [len(rows) for rows in members(hinted.labels).values()]
    finer.join_small(GRAIN * np.median(sizes), within=hinted.labels)
    return as_levels(
        sample, [separated, hinted, finer.division(found), finest], 2, labels, clustering
    )
