"""The valley test: do the rows thin out between two groups?"""

from collections.abc import Callable
from itertools import starmap

import numpy as np

from starfold.base.arrays import Array, Floats, Ints
from starfold.borders import bends, windows
from starfold.borders.binomial import PICTURE_STEPS, BorderTest, binomial_p, rounded
from starfold.borders.parameters import PARAMETERS
from starfold.borders.windows import OTHER, Depths
from starfold.engine.projections import (
    between_means,
    lda,
    local_components,
    nearest_neighbour,
    separation,
)

LEAST_ROWS = 2 * PARAMETERS.valley_folds  # of a group whose borders can be tested


def valley_test(points: Floats, side: Ints, n_tests: int = 1) -> BorderTest:
    """Test the border between the rows whose `side` is 0 and those whose `side` is 1.

    The rows are in random order, and may include some of other groups, with a `side` of -1.

    Null hypothesis: along the line between the groups, the density has no dip.
    Statistic: a fold of the rows chooses the line and three windows on it. The other rows are
    counted in them, and the middle is set against the emptier side by an exact binomial test.
    Each fold takes its turn, and the smallest p is multiplied by their number, and by the
    `n_tests` that share alpha.
    Assumptions: the rows are independent, and the sides were not drawn from the counted rows.
    Reference: Cox (1975), "A note on data-splitting for the evaluation of significance levels".

    >>> side = np.arange(600) % 2
    >>> points = np.random.default_rng(0).normal(size=(600, 2)) + 3 * side[:, None]
    >>> valley_test(points, side).p_value < 1e-6
    True
    """
    columns = np.ascontiguousarray(points.T, np.float32)
    straight, along = _held_out(columns, side, lda)

    # The description and the guard use all the rows of the two groups. They can only raise p.
    pair = np.flatnonzero(side != OTHER)
    second = side[pair] == 1
    counts, along = _picture(along), along[pair]
    space = local_components(np.ascontiguousarray(columns[:, pair]), PARAMETERS.dimensions)
    factor = n_tests / (1 - 2 * PARAMETERS.side_share)
    p_value = factor * straight((1.0, 1.0))
    if p_value < 1 and min(depths := bends.required_depths(space, along, second)) < 1:
        p_value = max(p_value, factor * straight(depths))

    is_open = p_value > PARAMETERS.decisive_p
    bridge = bends.density_ratio(space, second) if is_open else 0
    if is_open and bridge <= PARAMETERS.depth:
        curved, around = _held_out(columns, side, nearest_neighbour)
        curved_p = curved((1.0, 1.0)) * n_tests / PARAMETERS.side_share
        if curved_p < min(p_value, 1):
            p_value, counts = curved_p, _picture(around)
    continuous = bridge >= 1 and _rules_out_valley(counts)
    apart, picture = separation(along, second), tuple(counts.tolist())
    return BorderTest(rounded(min(p_value, 1)), "valley", continuous, apart, picture)


def fold_p(choosing: Floats, sides: Ints, counted: Floats, depths: Depths) -> float:
    """Some rows' places on a line choose the windows, and the others' are counted in them."""
    chosen = windows.choose(choosing, sides, depths)
    return max(starmap(binomial_p, windows.counts(chosen, counted, depths)))


def _held_out(
    columns: Floats, side: Ints, project: Callable[[Floats, Ints, Array], Floats]
) -> tuple[Callable[[Depths], float], Floats]:
    """The p-value of a valley that is deeper than a given share of its sides' density; and each
    row's mean place on the folds' lines, none of which its own side has moved."""
    turn = np.empty(len(side), int)
    turn[np.argsort(side, kind="stable")] = np.arange(len(side)) % PARAMETERS.valley_folds
    folds, total = [], np.zeros(len(side))
    for chooses in (turn == fold for fold in range(PARAMETERS.valley_folds)):
        training = np.flatnonzero(chooses & (side != OTHER))
        along = project(columns, training, side[training] == 1)
        folds.append((along[chooses], side[chooses], along[~chooses]))
        total += along

    def p_value(depths: Depths) -> float:
        return len(folds) * min(fold_p(*fold, depths) for fold in folds)

    pair = np.flatnonzero(side != OTHER)
    return p_value, between_means(total, pair, side[pair] == 1)


def _picture(along: Floats) -> Ints:
    return np.asarray(windows.histogram(along).reshape(PICTURE_STEPS, -1).sum(axis=1), int)


def _rules_out_valley(counts: Ints) -> bool:
    """Whether every window between the centres is too full for a valley of the stated depth.

    Each is set against the fullest window on either side. It need pass only one of the two
    tests, so each has half the level.
    """
    centre = len(counts) // 4  # of the first group
    width = centre // 2
    held = np.convolve(counts, np.ones(width, int), "valid")
    return all(
        binomial_p(
            min(held[: at - width + 1].max(), held[at + width :].max()),
            held[at],
            1 / PARAMETERS.depth,
        )
        <= PARAMETERS.continuous_level / 2
        for at in range(centre, len(counts) - centre - width + 1)
    )
