"""One fit on each engine, and the neighbour graph that the fits of a table share."""

from starfold.engine.engines import ENGINES
from starfold.engine.geometry import Geometry
from starfold.methods.search.space import DEFAULT, Sweep
from starfold.samples.scaling import Scaler

from .inputs import SHAPES, table
from .measuring import Call


def points(shape):
    values, _ = table(shape)
    return Scaler.fit(values, "standard", "euclidean").transform(values)


class Graph(Call):
    def prepare(self, shape):
        rows = points(shape)
        return lambda: Geometry.of(rows, DEFAULT.n_neighbors)


class Fit(Call):
    """UMAP and HDBSCAN at the libraries' default settings, the graph given."""

    params = (list(ENGINES), SHAPES)
    param_names = ("engine", "table")

    def prepare(self, name, shape):
        engine, cloud = ENGINES[name](), Geometry.of(points(shape), DEFAULT.n_neighbors)
        probe = Sweep.of(DEFAULT)
        return lambda: engine.cuts(
            engine.layout(cloud, probe.umap, 0), probe.min_samples, probe.cuts
        )
