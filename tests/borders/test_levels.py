import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import starfold
from bench.studies import populations as more
from starfold.borders import bends, levels, partition, sides
from starfold.borders.binomial import BorderTest
from starfold.borders.tree import Level
from starfold.borders.valley import valley_test
from starfold.engine.neighbours import nearest_neighbours
from starfold.points.adjacency import Join, centres_of, count_links, join_order
from starfold.tables import populations

NO_COPIES = starfold.Config(calibrate=False, n_trials=9, n_refits=4)


def far_types(rng, sizes=(300, 200, 150, 100)):
    truth = np.repeat(np.arange(len(sizes)), sizes)
    return rng.normal(size=(len(truth), 12)) + 7 * np.eye(12)[truth], truth


def test_bent_populations_are_seldom_claimed():
    kinds = (
        populations.trajectory,
        populations.cycle,
        populations.folded_sheet,
        more.switches,
        more.tree,
    )
    verdicts = [
        starfold.audit(X, KMeans(2 + seed, random_state=0).fit_predict(X), NO_COPIES).verdict
        for seed in range(2)
        for X in (kind(np.random.default_rng(seed), 1500) for kind in kinds)
    ]
    assert verdicts.count("groups_supported") <= 0.1 * len(verdicts)


def test_two_slices_would_narrow_to_a_waist_but_for_the_rows_of_a_third(monkeypatch):
    X = np.random.default_rng(0).normal(size=(9000, 12))
    assert starfold.audit(X, X.argmax(axis=1), NO_COPIES).verdict == "not_supported"
    monkeypatch.setattr(sides, "_lies_between", lambda _, rows, *__: np.zeros(len(rows), bool))
    assert starfold.audit(X, X.argmax(axis=1), NO_COPIES).verdict == "groups_supported"


def test_p_is_multiplied_by_the_number_of_tests(monkeypatch):
    X, truth = far_types(np.random.default_rng(0))
    found = starfold.audit(X, truth, NO_COPIES)
    monkeypatch.setattr(sides, "valley_test", lambda points, side, _: valley_test(points, side))
    raw, n_tests = starfold.audit(X, truth, NO_COPIES).borders["p"], found.metrics["borders.tests"]
    assert len(raw) <= n_tests <= len(raw) + 2
    assert (found.borders["p"] / raw).tolist() == pytest.approx([n_tests] * len(raw), rel=0.01)


def test_slices_of_two_blobs_are_joined_and_then_separated():
    X = populations.two_blobs(np.random.default_rng(0), 2000, apart=4.5)
    found = starfold.audit(X, KMeans(9, random_state=0).fit_predict(X), NO_COPIES)
    assert adjusted_rand_score(found.levels[0], np.arange(2000) % 2) > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_groups_are_joined_by_average_linkage(seed):
    X = np.random.default_rng(seed).random((3000, 2), np.float32)
    labels = KMeans(12, random_state=0).fit_predict(X)
    links, sizes = (
        count_links(centres_of(X, labels), nearest_neighbours(X, 10).index, labels),
        np.bincount(labels),
    )
    joins = join_order(links, np.ones(12, int), np.zeros(12, int))
    tree = linkage([1e4 - links[a][b] for a in range(12) for b in range(a + 1, 12)], "average")
    heights = [np.mean([links[a][b] for a in j.first for b in j.second]) for j in joins]
    assert heights == pytest.approx(1e4 - tree[:, 2]) and len(sizes) == 12


def test_a_label_strewn_over_far_types_spoils_none_of_them():
    X, truth = far_types(np.random.default_rng(0))
    stray = np.arange(len(X)) % 110 == 5
    found = starfold.audit(X, np.where(stray, 4, truth), NO_COPIES)
    assert found.groups["status"].tolist() == ["distinct"] * 4 + ["undecided"]
    assert found.rows["lies_in"].dropna().to_dict() == dict(
        zip(*np.nonzero(stray), truth[stray], strict=True)
    )


