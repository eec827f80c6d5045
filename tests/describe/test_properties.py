import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from starfold.describe.properties import MOST_COLUMNS, properties, typical_rows
from starfold.stability.refits import Refits


def refits_of(labels, best_match):
    return Refits(labels, np.ones(best_match.shape), best_match, None, None)


@pytest.mark.parametrize("seed", range(8))
def test_properties_match_a_naive_computation(seed, monkeypatch):
    monkeypatch.setattr("starfold.describe.properties.MOST_COLUMNS", 4 if seed < 4 else 2)
    rng = np.random.default_rng(seed)
    rows, columns, groups = 90, 4, 3
    values = np.round(rng.normal(size=(rows, columns)), seed % 3)
    weights = rng.integers(1, 4, rows)
    labels = rng.integers(-(seed % 2), groups, rows).astype(np.int32)
    refit_labels = rng.integers(-2, 4, (6, rows))
    best_match = rng.integers(-1, 4, (6, groups))
    best_match[:, 2] = -1
    names = list("abcd")

    found = properties(values, names, weights, labels, refits_of(refit_labels, best_match))

    values, labels = np.repeat(values, weights, axis=0), np.repeat(labels, weights)
    refit_labels = np.repeat(refit_labels, weights, axis=1)
    assert len(found) == groups
    for group, described in enumerate(found):
        effects = [abs(each.effect) for each in described]
        assert effects == sorted(effects, reverse=True)
        for each in described:
            column = values[:, names.index(each.column)]
            inside, outside = column[labels == group], column[labels != group]
            wins = mannwhitneyu(inside, outside).statistic / (len(inside) * len(outside))
            matched = zip(refit_labels, best_match[:, group], strict=True)
            medians = [np.median(column[refit == match]) for refit, match in matched if match >= 0]
            assert each.median == np.median(inside)
            assert each.others_median == np.median(outside)
            assert each.effect == pytest.approx(2 * wins - 1)
            assert each.band == (
                pytest.approx(tuple(np.percentile(medians, [5, 95]))) if medians else None
            )


def test_a_wide_table_keeps_only_the_telling_columns():
    values = np.random.default_rng(0).normal(size=(200, 100))
    labels = np.arange(200) % 2
    values[:, 77] += 10 * labels
    names = [f"x{column}" for column in range(100)]
    refits = refits_of(labels[None], np.array([[0, 1]]))

    low, high = properties(values, names, np.ones(200, int), labels, refits)

    assert len(low) == len(high) == MOST_COLUMNS
    assert (low[0].column, low[0].effect, high[0].effect) == ("x77", -1, 1)


def test_an_embedding_keeps_fewer_columns_and_measures_them_alike():
    values = np.random.default_rng(0).normal(size=(600, 100))
    labels = np.arange(600) % 3
    values[:, 10:13] += np.outer(labels == 1, [4, -3, 2])
    values[::7, 11] = np.nan
    refits = refits_of(labels[None], np.array([[0, 1, 2]]))
    given = values, range(100), np.ones(600, int), labels, refits

    assert properties(*given, embedding=True)[1] == properties(*given)[1][:3]


def test_columns_are_chosen_on_a_sample_and_measured_on_all_rows(monkeypatch):
    monkeypatch.setattr("starfold.describe.properties._SCREENED_CELLS", 1000)
    values = np.random.default_rng(0).normal(size=(5000, 40))
    labels = (np.arange(5000) % 250 == 7).astype(int)
    values[labels == 1, 33] += 2
    values[::3, 33] = np.nan
    refits = refits_of(labels[None], np.array([[0, 1]]))

    _, (best, *_) = properties(values, list(range(40)), np.ones(5000, int), labels, refits)

    median = np.nanmedian(values[labels == 1, 33])
    assert (best.column, best.median, best.band) == (33, median, (median, median))
    assert best.others_median == np.nanmedian(values[labels == 0, 33])


def test_one_group_of_every_row_has_no_others_and_no_group_has_no_properties():
    values, weights = np.arange(20.0).reshape(10, 2), np.ones(10, int)
    refits = refits_of(np.full((2, 10), -1), np.full((2, 1), -1))

    [[first, _]] = properties(values, "ab", weights, np.zeros(10, int), refits)

    assert (first.median, first.band, first.others_median, first.effect) == (9, None, None, None)
    assert properties(values, "ab", weights, np.full(10, -1), refits) == []


def test_typical_rows_are_central_and_well_supported():
    points = np.arange(-10.0, 11.0)[:, None]
    support = np.ones(21)
    support[10] = 0.1
    assert typical_rows(points, np.arange(21), support).tolist() == [9, 11, 8, 12, 7]
