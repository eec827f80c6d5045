"""What differs between two sides: each group's share, and each column within each group."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtrit

from starfold.base.arrays import Array, Floats, Ints
from starfold.base.compiling import kernel
from starfold.record.figure_data import places_in_group
from starfold.record.replication import Shift
from starfold.replication.design import Design, excess_p, known_mean, reported

_Z = 1.96
_FAMILIES = 2  # shares and shifts have half of alpha each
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
        p_values = _FAMILIES * design.permutation_p(shares)
    else:  # Agresti and Caffo's interval
        (first, second), rows = design.counts(labels, count)[:, 0], design.rows
        padded = (means * rows + 1) / (rows + 2)
        centre = padded[1] - padded[0]
        half = _Z * np.sqrt((padded * (1 - padded) / (rows + 2)).sum(axis=0))
        tails = excess_p(first, second, *rows[:, 0]), excess_p(second, first, *rows[::-1, 0])
        p_values = 2 * _FAMILIES * count * np.minimum(*tails)
    ends = np.clip([centre - half, centre + half], -1, 1)
    return np.column_stack([before, after, *ends, reported(p_values)])


def column_sums(column: Floats, slots: Ints, count: int, size: int) -> Floats:
    """For each of `size` slots: the rows, their ranks' sum and squares, and their median.

    Ranks are centred within the group. A column of 0 and 1 gives its mean for the median.
    """
    rows = np.flatnonzero((slots >= 0) & ~np.isnan(column))
    rows = rows[np.argsort(column[rows])]  # the order of ties changes no sum
    values, slots, sums = column[rows], slots[rows], np.zeros((4, size))
    sums[0] = np.bincount(slots, minlength=size)
    _add_ranks(values, slots, np.arange(size) % count, sums[0].reshape(-1, count).sum(axis=0), sums)
    if ((values == 0) | (values == 1)).all():
        sums[3] = np.bincount(slots, values, size) / sums[0].clip(1)
    return sums


@kernel
def _add_ranks(ascending: Floats, slots: Ints, group_of: Ints, sizes: Floats, sums: Floats) -> None:
    """Fill in `column_sums`, tie by tie. A rank is the group's rows below, less those above."""
    groups = group_of[slots]
    reached, ranks, seen = np.zeros(len(sizes)), np.empty(len(slots)), np.zeros(len(sums[0]))
    start = 0
    for end in range(1, len(slots) + 1):
        if end < len(slots) and ascending[end] == ascending[start]:
            continue
        for at in range(start, end):
            ranks[at] = reached[groups[at]]
        for at in range(start, end):
            reached[groups[at]] += 1
        for at in range(start, end):
            slot, group = slots[at], groups[at]
            rank = ranks[at] + reached[group] - sizes[group]
            sums[1, slot] += rank
            sums[2, slot] += rank * rank
            off = abs(2 * seen[slot] + 1 - sums[0, slot])
            if off <= 1:  # a middle row
                sums[3, slot] += ascending[at] / (1 + off)
            seen[slot] += 1
        start = end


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
            # Where alpha covers an odd number of permutations, the shifts get the spare one.
            p_values = _FAMILIES * design.permutation_p(scores) - design.least_p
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
        kept = order[places_in_group(self.group[order]) < _MOST_KEPT]
        by_unit = [
            [side[~np.isnan(side)].tolist() for side in self.by_unit[..., at] if with_units]
            for at in kept
        ]
        return [*map(Shift, *(each[kept].tolist() for each in self[:-1]), by_unit)]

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
