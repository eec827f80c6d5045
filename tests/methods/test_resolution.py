import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.metrics import adjusted_rand_score
from typer.testing import CliRunner

import starfold
from starfold.cli.main import app
from starfold.methods.search import resolution
from starfold.methods.search.consensus import Partition
from starfold.methods.search.resolution import DEFAULT, FLAT, choose, painted

ROWS = np.arange(960)
QUICK = {"calibrate": False, "n_trials": 5, "n_refits": 4}


def cut(labels, recurrence, separation):
    each = np.ones(labels.max() + 1)
    return Partition(None, labels, None, each * recurrence, each * separation)


def equal(count, recurrence, separation):
    return cut(ROWS * count // len(ROWS), recurrence, separation)


def count(*partitions, rule=DEFAULT):
    return len(np.unique(painted(choose(partitions, rule), len(ROWS))))


def test_a_group_is_divided_if_its_parts_come_back_and_lie_apart():
    halves = equal(2, 1, 5.5)
    assert count(halves, equal(8, 0.85, 5)) == 8
    assert count(halves, equal(8, 0.6, 5)) == count(halves, equal(8, 0.85, 2.5)) == 2
    assert count(halves, equal(8, 0.6, 5), rule=DEFAULT.finer) == 8


def test_a_small_good_group_needs_better_parts_than_a_large_one():
    assert count(equal(2, 1, 5.5), equal(4, 0.8, 4.2)) == 4
    assert count(equal(12, 1, 5.5), equal(24, 0.8, 4.2)) == 12


def test_of_two_partitions_that_are_as_good_the_finer_is_taken():
    assert count(equal(12, 0.7, 4), equal(13, 0.695, 4)) == 13
    assert count(equal(12, 0.7, 4), equal(13, 0.66, 4)) == 12


def test_a_flat_table_asks_more():
    partitions = equal(2, 1, 5.5), equal(4, 0.8, 4.2)
    assert count(*partitions, rule=FLAT) == 2


def test_a_dominant_group_gives_way_to_many_small_ones_unless_the_table_is_flat():
    partitions = cut((ROWS < 240) * 1, 0.78, 5), equal(16, 0.73, 4.1)
    assert (count(*partitions), count(*partitions, rule=FLAT)) == (16, 2)


def test_slices_do_not_outscore_a_small_group_that_stands_apart():
    assert count(cut((ROWS < 75) * 1, 0.8, 5.5), equal(8, 0.65, 3.1)) == 2


def test_a_smaller_group_says_a_little_more():
    assert count(equal(4, 0.65, 4), equal(96, 0.6, 4)) == 96


def test_one_clump_does_not_replace_the_description():
    assert count(cut((ROWS < 20) * 1, 1, 5.5), equal(24, 0.65, 4)) == 24


def test_a_cloud_gets_few_slices():
    assert count(equal(2, 0.5, 2.7), equal(60, 0.6, 3.2)) == 2
    assert count(equal(2, 0.5, 2.7), equal(60, 0.6, 3.8)) == 60


def test_a_rare_group_leaves_a_host_that_is_not_divided():
    fine = ROWS // 12
    is_rare = np.arange(80) == 0
    assert count(equal(2, 1, 5.5), cut(fine, 0.4 + 0.3 * is_rare, 3 + 9 * is_rare)) == 3


def test_many_small_groups_stand_beside_a_dominant_one():
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(21), [400] + [12] * 20)
    X = 2 * rng.normal(size=(21, 40))[truth] + rng.normal(size=(640, 40))
    found = starfold.recover(X, starfold.Config(**QUICK))
    assert len(found.groups) == 21 and adjusted_rand_score(found.labels, truth) > 0.99
    assert found.groups["recurrence"].median() > 0.8


def test_rings_are_not_torn():
    X, truth = make_circles(1000, noise=0.03, factor=0.4, random_state=0)
    assert adjusted_rand_score(starfold.recover(X, starfold.Config(**QUICK)).labels, truth) == 1


def test_thin_arms_are_seen_whole_in_large_subsets_of_a_flat_table(monkeypatch):
    along, truth = np.sqrt(np.linspace(0.1, 1, 330)), np.arange(330) % 3
    turn = 2 * np.pi * (1.5 * along + truth / 3)
    seen = []
    monkeypatch.setattr(
        resolution, "choose", lambda *given: seen.extend(given[0]) or choose(*given)
    )
    starfold.recover(along[:, None] * np.c_[np.sin(turn), np.cos(turn)], starfold.Config(**QUICK))
    assert [110] * 3 in [np.bincount(each.labels).tolist() for each in seen]


def test_only_a_far_outlier_is_noise():
    X = np.random.default_rng(0).random((400, 4)) + np.arange(400)[:, None] % 2 * 3
    X[0] = 9, -9, 9, -9
    labels = starfold.recover(X, starfold.Config(**QUICK)).labels
    assert np.flatnonzero(labels < 0).tolist() == [0]


@pytest.mark.parametrize("n_groups", [2, 4, 9])
def test_a_number_of_groups_can_be_asked_for(n_groups):
    truth = np.arange(600) % 4
    X = np.random.default_rng(0).normal(size=(600, 5)) + 8 * np.eye(5)[truth]
    X[0] = 40
    found = starfold.recover(X, starfold.Config(n_groups=n_groups, **QUICK))
    assert set(found.labels) == set(range(n_groups)) and found.verdict == "groups_supported"
    coarser, finer = (found.labels, truth)[:: 1 if n_groups <= 4 else -1]
    assert len(set(zip(coarser[1:], finer[1:], strict=True))) == max(n_groups, 4)


def test_the_command_takes_it_and_refuses_too_many(tmp_path):
    np.save(tmp_path / "x.npy", np.random.default_rng(0).normal(size=(200, 4)))
    command = ["run", str(tmp_path / "x.npy"), "--no-calibration", "--out", str(tmp_path / "run")]
    assert CliRunner().invoke(app, [*command, "--groups", "6"]).exit_code == 0
    found = starfold.load(tmp_path / "run")
    assert len(found.groups) == 6 and "--groups" in found.record.provenance.command
    with pytest.raises(starfold.InputError, match="ask for fewer than 150"):
        starfold.recover(np.load(tmp_path / "x.npy"), starfold.Config(n_groups=150, **QUICK))