def test_a_fragment_that_is_cut_from_a_type_does_not_spoil_it():
    X, truth = far_types(np.random.default_rng(0))
    truth[np.argsort(np.square(X - X[0]).sum(axis=1))[:4]] = 4
    X[truth == 4] = X[0] + 0.1 * (X[truth == 4] - X[0])
    found = starfold.audit(X, truth, NO_COPIES)
    assert found.groups["status"].tolist() == ["distinct"] * 4 + ["undecided"]
    assert found.metrics["borders.undecided"] == 1


def test_wrong_labels_are_named_and_join_no_types():
    rng = np.random.default_rng(0)
    X, truth = far_types(rng)
    wrong = rng.random(len(X)) < 0.2
    names = np.array(list("abcd"))
    found = starfold.audit(X, names[(truth + wrong * rng.integers(1, 4, len(X))) % 4], NO_COPIES)
    named = found.rows["lies_in"].dropna()
    assert found.levels[0].max() == 3 and "inside the group of another label" in " ".join(
        str(found).split()
    )
    assert len(named) > 0.95 * wrong.sum() and wrong[named.index].all()
    assert (named == names[truth[named.index]]).all()


def test_a_far_outlier_with_its_own_label_lies_in_nothing():
    X, truth = far_types(np.random.default_rng(0))
    X[0], truth[0] = 30, 4
    assert starfold.audit(X, truth, NO_COPIES).rows["lies_in"].isna().all()


def test_a_finer_level_holds_what_one_label_hides():
    rng = np.random.default_rng(0)
    X, truth = far_types(rng)
    found = starfold.audit(X, truth % 3, NO_COPIES)
    assert adjusted_rand_score(found.levels[-1], truth) > 0.99
    X = np.r_[rng.normal(size=(2000, 3)), rng.normal(0.5, 0.04, (60, 3))]
    found = starfold.audit(X, np.zeros(len(X), int), NO_COPIES)
    clump = found.levels[-1] == found.levels[-1, -1]
    assert clump[2000:].sum() > 50 and clump.sum() < 75
    assert found.tree["status"].iloc[-1] == "distinct" and found.verdict == "not_supported"


def test_alpha_is_free_of_the_number_of_copies():
    config = starfold.Config(alpha=0.001, n_null_max=3)
    assert (
        starfold.audit(*far_types(np.random.default_rng(0)), config).verdict == "groups_supported"
    )


@pytest.mark.parametrize("seed", range(4))
def test_levels_nest_and_the_tables_agree_with_them(seed):
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(7, 3)) * rng.choice([2, 8], (7, 1))
    X = rng.normal(size=(700, 3)) + centres[rng.integers(7, size=700)]
    given = (X[:, 0] > 0) + 2 * (X[:, 1] > 0) - 9 * (rng.random(700) < 0.05)
    for found in (starfold.recover(X, NO_COPIES), starfold.audit(X, given.clip(-1), NO_COPIES)):
        levels, tree, borders = found.levels, found.tree, found.borders
        assert 1 <= len(levels) <= 4 and np.array_equal(levels[found.level], found.labels)
        assert np.all(np.diff(levels.max(axis=1)) > 0)
        for branch in tree.itertuples():
            rows = levels[branch.level] == branch.group
            assert rows.sum() == branch.size
            if branch.level:
                above = levels[branch.level - 1, rows]
                assert len(set(above) - {-1}) <= 1
                assert branch.parent == (above.max() if (above >= 0).mean() > 0.5 else None)
            own = borders.query(
                "level == @branch.level and (a == @branch.group or b == @branch.group)"
            )
            if tree.query("level == @branch.level")["size"].min() >= 20:
                assert branch.status != "distinct" or set(own["status"]) == {"separated"}
                assert (branch.status == "slice") == ("continuous" in set(own["status"]))
        assert ((borders["p"] <= 0.05) == (borders["status"] == "separated")).all()
        assert set(borders.query("level == 0")["status"]) <= {"separated"}


def test_a_finer_level_keeps_the_borders_of_whole_groups():
    truth = np.arange(1000) % 5
    X = np.random.default_rng(0).normal(size=(1000, 2)) + 7 * np.c_[truth, truth % 2 * 0.3]
    found = starfold.audit(X, truth.clip(max=3), starfold.Config(calibrate=False))
    p = []
    for level in (found.level, -1):
        a, b = sorted(found.levels[level][:2])
        borders = found.borders.query(f"level == {level % len(found.levels)}")
        p += borders.query(f"a == {a} and b == {b}")["p"].tolist()
    assert found.levels[-1].max() == 4 and p[0] == p[1]


