"""Stage 4: fits of random subsets, and what they say about each group and row."""

import numpy as np

from starfold.base import seeds
from starfold.base.arrays import ABSENT, NOISE, Floats, Ints, Outcome
from starfold.base.errors import InputError
from starfold.base.workers import Dispatcher
from starfold.evidence.findings import Refits
from starfold.methods.search.space import Sweep
from starfold.samples.sample import Workspace

STAGE = "refits"


def refit(workspace: Workspace, dispatcher: Dispatcher, probe: Sweep) -> tuple[Ints, int]:
    """Labels as refits x rows, and how many refits failed."""
    tasks = [(probe, index) for index in range(workspace.config.n_refits)]
    outcomes = dispatcher.map(STAGE, _refit, tasks, workspace)
    return np.array([each["labels"] for each in outcomes]), sum(int(e["failed"]) for e in outcomes)


def _refit(workspace: Workspace, task: tuple[Sweep, int]) -> Outcome:
    probe, index = task
    drawn = workspace.draw(len(workspace.values), STAGE, index)
    perturbed = _perturbed(workspace, seeds.generator(workspace.seed, "errors", index))
    if perturbed is None:
        cloud = workspace.whole_cloud().subset(drawn, probe.shape.n_neighbors)
    else:
        cloud = workspace.cloud(perturbed[drawn], probe.shape.n_neighbors, share=1)
    found, failed = workspace.try_label(cloud, probe, STAGE, index)
    labels = np.full(len(workspace.values), ABSENT, np.int32)
    labels[drawn] = found[0]
    return {"labels": labels, "failed": np.array(failed)}


def _perturbed(workspace: Workspace, rng: np.random.Generator) -> Floats | None:
    values = workspace.values
    if workspace.sampler is not None:
        sampled = np.asarray(workspace.sampler(values.copy(), rng), np.float64)
        if sampled.shape != values.shape or not np.isfinite(sampled).all():
            raise InputError(f"the sampler must return finite numbers of shape {values.shape}")
        return sampled
    if workspace.errors is not None:
        # The rounding drops the last digits of the rare draws that pass through libm.
        return values + workspace.errors * rng.standard_normal(values.shape).round(4)
    return None


def shared_rows(first: Ints, second: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """The pairs of labels that occur, how many rows each pair has, and each row's pair."""
    width = int(second.max(initial=0)) + 1
    cells = first.astype(np.int64) * width + second
    cells, cell_of, overlaps = np.unique(cells, return_inverse=True, return_counts=True)
    return cells // width, cells % width, overlaps, cell_of


def grade(refit_labels: Ints, labels: Ints) -> Refits:
    n_groups = int(labels.max()) + 1
    jaccard = np.full((len(refit_labels), n_groups), np.nan)
    best_match = np.full(jaccard.shape, NOISE, np.int32)
    own, resolved = np.zeros(len(labels)), np.zeros(len(labels))
    for at, theirs in enumerate(refit_labels):
        drawn = np.bincount(labels[(theirs != ABSENT) & (labels >= 0)], minlength=n_groups)
        sizes = np.bincount(theirs[theirs >= 0])
        both = (theirs >= 0) & (labels >= 0)
        match, group, overlaps, cell_of = shared_rows(theirs[both], labels[both])
        shares = overlaps / sizes[match]
        own[both] += shares[cell_of]
        resolved[theirs >= 0] += np.bincount(match, shares, len(sizes))[theirs[theirs >= 0]]

        likeness = overlaps / (sizes[match] + drawn[group] - overlaps)
        order = np.lexsort((-likeness, group))
        best = order[np.unique(group[order], return_index=True)[1]]
        jaccard[at, drawn > 0] = 0
        jaccard[at, group[best]], best_match[at, group[best]] = likeness[best], match[best]
    draws = (refit_labels != ABSENT).sum(axis=0)
    own_support = np.where((labels >= 0) & (draws > 0), own / np.maximum(draws, 1), np.nan)
    unresolved = np.maximum(1 - resolved / np.maximum(draws, 1), 0)
    return Refits(refit_labels, jaccard, best_match, own_support, unresolved)
