"""Leiden communities of the nearest-neighbour graph, as single-cell pipelines find them."""

import random

import igraph
import numpy as np
from sklearn.neighbors import kneighbors_graph

from bench.rivals.reduction import leading_components


def cluster(X, seed, resolution=1.0, neighbours=15):
    links = kneighbors_graph(leading_components(X, seed), neighbours).tocoo()
    graph = igraph.Graph(len(X), np.column_stack([links.row, links.col])).simplify()
    igraph.set_random_number_generator(random.Random(seed))
    found = graph.community_leiden("modularity", resolution=resolution, n_iterations=2)
    return np.array(found.membership)
