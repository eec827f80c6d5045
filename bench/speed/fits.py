"""One fit on each engine, and the neighbour graph that the fits of a table share."""

from starfold.engine.cloud import Cloud
from starfold.engine.engines import ENGINES
from starfold.method.scaling import Scaler
from starfold.method.space import DEFAULT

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
        settings = DEFAULT.n_neighbors, DEFAULT.min_dist, DEFAULT.n_components
        cut = DEFAULT.min_cluster_size, DEFAULT.selection_method
        return lambda: engine.cuts(engine.layout(cloud, *settings, 0), DEFAULT.min_samples, [cut])
