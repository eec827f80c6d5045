"""Stage 3: one setting, and a partition of all rows that is typical of it."""

from dataclasses import replace
from itertools import combinations, cycle, islice
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import NOISE, Floats, Ints, Outcome
from starfold.base.workers import Dispatcher
from starfold.engine.engines import FastEngine
from starfold.evidence.refits import shared_rows
from starfold.indices.external import adjusted_rand
from starfold.methods.search.choice import Finalist
from starfold.methods.search.space import DEFAULT, SUBSET_SHARE, Sweep, scaled
from starfold.record.findings import Candidate, Setting
from starfold.samples.sample import Workspace

STAGE = "full fit"
N_FITS = 8
LEAST_VOTES = 2
_MAP = -1


class Partition(NamedTuple):
    chosen: Candidate
    setting: Setting  # the chosen one, with its sizes scaled to all rows
    labels: Ints
    strengths: Floats
    map: Floats
    approximate_neighbours: bool


def typical_partition(
    workspace: Workspace, dispatcher: Dispatcher, finalists: list[Finalist]
) -> Partition:
    """The finalists take turns to fit all rows. The fit most like the rest names the groups and
    the setting, and all the fits vote on each row."""
    sample_rows = len(workspace.sample)
    turns = list(islice(cycle(finalists), N_FITS))
    factor = len(workspace.values) / sample_rows / SUBSET_SHARE
    settings = [scaled(each.candidate.setting, factor) for each in turns]
    tasks = [*enumerate(map(Sweep.of, settings)), (_MAP, Sweep.of(DEFAULT))]
    *fits, drawn = dispatcher.map(STAGE, _fit, tasks, workspace)
    found = np.array([fit["labels"] for fit in fits])
    typical = most_typical(
        [np.vstack([turn.partitions, found[at, :sample_rows]]) for at, turn in enumerate(turns)]
    )
    labels, votes = vote(found, found[typical])
    strengths = np.array([fit["strengths"] for fit in fits]) * ((votes == labels) & (labels >= 0))
    return Partition(
        replace(turns[typical].candidate, chosen=True),
        settings[typical],
        labels,
        strengths.mean(axis=0, dtype=np.float64),
        drawn["map"],
        bool(drawn["approximate"]),
    )


def most_typical(partitions: list[Ints]) -> int:
    """Which entry is most like the others. Each is subsets x rows; noise counts as a label."""
    likeness = np.zeros(len(partitions))
    for first, second in combinations(range(len(partitions)), 2):
        pairs = zip(partitions[first] - NOISE, partitions[second] - NOISE, strict=True)
        likeness[[first, second]] += sum(adjusted_rand(a, b) for a, b in pairs)
    return int(likeness.argmax())


def vote(found: Ints, typical: Ints) -> tuple[Ints, Ints]:
    """Each row's group among the typical ones, and the fits' votes. A group that the vote would
    cut to under half its size is one that the other fits do not know, and is dropped."""
    votes = np.array([_in_terms_of(typical, labels) for labels in found])
    before, after = (
        np.bincount(labels - NOISE, minlength=typical.max() + 2)[1:]
        for labels in (typical, _plurality(votes))
    )
    votes[np.isin(votes, np.flatnonzero(2 * after < before))] = NOISE
    return _plurality(votes), votes


def _in_terms_of(typical: Ints, labels: Ints) -> Ints:
    """Rename each group after the typical group that holds most of it, if one does."""
    both = (typical >= 0) & (labels >= 0)
    theirs, ours, overlaps, _ = shared_rows(labels[both], typical[both])
    names = np.full(labels.max() + 2, NOISE, np.int32)
    most = 2 * overlaps > np.bincount(labels - NOISE)[theirs - NOISE]
    names[theirs[most]] = ours[most]
    return names[labels]


def _plurality(votes: Ints) -> Ints:
    """Each row's commonest group, the lowest on a tie; noise unless LEAST_VOTES fits name it."""
    votes = np.sort(votes, axis=0)
    counts = np.array([(votes == vote).sum(axis=0) * (vote >= 0) for vote in votes])
    winner = np.take_along_axis(votes, counts.argmax(axis=0)[None], axis=0)[0]
    return np.where(counts.max(axis=0) >= LEAST_VOTES, winner, NOISE)


def largest_first(labels: Ints, weights: Ints) -> Ints:
    """Renumber the groups by their number of input rows."""
    sizes = np.bincount(labels - NOISE, weights)[1:]
    numbers = np.argsort(np.argsort(-sizes, kind="stable"), kind="stable")
    return np.append(NOISE, numbers).astype(np.int32)[labels - NOISE]


def _fit(workspace: Workspace, task: tuple[int, Sweep]) -> Outcome:
    index, probe = task
    cloud = workspace.whole_cloud()
    if index == _MAP:
        positions = FastEngine().layout(cloud, probe.shape, 0)
        return {"map": positions, "approximate": np.array(not cloud.neighbours.exact)}
    if workspace.clusterer is not None:
        labels = workspace.label(cloud, probe, STAGE, index)[0]
        return {"labels": labels, "strengths": (labels >= 0).astype(float)}
    layout = workspace.layout(cloud, probe, STAGE, index)
    labels, strengths = workspace.engine.strengths(layout, probe.min_samples, probe.cuts[0])
    return {"labels": labels, "strengths": strengths}
