import numpy as np
import pytest
from scipy.stats import rankdata

from starfold.record.figure_data import (
    MAP_CELLS,
    association_arrays,
    density_arrays,
    map_arrays,
    telling_pair,
    without_voids,
)


def binned(values, labels, layout=None):
    sample = labels[:50]
    pair = telling_pair(values, labels)
    support = np.where(labels >= 0, 0.5 + labels / 4, np.nan)
    names, copies = [f"c{index}" for index in pair], {"gaussian_copula": values[::2, pair]}
    return {
        **map_arrays(values[:, :2] if layout is None else layout, labels, support),
        **density_arrays(values[:, pair], names, copies),
        **association_arrays((sample[:, None] == sample).astype(float), sample),
    }


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    labels = rng.integers(-1, 2, 5000)
    values = rng.normal(size=(5000, 5))
    values[:, [1, 4]] += 5 * labels[:, None]
    return values, labels


def test_the_map_counts_every_row_and_keeps_its_support(table):
    arrays = binned(*table)
    groups = arrays["figure.map.group"]
    assert np.array_equal(
        np.bincount(groups + 1, arrays["figure.map.rows"]), np.bincount(table[1] + 1)
    )
    expected = np.where(groups >= 0, 0.5 + groups / 4, np.nan)
    assert np.array_equal(arrays["figure.map.support"], expected, equal_nan=True)
    assert arrays["figure.map.cell"].max() == MAP_CELLS - 1


def test_the_columns_shown_are_those_that_the_groups_divide(table):
    arrays = binned(*table)
    assert arrays["figure.copies.columns"].tolist() == ["c1", "c4"]
    counts = arrays["figure.copies.counts"][0]
    expected = np.histogram2d(*table[0][:, [1, 4]].T, counts.shape, arrays["figure.copies.limits"])
    assert np.array_equal(counts, expected[0])
    assert counts.sum() > 0.99 * 5000


def test_pairs_are_counted_once_and_the_heat_map_is_in_group_order(table):
    arrays = binned(*table)
    first, second = (np.count_nonzero(table[1][:50] == group) for group in (0, 1))
    within, between = arrays["figure.association.pairs"]
    assert within[-1] == within.sum() == (first * (first - 1) + second * (second - 1)) / 2
    assert between[0] == between.sum() == first * second
    order = arrays["figure.association.group"]
    assert order.tolist() == [0] * first + [1] * second + [-1] * (50 - first - second)
    assert np.array_equal(arrays["figure.association.percent"], 100 * (order[:, None] == order))


@pytest.mark.parametrize(
    "change",
    [
        lambda x: np.rint(x),
        lambda x: x * 1e-12,
        lambda x: x * 1e18,
        lambda x: x * 1e4 + 1e18,
        lambda x: np.eye(*x.shape),
    ],
    ids=["whole", "tiny", "huge", "offset", "almost constant"],
)
def test_awkward_columns_and_a_collapsed_map_are_binned(table, change):
    values, labels = table
    arrays = binned(change(values), np.full_like(labels, -1), layout=np.zeros((5000, 2)))
    assert arrays["figure.copies.counts"][0].sum() > 0.99 * 5000
    assert arrays["figure.map.rows"].tolist() == [5000]
    assert sum(array.nbytes for array in arrays.values()) < 20_000


def test_a_few_stray_rows_do_not_squeeze_the_map():
    rng = np.random.default_rng(0)
    bulk, strays = rng.normal(size=(3000, 2)), rng.uniform(-200, 200, (8, 2)).repeat(10, axis=0)
    layout = np.vstack([bulk, strays])
    closed = without_voids(layout)
    assert (np.ptp(closed[:3000], axis=0) > 0.6 * np.ptp(closed, axis=0)).all()
    assert np.array_equal(rankdata(closed, axis=0), rankdata(layout, axis=0))
    shuffled = rng.permutation(len(layout))
    assert np.array_equal(without_voids(layout[shuffled]), closed[shuffled])
    even = rng.uniform(size=(3000, 2))
    np.testing.assert_allclose(without_voids(even), even)
    assert not without_voids(np.zeros((5, 2))).any()
