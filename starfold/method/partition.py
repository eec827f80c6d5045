"""Stage 3: the partition of all rows that is typical of the chosen setting."""

import numpy as np

from starfold.arrays import NOISE, Floats, Ints
from starfold.engine.engines import FastEngine
from starfold.indices.external import adjusted_rand
from starfold.method.space import Probe
from starfold.method.workspace import Workspace
from starfold.parallel import Dispatcher, Outcome

STAGE = "full fit"
N_FITS = 7
_MAP = -1


def typical_partition(
    workspace: Workspace, dispatcher: Dispatcher, probe: Probe
) -> tuple[Ints, Floats, Outcome]:
    """Labels and membership strengths, and a two-dimensional map of the rows."""
    tasks = [(probe, index) for index in (*range(N_FITS), _MAP)]
    *fits, drawn = dispatcher.map(STAGE, _fit, tasks, workspace)
    labels = [fit["labels"] - NOISE for fit in fits]
    likeness = np.zeros((N_FITS, N_FITS))
    for first, second in zip(*np.triu_indices(N_FITS, 1), strict=True):
        likeness[first, second] = adjusted_rand(labels[first], labels[second])
    typical = fits[int((likeness + likeness.T).sum(axis=1).argmax())]
    return typical["labels"], typical["strengths"], drawn


def largest_first(labels: Ints, weights: Ints) -> Ints:
    """Renumber the groups by their number of input rows."""
    sizes = np.bincount(labels - NOISE, weights)[1:]
    numbers = np.argsort(np.argsort(-sizes, kind="stable"), kind="stable")
    return np.r_[NOISE, numbers].astype(np.int32)[labels - NOISE]


def _fit(workspace: Workspace, task: tuple[Probe, int]) -> Outcome:
    probe, index = task
    cloud = workspace.whole_cloud(probe.n_neighbors)
    if index == _MAP:
        positions = FastEngine().layout(cloud, probe.n_neighbors, 0.1, 2, 0)
        return {"map": positions, "approximate": np.array(not cloud.neighbours.exact)}
    if workspace.clusterer is not None:
        labels = workspace.label(cloud, probe, STAGE, index)[0]
        return {"labels": labels, "strengths": (labels >= 0).astype(float)}
    layout = workspace.layout(cloud, probe, STAGE, index)
    labels, strengths = workspace.engine.strengths(layout, probe.min_samples, probe.cuts[0])
    return {"labels": labels, "strengths": strengths}
