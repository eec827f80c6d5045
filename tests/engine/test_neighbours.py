import numpy as np
import pytest
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from starfold.engine import neighbours
from starfold.engine.neighbours import nearest_neighbours, query_neighbours


def cloud(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns)).astype(np.float32)


def recall(found, wanted):
    return np.mean([np.isin(a, b).mean() for a, b in zip(wanted, found, strict=True)])


@pytest.mark.parametrize(
    ("rows", "columns", "k"), [(2, 1, 1), (17, 3, 16), (1000, 8, 40), (300, 200, 90), (900, 2, 500)]
)
def test_neighbours_match_scikit_learn(rows, columns, k):
    points = cloud(rows, columns)
    distance, index = NearestNeighbors(n_neighbors=k).fit(points.astype(float)).kneighbors()
    found = nearest_neighbours(points, k)
    assert found.exact
    assert (found.index.dtype, found.distance.dtype) == (np.int32, np.float32)
    np.testing.assert_allclose(found.distance, distance, rtol=1e-5)
    assert (found.index == index).mean() > 0.999


@pytest.mark.parametrize("seed", range(40))
def test_ties_go_to_the_lower_row(seed):
    rng = np.random.default_rng(seed)
    rows, columns, levels = rng.integers(2, 700), rng.integers(1, 7), rng.integers(1, 5)
    points, queries = rng.integers(-levels // 2, levels // 2, (2, rows, columns)).astype(np.float32)
    k = int(rng.integers(1, min(rows, 100)))
    among = cdist(points, points)
    np.fill_diagonal(among, np.inf)
    for found, distance in (
        (nearest_neighbours(points, k), among),
        (query_neighbours(points, queries, k), cdist(queries, points)),
    ):
        np.testing.assert_array_equal(found.index, distance.argsort(kind="stable")[:, :k])


def test_distances_of_very_different_sizes():
    points = cloud(600, 3) * np.geomspace(1e-8, 1e8, 600, dtype=np.float32)[:, None]
    wanted = cKDTree(points).query(points, 21)[0][:, 1:]
    np.testing.assert_allclose(nearest_neighbours(points, 20).distance, wanted, rtol=1e-5)


def test_a_query_gets_the_same_answer_alone_and_in_a_batch():
    points, queries = cloud(2000, 12), cloud(100, 12, seed=1)
    batch = query_neighbours(points, queries, 15)
    for row, query in enumerate(queries):
        alone = query_neighbours(points, query[None], 15)
        np.testing.assert_array_equal(alone.index[0], batch.index[row])
        np.testing.assert_array_equal(alone.distance[0], batch.distance[row])
    assert query_neighbours(points, queries[:0], 15).index.shape == (0, 15)


def test_a_long_wide_table_gets_seeded_approximate_neighbours():
    points = cloud(neighbours.EXACT_ROWS + 1000, 6) @ cloud(6, 24, seed=1)
    points[100:200] = points[100]
    found = nearest_neighbours(points, 20, seed=3)
    assert not found.exact
    assert (found.index != np.arange(len(points))[:, None]).all()
    assert (np.diff(np.sort(found.index)) > 0).all()
    assert (np.diff(found.distance) >= 0).all()
    lengths = np.linalg.norm(points[found.index[:500]] - points[:500, None], axis=2)
    np.testing.assert_allclose(found.distance[:500], lengths, rtol=1e-5)
    wanted = cKDTree(points).query(points[-500:], 21)[1][:, 1:]
    assert recall(found.index[-500:], wanted) >= 0.9
    np.testing.assert_array_equal(nearest_neighbours(points, 20, seed=3).index, found.index)


def test_impossible_requests_are_refused():
    points = cloud(10, 2)
    with pytest.raises(ValueError, match="10 neighbours among 10"):
        nearest_neighbours(points, 10)
    with pytest.raises(ValueError, match="columns"):
        query_neighbours(points, cloud(3, 5), 1)
    with pytest.raises(ValueError, match="finite"):
        query_neighbours(points, points * np.nan, 1)
