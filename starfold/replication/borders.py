"""The run's borders, tested on the new rows, and what they say of each group."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from starfold.base.arrays import NOISE, Array, Floats, Ints
from starfold.base.threads import side_by_side
from starfold.base.workers import Dispatcher
from starfold.borders import bends
from starfold.borders.assignment import assign_noise
from starfold.borders.binomial import rounded
from starfold.borders.parameters import PARAMETERS
from starfold.borders.partition import examine
from starfold.borders.peaks import find_peaks
from starfold.borders.tree import Level
from starfold.borders.valley import LEAST_ROWS, fold_p
from starfold.engine.projections import SLICED, lda, local_components
from starfold.record.levels import Border, BorderStatus, Branch
from starfold.record.replication import BorderAgain, Reason, Status
from starfold.record.schema import Record
from starfold.replication.samples import Samples

_ROUTES = 2  # the old line, and the new rows' own tests, which share alpha
_MEASURED = 100  # rows; with fewer, a held-out separation is far too low
_DECISIVE = 1e-10  # an expected p, at which a border is seldom missed by chance


class Tested(NamedTuple):
    """A run's own tests, made on the fresh rows alone."""

    labels: Ints  # for those rows; new groups are numbered on from the run's
    borders: dict[tuple[int, int], Border]
    branches: dict[int, Branch]
    joined: Ints  # for each candidate: the new group that it is part of, or NOISE


def retest(samples: Samples, dispatcher: Dispatcher, candidates: Ints, count: int) -> Tested:
    """The run's `count` groups label the rows, so no border can follow the new rows' chance gaps.

    A candidate for a new group is none if it is only a slice of the new rows of an old group.
    """
    joined, winners = np.arange(candidates.max() + 1), samples.new.votes.winners
    if len(samples.tested) < PARAMETERS.fragment_rows:
        return Tested(winners[:0], {}, {}, joined)
    sample, alpha = samples.tested.tested, samples.tested.config.alpha
    peaks = find_peaks(sample.points, alpha)

    def test(joined: Ints) -> Tested:
        novel = np.append(joined, NOISE)[candidates]
        labels = assign_noise(
            sample, np.where(novel >= 0, count + novel, winners)[samples.point_of]
        )
        found = examine(sample, dispatcher, labels, peaks)
        level = Level(labels, labels, found.components[labels], found.borders)
        borders = level.borders(0, alpha)
        branches = {
            each.group: each for each in level.branches(0, level, borders, sample.weights, ())
        }
        return Tested(labels, {(each.a, each.b): each for each in borders}, branches, joined)

    first, sliced = test(joined), np.zeros((count + len(joined),) * 2, bool)
    for (a, b), border in first.borders.items():
        sizes = first.branches[a].size, first.branches[b].size
        if b >= count and min(sizes) >= LEAST_ROWS and (a >= count or sum(sizes) >= _MEASURED):
            near = border.status == "undecided" and border.separation < SLICED
            sliced[a, b] = near or border.status == "continuous"
    if not sliced.any():
        return first
    part = connected_components(sliced, directed=False)[1]
    first_of_part = np.unique(part, return_index=True)[1][part[count:]]
    return test(np.maximum(first_of_part - count, NOISE))


def borders_again(record: Record, samples: Samples, tested: Tested) -> list[BorderAgain]:
    """A valley is sought where the run found it, and also wherever the new rows put it."""
    borders = [each for each in record.borders if each.level == record.level]
    valleys = [(b.a, b.b) for b in borders if b.status == "separated" and b.kind == "valley"]
    old, on_old_line = samples.old, {}
    if len(tested.labels):
        order = samples.tested.generator("old lines").permutation(len(old.points))
        winners, points = old.votes.winners[order], samples.tested.tested.points

        def test(pair: tuple[int, int]) -> float:
            rows = order[np.isin(winners, pair)][: 4 * PARAMETERS.most_rows]
            second, counted = old.votes.winners[rows] == pair[1], np.isin(tested.labels, pair)
            return len(valleys) * _old_line_p(old.points[rows], second, points[counted])

        on_old_line = dict(zip(valleys, side_by_side(test, valleys), strict=True))
    found = []
    for border in borders:
        new = tested.borders.get(pair := (border.a, border.b))
        p = rounded(min(_ROUTES * min(on_old_line.get(pair, 1), new.p if new else 1), 1))
        status: BorderStatus = "continuous" if new and new.status == "continuous" else "undecided"
        status = "separated" if p <= record.config.alpha else status
        seen = (new.separation, new.valley) if new else (None, None)
        found.append(BorderAgain(*pair, border.kind, border.status, border.p, status, p, *seen))
    return found


def _old_line_p(old: Floats, second: Array, new: Floats) -> float:
    """The valley test, in which the run's rows choose the windows and all new rows are counted."""
    if min(second.sum(), (~second).sum()) < LEAST_ROWS:
        return 1
    along = lda(np.ascontiguousarray(np.vstack([old, new]).T), np.arange(len(old)), second)
    choosing, counted = np.split(along, [len(old)])
    space = local_components(np.ascontiguousarray(old.T), PARAMETERS.dimensions)
    depths = bends.required_depths(space, choosing, second)
    return fold_p(choosing, second.astype(np.int8), counted, depths)


def statuses(
    record: Record, tested: Tested, borders: list[BorderAgain], gone: Array
) -> Iterator[tuple[Status, Reason, float | None]]:
    """Each group's status, and the p of its weakest border."""
    sizes = np.bincount(tested.labels, minlength=len(gone))

    def is_missing(border: BorderAgain) -> bool:
        """The logarithm of p grows with the rows: for a peak, those of the field around it."""
        ratios = [sizes[at] / record.groups[at].size for at in (border.a, border.b)]
        if border.kind == "peak":  # which has no valley to lose
            return border.p == 1 and border.p_before ** max(ratios) <= _DECISIVE
        touch = border.valley and sizes[[border.a, border.b]].min() >= PARAMETERS.fragment_rows
        enough = bool(touch) and border.p_before ** min(ratios) <= _DECISIVE
        return border.status == "continuous" or (enough and border.p == 1)

    for group in record.groups:
        own = [b for b in borders if group.label in (b.a, b.b) and not gone[[b.a, b.b]].any()]
        own = [b for b in own if b.status_before == "separated" or group.status != "distinct"]
        p_values = [max(border.p for border in own)] if own else []
        # Its neighbours may be others than before.
        if (now := tested.branches.get(group.label)) and now.p and now.status == "distinct":
            p_values.append(rounded(min(_ROUTES * now.p, 1)))
        p = min(p_values, default=None)
        if gone[group.label]:
            yield "not_replicated", "no rows", None
        elif group.status != "distinct":
            yield "undecided", "not distinct", p
        elif p and p <= record.config.alpha:
            yield "replicated", "borders shown", p
        elif any(map(is_missing, own)):
            yield "not_replicated", "border missing", p
        else:
            yield "undecided", "too few rows", p
