"""The rows that take part in each valley test of a partition, and the running of those tests."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from starfold.base.arrays import Array, Floats, Ints, Outcome
from starfold.base.compiling import kernel
from starfold.base.workers import Dispatcher
from starfold.borders.binomial import BorderTest
from starfold.borders.parameters import PARAMETERS
from starfold.borders.valley import valley_test
from starfold.borders.windows import OTHER
from starfold.engine.neighbours import squared_distances
from starfold.points.adjacency import Links
from starfold.points.sample import Sample

STAGE = "levels"
_FAR = OTHER - 1  # the side of a group that takes no part in a test

Sides = tuple[tuple[int, ...], tuple[int, ...]]  # the groups on each side of a border


def valley_tests(
    sample: Sample,
    dispatcher: Dispatcher,
    labels: Ints,
    centres: Floats,
    links: Links,
    peak_of: Ints,
    tests: Sequence[Sides],
    n_tests: int,
) -> dict[Sides, BorderTest]:
    def side_of_each_group(both: Sides) -> Ints:
        side, own = np.full(len(peak_of), _FAR, np.int8), [*both[0], *both[1]]
        side[[other for group in own for other in links[group]]] = OTHER
        side[peak_of > 0] = _FAR
        side[[*both[0]]], side[[*both[1]]] = 0, 1
        return side

    n_batches = math.isqrt(2 * len(tests))
    batches = [tests[at::n_batches] for at in range(n_batches)]
    tasks = [(labels, centres, n_tests, np.array([*map(side_of_each_group, b)])) for b in batches]
    outcomes = dispatcher.map(STAGE, _run, tasks, sample)
    found = (row for outcome in outcomes for row in outcome["tests"].tolist())
    return {
        both: BorderTest(p, "valley", bool(continuous), apart, tuple(map(int, counts)))
        for both, (p, continuous, apart, *counts) in zip(chain(*batches), found, strict=True)
    }


def _run(sample: Sample, task: tuple[Ints, Floats, int, Ints]) -> Outcome:
    labels, centres, n_tests, sides = task
    found = []
    for side_of in sides:
        side = side_of[labels]
        rows = _rows_of_pair(sample.points, side)
        others = np.flatnonzero(side[: rows[-1]] == OTHER)
        ends = [sample.points[rows[side[rows] == each]].mean(axis=0) for each in (0, 1)]
        between = _lies_between(sample.points, others, labels, centres, *ends)
        rows = np.sort(np.r_[rows, others[between]])
        test = valley_test(sample.points[rows], side[rows], n_tests)
        found.append([test.p_value, test.continuous, test.separation, *test.counts])
    return {"tests": np.array(found)}


def _rows_of_pair(points: Floats, side: Ints) -> Ints:
    """A sample of the two groups. Of a much larger one, only the part around the smaller."""
    small, large = sorted((np.flatnonzero(side == each) for each in (0, 1)), key=len)
    if len(small) > PARAMETERS.most_rows:  # the rows are in random order
        small, large = (rows[rows < small[PARAMETERS.most_rows]] for rows in (small, large))
    if len(large) > (most := PARAMETERS.most_ratio * max(len(small), PARAMETERS.probes)):
        centre = points[small].mean(axis=0)
        own, squared = (squared_distances(points[rows], centre) for rows in (small, large))
        # Were the smaller a shell around the larger, a shorter reach would leave an empty ring.
        large = large[squared <= max(np.partition(squared, most)[most], own.max())]
    return np.sort(np.r_[small, large])


@kernel
def _lies_between(
    points: Floats, rows: Ints, labels: Ints, centres: Floats, start: Floats, end: Floats
) -> Array:
    """Which `rows` are nearer to the chord from `start` to `end` than to their group's centre.

    Without these rows of third groups, two slices would narrow to a waist where they meet.
    """
    chord, length, between = end - start, 0.0, np.empty(len(rows), np.bool_)
    for step in chord:
        length += step * step
    for at in range(len(rows)):
        point, centre = points[rows[at]], centres[labels[rows[at]]]
        own = squared = along = np.float32(0)
        for column in range(len(point)):
            offset, home = point[column] - start[column], point[column] - centre[column]
            own += home * home
            squared += offset * offset
            along += offset * chord[column]
        place = min(max(float(along) / length, 0.0), 1.0) if length else 0.0
        between[at] = squared - place * (2 * along - place * length) < own
    return between
