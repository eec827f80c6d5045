"""Which groups return, and which are new."""

import numpy as np
import pandas as pd
import pytest

import starfold
from starfold.replication.excess import Clusters

NO_COPIES = starfold.Config(calibrate=False)


def test_a_fresh_sample_replicates_every_group_and_shows_no_change(first, blobs):
    again = starfold.replicate(first, second := blobs(1))
    assert again.groups.status.tolist() == ["replicated"] * 3
    assert set(again.borders.status) == {"separated"} and again.groups.p.max() < 1e-6
    assert np.array_equal(again.labels, first.predict(second))
    assert again.groups.share.tolist() == [np.mean(again.labels == at) for at in range(3)]
    assert again.new_groups.empty and set(again.new_labels) == {-1}
    assert again.groups.p_share.min() > 0.05 and again.shifts.p.min() > 0.05
    assert again.record.holds and not again.record.moved
    assert repr(again).startswith("All 3 distinct groups are replicated.")


def two_blobs(seed, rows, apart):
    X = np.random.default_rng(seed).normal(size=(rows, 4))
    X[:, 0] += apart * (np.arange(rows) % 2)
    return X


@pytest.mark.parametrize("apart", [5, 12])
def test_a_filled_valley_is_not_replicated_and_is_no_new_group(apart):
    result = starfold.audit(two_blobs(0, 600, apart), np.arange(600) % 2, NO_COPIES)
    second = two_blobs(1, 600, 0)
    second[:, 0] += np.random.default_rng(2).uniform(0, apart, 600)
    again = starfold.replicate(result, second)
    assert again.groups.status.tolist() == ["not_replicated"] * 2
    assert again.new_groups.empty and not again.record.holds


def test_the_runs_own_line_shows_a_valley_in_rows_too_few_to_find_it():
    result = starfold.audit(two_blobs(0, 2000, 5), np.arange(2000) % 2, NO_COPIES)
    few = [two_blobs(seed, 70, 5) for seed in range(1, 9)]
    shown = sum(starfold.replicate(result, X).groups.status[0] == "replicated" for X in few)
    alone = [starfold.audit(X, np.arange(70) % 2, NO_COPIES).groups.p[0] <= 0.025 for X in few]
    assert shown >= 6 and shown > sum(alone)


@pytest.mark.parametrize("sizes", [(1,), (5, 3, 2), (20, 2, 1)])
def test_too_few_rows_leave_the_groups_undecided(first, blobs, sizes, tmp_path):
    again = starfold.replicate(first, blobs(1, sizes))
    assert set(again.groups.reason) == {"too few rows"} and again.record.holds
    again.save(tmp_path)


def test_slices_stay_undecided():
    X, second = two_blobs(0, 800, 0), two_blobs(1, 800, 0)
    again = starfold.replicate(starfold.audit(X, X[:, 0] > 0, NO_COPIES), second)
    assert set(zip(again.groups.status, again.groups.reason, strict=True)) == {
        ("undecided", "not distinct")
    }


def test_a_peak_returns_or_is_missed():
    def field(seed, members):
        rng = np.random.default_rng(seed)
        return np.r_[rng.normal(size=(3000, 3)), rng.normal(0.5, 0.05, (members, 3))]

    result = starfold.audit(field(0, 200), np.arange(3200) >= 3000, NO_COPIES)
    assert set(result.borders.kind) == {"peak"}
    assert starfold.replicate(result, field(1, 200)).groups.status[1] == "replicated"
    assert starfold.replicate(result, field(1, 0)).groups.status[1] == "not_replicated"


def test_one_group_is_lost_and_two_are_new(first, blobs):
    second = blobs(1, (300, 200, 0, 90, 30))
    again = starfold.replicate(first, second)
    assert again.groups.status.tolist() == ["replicated", "replicated", "not_replicated"]
    assert again.groups.reason[2] == "no rows"
    assert np.array_equal(again.new_labels, np.where(second.kind > 2, second.kind - 3, -1))
    assert again.new_groups["size"].tolist() == [90, 30] and again.new_groups.p.max() < 1e-4
    assert [text.split(";")[0] for text in again.new_groups.description] == ["high x3", "high x4"]
    assert again.shifts.p.min() > 0.05  # their rows count with no old group


