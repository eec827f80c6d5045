"""Leiden communities of the nearest-neighbour graph, with scanpy's default sizes."""

import random

import igraph
import numpy as np
from sklearn.neighbors import kneighbors_graph

from starfold.base.arrays import Floats, Ints
from starfold.rivals.reduction import leading_components


def cluster(X: Floats, seed: int, resolution: float = 1.0, n_neighbors: int = 15) -> Ints:
    links = kneighbors_graph(leading_components(X, seed), n_neighbors).tocoo()
    graph = igraph.Graph(len(X), np.column_stack([links.row, links.col])).simplify()
    igraph.set_random_number_generator(random.Random(seed))
    found = graph.community_leiden("modularity", resolution=resolution, n_iterations=2)
    return np.array(found.membership)
