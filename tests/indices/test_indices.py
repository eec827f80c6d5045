"""The indices against scikit-learn, SciPy and naive versions, and their properties."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import metrics

from starfold import evaluate
from starfold.catalogue.indices import INDICES
from starfold.indices import coordinates, distance, matrix, nearest, tree
from starfold.indices.external import adjusted_rand, adjusted_rand_from_pairs
from starfold.run.indices import run_indices

SEEDS = range(12)


def clumps(seed, whole_numbers=False):
    """Points, their clusters, and a reference that agrees in part."""
    rng = np.random.default_rng(seed)
    n, k = rng.integers(30, 120), rng.integers(2, 20)
    labels = np.unique(rng.integers(k, size=n), return_inverse=True)[1]
    points = 3 * rng.normal(size=(k, 3))[labels] + rng.normal(size=(n, 3))
    truth = np.where(rng.random(n) < 0.6, labels // 2, rng.integers(6, size=n))
    return points.round() if whole_numbers else points, labels, truth


def together(labels):
    return np.array([a == b for a, b in itertools.combinations(labels, 2)])


def naive_davies_bouldin(scatter, gaps):
    def overlap(i, j):
        spread = scatter[i] + scatter[j]
        return spread / gaps[i, j] if gaps[i, j] else 1e10 * (spread > 0)

    k = range(len(scatter))
    return np.mean([max(overlap(i, j) for j in k if j != i) for i in k])


def naive_distance_indices(square, labels):
    pairs, inside = squareform(square), together(labels)
    ordered, count = np.sort(pairs), inside.sum()
    least, most = ordered[:count].sum(), ordered[-count:].sum()
    medoids, scatter = [], []
    for cluster in np.unique(labels):
        members = np.flatnonzero(labels == cluster)
        means = square[np.ix_(members, members)].mean(axis=1)
        medoids.append(members[means.round(10).argmin()])
        scatter.append(means.min())
    return {
        "silhouette": metrics.silhouette_score(square, labels, metric="precomputed"),
        "dunn": pairs[~inside].min() / pairs[inside].max(),
        "c_index": (pairs[inside].sum() - least) / (most - least),
        "gamma": stats.pearsonr(pairs, ~inside).statistic,
        "tau": stats.kendalltau(pairs, ~inside).statistic,
        "davies_bouldin": naive_davies_bouldin(scatter, square[np.ix_(medoids, medoids)]),
    }


@pytest.fixture(params=["whole", "marked in pieces", "searched in pieces"])
def pieces(request, monkeypatch):
    """Small inputs also take the paths that save memory on large ones."""
    if request.param != "whole":
        monkeypatch.setattr(distance, "MARKED_SHARES", [int("searched" in request.param)] * 2)
        monkeypatch.setattr(distance, "BLOCK", 97)
        monkeypatch.setattr(distance, "RANKED_AT_ONCE", 50)
        monkeypatch.setattr(distance, "SEARCHED_AT_ONCE", 9)
        monkeypatch.setattr(distance, "CACHED", 13)
        monkeypatch.setattr(tree, "HELD_LEAVES", 0)
        monkeypatch.setattr(nearest, "CACHED_VALUES", 10)
        monkeypatch.setattr(matrix, "TILE", 7)


@pytest.mark.parametrize("seed", SEEDS)
def test_external_indices(seed):
    _, labels, truth = clumps(seed)
    found, known = together(labels), together(truth)
    assert evaluate(labels, truth=truth) == pytest.approx(
        {
            "ari": metrics.adjusted_rand_score(truth, labels),
            "ami": metrics.adjusted_mutual_info_score(truth, labels),
            "homogeneity": metrics.homogeneity_score(truth, labels),
            "completeness": metrics.completeness_score(truth, labels),
            "v_measure": metrics.v_measure_score(truth, labels),
            "fmi": metrics.fowlkes_mallows_score(truth, labels),
            "nmi": metrics.normalized_mutual_info_score(truth, labels, average_method="geometric"),
            "mi": metrics.mutual_info_score(truth, labels),
            "ri": metrics.rand_score(truth, labels),
            "jaccard": metrics.jaccard_score(known, found),
            "precision": metrics.precision_score(known, found),
            "recall": metrics.recall_score(known, found),
        },
        abs=1e-11,
    )
    assert adjusted_rand(labels, truth) == pytest.approx(metrics.adjusted_rand_score(truth, labels))


def test_ami_of_large_uneven_clusters():
    rng = np.random.default_rng(0)
    labels, other = rng.geometric([[0.4], [0.1]], size=(2, 50_000))
    truth = np.where(rng.random(50_000) < 0.05, labels, other)
    expected = metrics.adjusted_mutual_info_score(truth, labels)
    assert evaluate(labels, truth=truth)["ami"] == pytest.approx(expected, abs=1e-10)


def test_adjusted_rand_takes_arrays_of_large_counts():
    big = 10**11
    counts = np.array([[0, 0, 0, 10], [10, 10, 10, 10], [big, 2 * big, 2 * big, 8 * big]])
    assert adjusted_rand_from_pairs(*counts.T) == pytest.approx([1, 1, 1 / 3])


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("seed", SEEDS[:6])
def test_distance_indices(seed, ties, pieces):
    points, labels, _ = clumps(seed, whole_numbers=ties)
    square = squareform(pdist(points, "cityblock"))
    expected = pytest.approx(naive_distance_indices(square, labels), rel=1e-11)
    assert evaluate(labels, distances=square) == expected
    assert evaluate(labels, distances=squareform(square)) == expected

    lopsided = square + np.triu(np.full_like(square, 1e-7), 1)
    kept = lopsided.copy()
    assert evaluate(labels, distances=lopsided) == expected
    assert (lopsided == kept).all()


@pytest.mark.parametrize("share", [0.0, 0.5, 0.7, 0.9])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_one_cluster_may_hold_most_pairs(share, dtype, pieces, monkeypatch):
    monkeypatch.setattr(matrix, "FLOAT64_SAMPLES", 10 if dtype is np.float32 else 1_000)
    points, labels, _ = clumps(1, whole_numbers=True)
    labels[: int(share * len(labels))] = labels[0]
    square = squareform(pdist(points // 3, "cityblock"))
    expected = pytest.approx(naive_distance_indices(square, labels), rel=1e-11)
    assert evaluate(labels, distances=square) == expected
    assert evaluate(labels, distances=np.where(square, square, -0.0)) == expected


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_a_run_records_the_indices_of_its_grouped_rows(seed, pieces):
    points, labels, _ = clumps(seed)
    points = points.astype(np.float32)
    labels[::5] = -1
    found = run_indices(points, labels, seed)
    points, labels = points[labels >= 0].astype(float), labels[labels >= 0]
    for name, value in naive_distance_indices(squareform(pdist(points)), labels).items():
        assert found[f"indices.distance.{name}"] == pytest.approx(value, abs=1e-5)
    for name, value in evaluate(labels, coords=points).items():
        assert found[f"indices.coords.{name}"] == value


def test_a_large_matrix_loses_nothing_that_is_printed(monkeypatch):
    monkeypatch.setattr(matrix, "FLOAT64_SAMPLES", 10)
    points, labels, _ = clumps(0)
    square = squareform(pdist(points))
    expected = naive_distance_indices(square, labels)
    assert evaluate(labels, distances=square) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("seed", SEEDS[:6])
def test_a_dendrogram_keeps_its_ties(seed, pieces):
    points, labels, _ = clumps(seed)
    links = hierarchy.linkage(points, "average")
    links[:, 2] = links[:, 2].round(1) + 0.1
    names = [f"{leaf:03}" for leaf in range(len(labels))]  # sorted as the rows are

    def newick(node, height):
        children = [] if node.is_leaf() else [node.left, node.right]
        inner = ",".join(newick(child, node.dist) for child in children)
        return f"{f'({inner})' if inner else names[node.id]}:{height - node.dist:.1f}"

    far_from_root = f"({newick(hierarchy.to_tree(links), 1e7)},:1);"
    square = 2 * squareform(hierarchy.cophenet(links))
    named = list(zip(names, labels, strict=True))
    assert evaluate(dict(named), tree=far_from_root) == pytest.approx(
        naive_distance_indices(square, labels), abs=1e-10
    )
    assert evaluate(dict(named[::2]), tree=far_from_root) == pytest.approx(
        naive_distance_indices(square[::2, ::2], labels[::2]), abs=1e-10
    )


def test_a_ladder_deeper_than_the_stack():
    depth = 20_000
    ladder = "(" * depth + "0" + "".join(f",{leaf + 1})" for leaf in range(depth)) + ";"
    leaves = np.array([1, 2, 5, 9_000, 9_004, 20_000])
    labels = np.array([0, 0, 0, 1, 1, 2])
    square = squareform(pdist(leaves[:, None]) + 2)
    assert evaluate(dict(zip(leaves, labels, strict=True)), tree=ladder) == pytest.approx(
        naive_distance_indices(square, labels)
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_coordinate_indices(seed, pieces):
    points, labels, _ = clumps(seed)
    n, k = len(labels), labels.max() + 1
    members = [labels == cluster for cluster in range(k)]
    centroids = np.array([points[rows].mean(axis=0) for rows in members])
    reach = cdist(points, centroids)
    own = reach[np.arange(n), labels]
    ratios = own / np.where(np.transpose(members), np.inf, reach).min(axis=1)
    total = np.linalg.norm(points - points.mean(axis=0), axis=1).sum()
    assert evaluate(labels, coords=points) == pytest.approx(
        {
            "davies_bouldin": metrics.davies_bouldin_score(points, labels),
            "calinski_harabasz": metrics.calinski_harabasz_score(points, labels),
            "pbm": (total * pdist(centroids).max() / (k * own.sum())) ** 2,
            "ball_hall": np.mean([np.mean(own[rows] ** 2) for rows in members]),
            "xie_beni": np.mean(own**2) / pdist(centroids).min() ** 2,
            "wemmert_gancarski": sum(m.mean() * max(0, 1 - ratios[m].mean()) for m in members),
        }
    )


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (300, 0.1), (1e7, 1), (0, 1e-23), (0, 1e19)])
def test_the_shortlist_changes_no_bit_of_the_least_distances(offset, scale):
    columns = np.random.default_rng(0).integers(3, size=(70, 300)) * scale + offset
    points, centres = np.split(columns, [50], axis=1)
    every = [coordinates.distances_to(centre, points) for centre in centres.T]
    assert np.array_equal(nearest.least_distances(points, centres), np.min(every, axis=0))


def all_indices(points, labels, truth):
    return {
        "external": evaluate(labels, truth=truth),
        "distance": evaluate(labels, distances=pdist(points)),
        "coords": evaluate(labels, coords=points),
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_names_and_order_do_not_matter(seed):
    points, labels, truth = clumps(seed)
    rng = np.random.default_rng(seed)
    order, renaming = rng.permutation(len(labels)), rng.permutation(99).astype(str)
    before = all_indices(points, labels, truth)
    after = all_indices(points[order], renaming[labels[order]], 50 - truth[order])
    if 2 in np.bincount(labels):  # either of two members is their medoid
        del before["distance"]["davies_bouldin"], after["distance"]["davies_bouldin"]
    for family in INDICES:
        assert after[family] == pytest.approx(before[family], rel=1e-10)


@pytest.mark.parametrize("seed", range(150))
def test_tiny_tied_inputs_stay_in_range(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 7)
    labels, truth = rng.integers(3, size=(2, n))
    signed = {"ari", "ami", "silhouette", "gamma", "tau"}
    unbounded = {
        "mi",
        "dunn",
        "davies_bouldin",
        "ball_hall",
        "calinski_harabasz",
        "pbm",
        "xie_beni",
    }
    with np.errstate(all="raise"):
        found = all_indices(0.1 * rng.integers(2, size=(n, 2)), labels, truth)
    for family, values in found.items():
        assert tuple(values) == tuple(INDICES[family])
        for name, value in values.items():
            if np.isnan(value):
                assert name in {"dunn", "calinski_harabasz", "pbm", "xie_beni"}
            else:
                assert -(name in signed) - 1e-12 <= value
                assert value <= 1 + 1e-12 or name in unbounded


@pytest.mark.parametrize(
    ("labels", "truth", "expected"),
    [
        ("a", "x", dict.fromkeys(INDICES["external"], 1) | {"mi": 0}),
        ("abc", "xyz", {"ari": 1, "ami": 1, "jaccard": 1, "fmi": 1}),
        ("aaa", "xyz", {"ami": 0, "nmi": 0, "v_measure": 0, "completeness": 1, "recall": 1}),
        ("abc", "xxy", {"ari": 0, "ami": 0, "homogeneity": 1, "precision": 1, "fmi": 0}),
    ],
)
def test_external_boundaries(labels, truth, expected):
    found = evaluate(list(labels), truth=list(truth))
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "x", "expected"),
    [
        ("aaa", [0, 1, 5], dict.fromkeys(INDICES["distance"], 0) | {"ball_hall": 14 / 3, "pbm": 0}),
        ("abc", [0, 1, 5], {"silhouette": 0, "dunn": np.nan, "c_index": 0, "xie_beni": 0}),
        ("aaabbb", [0.1] * 3 + [0.7] * 3, {"tau": 1, "pbm": np.nan, "calinski_harabasz": np.nan}),
        ("aaabbb", [0.1] * 6, {"dunn": 0, "pbm": 0, "xie_beni": np.nan, "wemmert_gancarski": 0}),
        ("aaab", [0.1, 0.2, 0.3, 0.2], {"davies_bouldin": 1e10, "xie_beni": np.nan}),
    ],
)
def test_internal_boundaries(labels, x, expected):
    points = np.array(x)[:, None]
    found = evaluate(list(labels), distances=pdist(points)) | evaluate(list(labels), coords=points)
    assert {name: found[name] for name in expected} == pytest.approx(expected, nan_ok=True)
