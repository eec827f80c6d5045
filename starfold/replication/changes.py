"""What differs between two sides: each group's share, and each column within each group."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from starfold.base.arrays import Array, Floats, Ints
from starfold.describe.ranks import centred_ranks
from starfold.record.figure_data import places_in_group
from starfold.record.replication import Shift
from starfold.replication.design import Design, excess_p, known_mean, reported

_Z = 1.96
_FAMILIES = 2  # by rows, shares and shifts have half of alpha each
_SMALL_EFFECT = 0.2  # Cohen's
_MOST_KEPT = 8  # shifts of each group, in the record
_MOST_NAMED = 20


def share_changes(design: Design, labels: Ints, count: int) -> Floats:
    """Groups x the share before and after, a 95% interval for the change, and its adjusted p."""
    shares = design.shares(labels, count)
    before, after = means = known_mean(shares)
    if design.has_units:  # Student's interval, with the degrees of freedom of the smaller side
        terms = (shares[1] - shares[0])[None] if design.paired else shares
        units = np.count_nonzero(design.rows, axis=1)[: len(terms), None]
        variance = (known_mean(np.square(terms - known_mean(terms)[:, None])) / (units - 1)).sum(0)
        centre, half = after - before, round(stdtrit(units.min() - 1, 0.975), 3) * np.sqrt(variance)
        p_values = design.permutation_p(shares)
    else:  # Agresti and Caffo's interval
        (first, second), rows = design.counts(labels, count)[:, 0], design.rows
        padded = (means * rows + 1) / (rows + 2)
        centre = padded[1] - padded[0]
        half = _Z * np.sqrt((padded * (1 - padded) / (rows + 2)).sum(axis=0))
        tails = excess_p(first, second, *rows[:, 0]), excess_p(second, first, *rows[::-1, 0])
        p_values = 2 * _FAMILIES * count * np.minimum(*tails)
    ends = np.clip([centre - half, centre + half], -1, 1)
    return np.column_stack([before, after, *ends, reported(p_values)])


def column_sums(design: Design, labels: Ints, count: int, columns: Iterable[Floats]) -> Floats:
    """By side x unit x group x column: the rows, their ranks' sum and squares, and their median.

    Ranks are within the group. A column of 0 and 1 gives its mean for the median.
    """
    slots, size, found = design.slots(labels, count), design.rows.size * count, []
    for column in columns:
        rows = np.flatnonzero((slots >= 0) & ~np.isnan(column))
        rows = rows[np.lexsort((column[rows], labels[rows]))]
        values, groups, own = column[rows], labels[rows], slots[rows]
        if not len(rows):
            found.append(np.zeros((4, size)))
            continue
        steps = np.r_[0, (values[1:] != values[:-1]) | (groups[1:] != groups[:-1])]
        ranks = centred_ranks(steps.cumsum(), np.ones(len(rows), int))
        ranks -= np.bincount(groups, ranks)[groups] / np.bincount(groups)[groups]
        held, *sums, total = (np.bincount(own, w, size) for w in (None, ranks, ranks**2, values))
        middles = held.cumsum() - held + [(held - 1) // 2, held // 2]
        medians = values[np.argsort(own, kind="stable")].take(middles, mode="clip").mean(axis=0)
        is_flag = np.isin(values, (0, 1)).all()
        found.append(np.array([held, *sums, total / held.clip(1) if is_flag else medians]))
    return np.moveaxis(np.reshape(found, (len(found), 4, *design.rows.shape, count)), 0, -1)


class Shifts(NamedTuple):
    """One entry for each pair of a group and a column that could be tested."""

    group: Ints
    column: Array
    before: Floats
    after: Floats
    effect: Floats
    p: Floats
    by_unit: Floats  # sides x units x tests

    @classmethod
    def of(cls, design: Design, sums: Floats, names: list[str]) -> "Shifts":
        """Without units, the null hypothesis is that a group's rows are alike on both sides.

        The statistic is the difference of the mean ranks, as in the Mann-Whitney test. Its
        variance is the larger of that test's and Welch's, and Bonferroni's rule adjusts p.
        """
        rows, totals, squares, _ = sums.sum(axis=2)
        varies = squares.sum(axis=0) * rows.sum(axis=0) > np.square(totals.sum(axis=0))
        shared = sums[0].all(axis=0).any(axis=0) | (not design.paired)
        group, column = np.nonzero((rows.min(axis=0) > 1) & varies & shared)
        sums, (rows, totals, squares) = (
            sums[..., group, column],
            (each[:, group, column] for each in (rows, totals, squares)),
        )
        known = sums[0].all(axis=0) if design.paired else sums[0] > 0
        scores, values = np.where(known, [sums[1] / sums[0].clip(1), sums[3]], np.nan)
        change = np.subtract(*known_mean(scores)[::-1])
        within = (squares - np.square(totals) / rows).clip(0) / (rows - 1)
        if design.has_units:
            p_values = design.permutation_p(scores)
        else:
            both = rows.sum(axis=0)
            pooled = (squares.sum(axis=0) - np.square(totals.sum(axis=0)) / both) / (both - 1)
            variance = np.maximum((pooled / rows).sum(axis=0), (within / rows).sum(axis=0))
            p_values = 2 * _FAMILIES * len(group) * ndtr(-np.abs(change) / np.sqrt(variance))
        effect = change / np.sqrt(within.mean(axis=0) + 1 / 12)  # whole numbers hide so much
        named = np.array(names, object)[column]
        before, after = known_mean(values)
        return cls(group, named, before, after, effect, reported(p_values), values)

    def strongest(self, with_units: bool) -> list[Shift]:
        """Of each group, by p and then by size."""
        order = np.lexsort((-np.abs(self.effect), self.p))
        return [
            Shift(
                int(self.group[at]),
                self.column[at],
                float(self.before[at]),
                float(self.after[at]),
                float(self.effect[at]),
                float(self.p[at]),
                [side[~np.isnan(side)].tolist() for side in self.by_unit[..., at] if with_units],
            )
            for at in order[places_in_group(self.group[order]) < _MOST_KEPT]
        ]

    def common(self, sign: int, sizes: Ints, alpha: float) -> list[str]:
        """The columns that moved this way in most of the tested groups, and in most rows."""
        names, column = np.unique(self.column, return_inverse=True)
        moved = (self.p <= alpha) & (sign * self.effect >= _SMALL_EFFECT)
        groups, rows, strength = (
            np.bincount(column, moved * weights, len(names))
            for weights in (1, sizes[self.group], sizes[self.group] * sign * self.effect)
        )
        most = (2 * groups > len(np.unique(self.group))) & (2 * rows > sizes.sum())
        order = np.argsort(-strength, kind="stable")
        return list(names[order[most[order]][:_MOST_NAMED]])
