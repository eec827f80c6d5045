import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from starfold.base.arrays import NOISE
from starfold.engine.hierarchy import cut_layout, cut_with_strengths
from starfold.engine.spanning import spanning_tree


def blobs(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    which = rng.integers(8, size=rows)
    centres, widths = 8 * rng.normal(size=(8, columns)), rng.uniform(0.3, 1.5, (8, 1))
    return (centres[which] + widths[which] * rng.normal(size=(rows, columns))).astype(np.float32)


@pytest.mark.parametrize("seed", range(40))
def test_the_tree_spans_with_least_mutual_reachability(seed):
    rng = np.random.default_rng(seed)
    points = blobs(rng.integers(2, 400), rng.integers(1, 11), seed)
    points = (points / 4).round() if seed % 2 else points  # a lattice, full of ties and twins
    min_samples = int(rng.choice([1, 2, 5, 20, 150]))
    distance = cdist(points, points)
    core = np.sort(distance)[:, min(min_samples, len(points) - 1)]
    reach = np.maximum(distance, np.maximum.outer(core, core))
    wanted = np.sort(minimum_spanning_tree(reach + 1).data) - 1  # scipy reads 0 as no edge
    ends, weight = spanning_tree(points, min_samples)
    np.testing.assert_allclose(weight, wanted, rtol=1e-5)
    np.testing.assert_allclose(weight, reach[*ends.T], rtol=1e-5)
    assert connected_components(coo_array((weight + 1, ends.T), shape=reach.shape))[0] == 1


@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize(
    ("columns", "min_samples", "size"),
    [(2, 1, 5), (2, 1, 40), (2, 10, 60), (5, 5, 30), (10, 30, 50)],
)
def test_cuts_match_the_hdbscan_package(columns, min_samples, size, method):
    hdbscan = pytest.importorskip("hdbscan")
    points = blobs(1200, columns)
    wanted = hdbscan.HDBSCAN(
        size, min_samples, cluster_selection_method=method, algorithm="generic"
    ).fit(points.astype(float))
    labels, strengths = cut_with_strengths(points, min_samples, (size, method))
    # Only min_samples = 1 is free of tied edges, whose order is arbitrary.
    least = 1 if min_samples == 1 else 0.99
    assert adjusted_rand_score(labels, wanted.labels_) >= least
    assert np.isclose(strengths, wanted.probabilities_, atol=1e-4).mean() >= least


@pytest.mark.parametrize("seed", range(5))
def test_many_cuts_equal_single_cuts(seed):
    points = blobs(500, 3, seed)
    cuts = [(size, method) for size in (40, 5, 12, 300) for method in ("eom", "leaf")]
    for cut, labels in zip(cuts, cut_layout(points, 5, cuts), strict=True):
        alone, strengths = cut_with_strengths(points, 5, cut)
        np.testing.assert_array_equal(labels, alone)
        assert (np.bincount(labels[labels != NOISE]) >= cut[0]).all()
        assert labels.max() != 0  # never a single cluster
        np.testing.assert_array_equal(strengths > 0, labels != NOISE)


def test_piles_of_coincident_points_are_whole_clusters():
    pile = np.arange(300) % 3
    points = np.array([[0, 0], [1, 0], [5, 5]], np.float32)[pile]
    for method in ("eom", "leaf"):
        labels, strengths = cut_with_strengths(points, 5, (10, method))
        assert adjusted_rand_score(labels, pile) == 1
        assert (strengths == 1).all()


@pytest.mark.parametrize("points", [blobs(1, 2), blobs(4, 2), np.zeros((50, 2), np.float32)])
def test_too_little_to_split_is_noise(points):
    labels, strengths = cut_with_strengths(points, 10, (5, "eom"))
    assert labels.tolist() == [NOISE] * len(points)
    assert not strengths.any()


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_a_layout_that_blew_up_is_refused(value):
    points = blobs(50, 2)
    points[7] = value
    with pytest.raises(ValueError, match="the points"):
        cut_layout(points, 5, [(5, "eom")])