def slices(rows=1200):
    """Twenty cuts of a line into runs of 8 to 27 points."""
    return np.array([(np.arange(rows) + 3 * size) // size - 3 for size in range(8, 28)])


@pytest.mark.parametrize("real", [0, 300])
def test_chance_makes_few_new_groups_even_beside_a_large_real_one(real):
    labels, rng = slices(), np.random.default_rng(0)
    labels[10:, :real] = 0
    clusters, false = Clusters.of(labels), []
    for _ in range(200):
        is_new = (rng.random(1200) < 0.5) | (np.arange(1200) < real)
        found = clusters.new_groups(is_new, 0.05, rng)[0]
        assert set(found[:real]) <= {0}
        false.append(found.max() >= bool(real))
    assert np.mean(false) <= (0.1 if real else 0.035)


def test_two_new_groups_stay_two_though_a_cut_joins_them():
    labels = slices() + 2
    labels[:, :40], labels[:, 40:60] = 0, 1
    labels[0, :60] = 0
    is_new = (np.arange(1200) % 2 == 0) | (np.arange(1200) < 60)
    found = Clusters.of(labels).new_groups(is_new, 0.05, np.random.default_rng(0))[0]
    assert np.array_equal(found, np.repeat([0, 1, -1], [40, 20, 1140]))


def test_small_new_groups_are_found_among_many_old_ones():
    rng, kind = np.random.default_rng(0), np.arange(100).repeat(12)
    first, second = rng.normal(size=(2, 1200, 16)) + 3 * rng.normal(size=(100, 16))[kind]
    result = starfold.audit(first[96:], kind[96:], NO_COPIES)
    found = starfold.replicate(result, second).new_labels
    assert len(set(found[:96]) - {-1}) == 8 and set(found[96:]) == {-1}


def test_a_group_that_grew_is_not_new(audited, blobs):
    again = starfold.replicate(audited(blobs(0, (400, 300, 15))), blobs(1, (200, 150, 350)))
    assert again.new_groups.empty and again.groups.p_share[2] < 1e-9


@pytest.mark.parametrize("step", [1, 2.5, 40])
def test_a_batch_effect_is_told_first(first, blobs, step):
    again = starfold.replicate(first, blobs(1, moved=[0, 0, 0, step, 0]))
    assert again.record.moved and repr(again).startswith("The whole sample has moved.")
    assert again.record.rose == ["x3"]
    assert again.new_groups.empty == (step < 40)


def test_a_group_that_moved_within_its_reach_is_not_new():
    """In many dimensions it is a cluster of its own, and yet as near as the run's own rows."""
    rng, kind = np.random.default_rng(0), np.arange(400) % 2
    first, second = rng.normal(size=(2, 400, 40)) * np.c_[[1, 0.6]][..., None]
    for X in (first, second):
        X[:, 0] += 20 * kind
    second[:, 1] += 4.5 * kind
    config = starfold.Config(calibrate=False, scaling="none")
    again = starfold.replicate(starfold.audit(first, kind, config), second)
    assert again.new_groups.empty and again.groups.status.tolist() == ["replicated"] * 2


def test_the_runs_own_rows_are_no_evidence(first, blobs):
    again = starfold.replicate(first, blobs(0))
    assert set(again.groups.status) == {"undecided"} and again.record.rows_fitted == 600
    both = starfold.replicate(first, pd.concat([blobs(0), blobs(1)]))
    assert both.borders.equals(starfold.replicate(first, blobs(1)).borders)


def test_a_long_sample_is_searched_in_part_and_labelled_whole(first, blobs, monkeypatch):
    monkeypatch.setattr("starfold.replication.novelty.MOST_ROWS", 400)
    second = blobs(1, (600, 400, 200, 200))
    assert np.array_equal(starfold.replicate(first, second).new_labels == 0, second.kind == 3)


def test_a_long_sample_is_thinned_only_as_far_as_its_smallest_group_allows(
    first, blobs, monkeypatch
):
    monkeypatch.setattr("starfold.replication.samples._LEAST_TESTED", 30)
    assert set(starfold.replicate(first, blobs(1, (3000, 3000, 60))).groups.status) == {
        "replicated"
    }


def test_neither_jobs_nor_the_order_of_rows_change_a_bit(audited, trial, blobs):
    table = trial(6, 3)
    second = pd.concat([table, blobs(1, (0, 0, 0, 80)).assign(arm="drug", patient="P0")])
    found = []
    for jobs, seed in ((1, 0), (2, 1)):
        result = audited(blobs(0).sample(frac=1, random_state=seed))
        shuffled = second.assign(id=range(len(second))).sample(frac=1, random_state=seed)
        for options in ({}, {"by": "arm", "unit": "patient"}):
            again = starfold.replicate(result, shuffled, n_jobs=jobs, **options)
            back = np.argsort(shuffled.id.to_numpy())
            frames = again.groups, again.borders, again.shifts, again.new_groups
            labels = again.labels[back].tolist(), again.new_labels[back].tolist()
            found.append((*labels, *(frame.to_csv() for frame in frames)))
    assert found[:2] == found[2:] and max(found[0][1]) >= 0
