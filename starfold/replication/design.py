"""Which rows are set against which, and the tests that this allows."""

import math
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy.stats import hypergeom

from starfold.base import portable
from starfold.base.arrays import ABSENT, Array, Floats, Ints
from starfold.base.seeds import generator
from starfold.borders.binomial import rounded
from starfold.describe.covariates import categories

PERMUTATIONS = 4096
_TESTS_AT_ONCE = 2048


@dataclass(frozen=True)
class Design:
    """Without units, the rows of each side count as one unit, and rows are the observations."""

    cell: Ints  # for each row: side * units + unit, or ABSENT if it takes no part
    rows: Ints  # sides x units
    has_units: bool
    unused_units: int = 0

    @classmethod
    def of(cls, side: Ints, unit: Array | None) -> "Design":
        """`side` is 0, 1 or negative. Units that have both are paired, unless most have one."""
        if unit is None:
            cell = np.where(side >= 0, side, ABSENT)
            return cls(cell, np.bincount(side[side >= 0], minlength=2)[:, None], False)
        used = np.flatnonzero((side >= 0) & (unit != ""))
        names, codes = categories(unit[used])
        rows = np.bincount(side[used] * len(names) + codes, minlength=2 * len(names)).reshape(2, -1)
        both = rows.min(axis=0) > 0
        kept = both if 2 * both.sum() >= len(names) else ~both
        cell = np.full(len(side), ABSENT)
        cell[used] = np.where(
            kept[codes], side[used] * kept.sum() + kept.cumsum()[codes] - 1, ABSENT
        )
        return cls(cell, rows[:, kept], True, int((~kept).sum()))

    @property
    def paired(self) -> bool:
        return bool(self.rows.all())

    def slots(self, labels: Ints, count: int) -> Ints:
        """For each row, its place in an array of sides x units x `count` groups, or ABSENT."""
        return np.where((labels >= 0) & (self.cell >= 0), self.cell * count + labels, ABSENT)

    def counts(self, labels: Ints, count: int) -> Ints:
        slots = self.slots(labels, count)
        counts = np.bincount(slots[slots >= 0], minlength=self.rows.size * count)
        return counts.reshape(*self.rows.shape, count)

    def shares(self, labels: Ints, count: int) -> Floats:
        """Sides x units x groups, with NaN for the side that a unit lacks."""
        return self.counts(labels, count) / np.where(self.rows > 0, self.rows, np.nan)[..., None]

    @property
    def least_p(self) -> float:
        signs = self._signs() if self.has_units else None
        return 0 if signs is None else float(np.mean(np.abs(signs @ signs[0]) == len(signs[0])))

    def permutation_p(self, means: Floats, noise: Floats | float = 0) -> Floats:
        """Adjusted p-values for `means`, which is sides x units x tests with NaN where unknown.

        Null hypothesis: the sides are exchangeable, within each unit if the units are paired.
        Statistic: the sum of the units' differences, or else of the centred means of one side,
        over the root of their sum of squares. It ranks the permutations as Student's t does.
        `noise` is added to those squares, so that a few rows that agree by chance count for less.
        Adjustment: each is set against the largest of all the tests, in every permutation.
        Reference: Westfall and Young (1993), "Resampling-based multiple testing": single-step maxT.
        """
        if self.paired:
            terms = np.nan_to_num(means[1] - means[0])
        else:
            terms = np.nan_to_num((values := np.fmax(*means)) - known_mean(values))
        terms /= np.sqrt(np.square(terms).sum(axis=0) + noise).clip(1e-12)
        terms, signs = portable.on_grid(terms, 30)[0], self._signs()  # so that every sum is exact
        largest = np.zeros(len(signs))
        for start in range(0, terms.shape[1], _TESTS_AT_ONCE):
            block = np.abs(signs @ terms[:, start : start + _TESTS_AT_ONCE])
            largest = np.maximum(largest, block.max(axis=1))
        smaller = np.searchsorted(np.sort(largest), np.abs(signs[0] @ terms))
        return np.asarray(1 - smaller / len(signs))

    def _signs(self) -> Floats:
        """Permutations x units, the observed one first: all, or else a random sample."""
        observed = np.where(self.rows[1] > 0, 1.0, -1.0)
        units, ones, rng = len(observed), int((observed > 0).sum()), generator(0, "permutations")
        if self.paired and 2**units <= PERMUTATIONS:
            return np.array([*product((1.0, -1.0), repeat=units)])
        if not self.paired and math.comb(units, ones) <= PERMUTATIONS:
            order = np.argsort(-observed, kind="stable")
            chosen = (np.isin(np.arange(units), some) for some in combinations(order, ones))
            return np.where([*chosen], 1.0, -1.0)
        tiled = np.tile(observed, (PERMUTATIONS - 1, 1))
        drawn = rng.choice((1.0, -1.0), tiled.shape) if self.paired else rng.permuted(tiled, axis=1)
        return np.vstack([observed, drawn])


def known_mean(values: Floats) -> Floats:
    """Along the last axis but one, without NaN, and with no warning where all are NaN."""
    count = np.count_nonzero(~np.isnan(values), axis=-2)
    return np.asarray(np.nansum(values, axis=-2) / np.where(count > 0, count, np.nan))


def excess_p(first: Ints, second: Ints, first_rows: int, second_rows: int) -> Floats:
    """Fisher's exact test, one-sided: the chance that so many of each group are of the second."""
    # SciPy takes long over each, and most small clusters have the same counts as others.
    (second, both), which = np.unique([second, first + second], axis=1, return_inverse=True)
    tails = hypergeom.sf(second - 1, first_rows + second_rows, second_rows, both)
    return np.asarray(tails).clip(0, 1)[which.ravel()]


def reported(p_values: Floats) -> Floats:
    """At most 1, and rounded as every p is."""
    shown, small = np.ones(p_values.shape), p_values < 1
    shown[small] = [*map(rounded, p_values[small].tolist())]
    return shown
