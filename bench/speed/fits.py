"""One fit on each engine, and the neighbour graph that the fits of a table share."""

from starfold.engine.cloud import Cloud
from starfold.engine.engines import ENGINES
from starfold.method.scaling import Scaler
from starfold.method.space import DEFAULT, Probe

from .inputs import SHAPES, table
from .measuring import Call


def points(shape):
    values, _ = table(shape)
    return Scaler.fit(values, "standard", "euclidean").transform(values)


class Graph(Call):
    def prepare(self, shape):
        rows = points(shape)
        return lambda: Cloud.of(rows, DEFAULT.n_neighbors)


class Fit(Call):
    """UMAP and HDBSCAN at the libraries' default settings, the graph given."""

    params = (list(ENGINES), SHAPES)
    param_names = ("engine", "table")

    def prepare(self, name, shape):
        engine, cloud = ENGINES[name](), Cloud.of(points(shape), DEFAULT.n_neighbors)
        probe = Probe.of(DEFAULT)
        return lambda: engine.cuts(
            engine.layout(cloud, probe.shape, 0), probe.min_samples, probe.cuts
        )
