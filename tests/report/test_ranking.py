"""The ranking's statistics, against their definitions worked out without SciPy's tests."""

import math
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from starfold.report.ranking import rank

T_975_9 = 2.2621571628  # Student's t, from tables


def signed_rank_p(leads):
    """The share of all assignments of signs that are as lopsided."""
    leads = leads[leads != 0]
    ranks = pd.Series(abs(leads)).rank().to_numpy()
    sums = np.array(list(product((-1, 1), repeat=len(leads)))) @ ranks
    return np.mean(abs(sums) >= abs(np.sign(leads) @ ranks))


@pytest.mark.parametrize("seed", range(6))
def test_every_statistic_follows_its_definition(seed):
    rng, methods = np.random.default_rng(seed), list("abcde")
    scores = 0.2 + 0.2 * rng.random((10, 5)) + rng.uniform(0, 0.4, 5)
    if seed % 2:  # ties, both within tables and among the differences
        scores = np.round(scores * 16) / 16
    found = rank(methods, scores)

    ranks = pd.DataFrame(scores).rank(axis=1, ascending=False).to_numpy()
    for each in found.standings:
        column = methods.index(each.method)
        mean, reach = scores[:, column].mean(), T_975_9 * scores[:, column].std(ddof=1) / 10**0.5
        assert each.mean_rank == pytest.approx(ranks[:, column].mean())
        assert (each.mean, *each.interval) == pytest.approx((mean, mean - reach, mean + reach))

    statistic = 4 * ((ranks - 3).sum(axis=0) ** 2).sum() / ((ranks - 3) ** 2).sum()
    assert found.friedman_p == pytest.approx(math.exp(-statistic / 2) * (1 + statistic / 2))

    raw = {
        (methods[a], methods[b]): signed_rank_p(scores[:, a] - scores[:, b])
        for a, b in combinations(range(5), 2)
    }
    for pair, p in raw.items():
        steps = [q * (10 - i) for i, q in enumerate(sorted(raw.values())) if q <= p]
        assert found.pair_p[pair] == pytest.approx(min(1, max(steps)))

    order = [each.method for each in found.standings]
    alike = [
        (first, last)
        for first, last in combinations(range(5), 2)
        if not any(found.differ(*pair) for pair in combinations(order[first : last + 1], 2))
    ]
    longest = [a for a in alike if not any(b != a and b[0] <= a[0] < a[1] <= b[1] for b in alike)]
    assert found.cliques == longest


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (4, 2), (4, 3)])
def test_equal_or_few_scores_show_no_difference(shape):
    found = rank(list("abc")[: shape[1]], np.zeros(shape))
    assert not any(found.differ(*pair) for pair in found.pair_p)
    assert {each.mean_rank for each in found.standings} == {(shape[1] + 1) / 2}


def test_methods_of_one_mean_rank_share_a_place():
    found = rank([*"abcd"], np.array([[0.9, 0.5, 0.6, 0.1], [0.9, 0.6, 0.5, 0.1]]))
    assert [found.place_of(method) for method in "abcd"] == [1, 2, 2, 4]