def test_groups_that_touch_at_a_corner_have_no_border():
    X = np.random.default_rng(0).random((4000, 2))
    found = starfold.audit(X, (X[:, 0] > 0.5) + 2 * (X[:, 1] > 0.5), NO_COPIES)
    assert len(found.borders.query("level == @found.level")) == 4


def test_the_outskirts_of_a_cloud_are_not_separated_from_it():
    X = np.random.default_rng(0).random((6000, 2)) - 0.5
    X = X[np.hypot(*X.T) < 0.5]
    assert starfold.audit(X, np.hypot(*X.T) > 0.475, NO_COPIES).verdict == "not_supported"


def test_peaks_inside_two_slices_make_no_valley_between_them():
    rng = np.random.default_rng(0)
    X = np.r_[rng.uniform(-1, 1, (3000, 2)), rng.normal(0, 0.02, (600, 2))]
    labels = np.r_[X[:3000, 0] > 0, 2 + np.arange(600) % 2]
    X[3000:, 0] += 0.5 * (labels[3000:] - 2.5)
    assert starfold.audit(X, labels, NO_COPIES).levels[0].max() == 2


def test_a_fragment_that_links_two_large_groups_leaves_neither_distinct():
    labels = np.repeat([0, 1, 2, 3], [100, 10, 100, 100])
    tests = {(0, 1): BorderTest(1), (1, 2): BorderTest(1), (0, 3): BorderTest(1e-9)}
    level = Level(labels, labels, labels // 3, tests)
    branches = level.branches(0, level, level.borders(0, 0.05), np.ones(310), ())
    assert [each.status for each in branches] == ["undecided"] * 3 + ["distinct"]


@pytest.mark.parametrize("fragments", [0, 12])
def test_a_winding_join_is_separated_if_each_border_across_it_is(fragments):
    truth = np.arange(3600) % 36
    X = np.random.default_rng(0).normal(size=(3600, 2)) + 6.6 * np.c_[truth // 6, truth % 6]
    for group in range(fragments):
        edge = 6.6 * np.array([group // 2 + 0.5, 3 * (group % 2) + 1])
        truth[np.argsort(np.hypot(*(X - edge).T))[:5]] = 36 + group
    assert starfold.audit(X, truth, NO_COPIES).levels[0].max() == 35


def test_a_failed_join_merges_across_the_border_that_failed(monkeypatch):
    """0 and 1 are joined first, then with 2. 0 is the closest to 2, but only 1 runs into it."""
    X, truth = far_types(np.random.default_rng(0), (300, 200, 100))
    joins = [Join([0], [1], (0, 1)), Join([0, 1], [2], (0, 2))]
    p_values = {((0,), (1,)): 1e-9, ((0,), (2,)): 1e-9, ((1,), (2,)): 1, ((0, 1), (2,)): 1}
    tests = {both: BorderTest(p) for both, p in p_values.items()}
    monkeypatch.setattr(partition, "join_order", lambda *_: joins)
    monkeypatch.setattr(partition, "_neighbours", lambda _: [(1, 2)])
    monkeypatch.setattr(partition, "valley_tests", lambda *_: tests)
    monkeypatch.setattr(levels, "_finer", lambda *_: [])
    found = starfold.audit(X, truth, NO_COPIES)
    assert found.groups["status"].tolist() == ["distinct", "undecided", "undecided"]
    assert adjusted_rand_score(found.levels[0], truth > 0) == 1


def test_branches_that_spread_in_a_plane_make_no_valley_on_their_trunk(monkeypatch):
    rng, spreads = np.random.default_rng([416, 15]), bends._spreads
    X = more.tree(rng, round(100 * 60 ** rng.random()))
    config = starfold.Config(calibrate=False, n_refits=2)
    found = starfold.recover(X, config, random_state=416)
    assert found.verdict == "not_supported"
    monkeypatch.setattr(bends, "_spreads", lambda rows: spreads(rows)[:1])
    assert starfold.recover(X, config, random_state=416).verdict == "groups_supported"
