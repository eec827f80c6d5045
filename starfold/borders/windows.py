"""Three windows on a line: one in each group and one between them. Chosen here, and counted.

The kernels sum by hand: with NumPy's reductions in them, loading one imports much of numba.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.compiling import kernel
from starfold.borders.binomial import binomial_z
from starfold.borders.parameters import PARAMETERS

OTHER = -1  # the side of a row that is in neither group
_STEPS, _MARGIN = PARAMETERS.steps, PARAMETERS.scan_margin
_CELLS = 2 * _STEPS  # the groups' centres, 0 and 1, bound the middle half of the grid
_WIDTHS = tuple(width for width in accumulate(range(1, _STEPS)) if width < _STEPS)

Depths = tuple[float, float]  # the middle's density under the null, as a share of each side's


class Windows(NamedTuple):
    """Their first cells, and their widths."""

    left: int
    middle: int
    right: int
    width: int  # of each side
    middle_width: int


@kernel
def counts(windows: Windows, along: Floats, depths: Depths) -> tuple[tuple[int, int, float], ...]:
    """The arguments of a binomial test of the middle against each side."""
    left, middle, right, width, middle_width = windows
    cells, wider = histogram(along), middle_width / width
    between = int(sum(cells[middle : middle + middle_width]))
    return (
        (between, int(sum(cells[left : left + width])), depths[0] * wider),
        (between, int(sum(cells[right : right + width])), depths[1] * wider),
    )


@kernel
def choose(along: Floats, side: Ints, depths: Depths) -> Windows:
    """The windows that should show a valley best, from the choosing rows alone.

    Windows that are fitted to a normal curve for each group follow chance least. They are taken
    unless the rows themselves show a valley that is clearer by more than a scan finds by chance.
    """
    expected = histogram(along[side == OTHER])
    expected += _normal_curve(along[side == 0]) + _normal_curve(along[side == 1])
    (_, fitted), (score, scanned) = _scan(expected, depths), _scan(histogram(along), depths)
    first, second = counts(fitted, along, depths)
    to_beat = min(binomial_z(*first), binomial_z(*second)) + _MARGIN
    return scanned if score > to_beat else fitted


@kernel
def histogram(along: Floats) -> Floats:
    cells = np.zeros(_CELLS)
    for value in along:
        cell = value * _STEPS + _STEPS / 2
        if 0 <= cell < _CELLS:
            cells[int(cell)] += 1
    return cells


@kernel
def _normal_curve(group: Floats) -> Floats:
    """Counts in each cell. A whole power stands for the exponential, whose last digits vary."""
    curve, mean = np.zeros(_CELLS), sum(group) / len(group)
    sigma = np.sqrt(sum((group - mean) ** 2) / len(group))
    for cell in range(_CELLS):
        offset = (cell - mean * _STEPS - (_STEPS - 1) / 2) / max(sigma * _STEPS, 1.0)
        curve[cell] = max(1 - offset * offset / (2 * _STEPS), 0.0) ** _STEPS
    curve *= len(group) / sum(curve)
    return curve


@kernel
def _scan(cells: Floats, depths: Depths) -> tuple[float, Windows]:
    """The best score, and its windows. The middle's centre lies between those of the groups."""
    best, below = (-np.inf, Windows(0, 0, 0, 1, 1)), np.zeros(_CELLS + 1)
    for at in range(_CELLS):
        below[at + 1] = below[at] + cells[at]
    for width in _WIDTHS:
        held = below[width:] - below[:-width]
        # The fullest side that starts at or before each cell, and at or after it.
        left, right = np.arange(len(held)), np.arange(len(held))
        for at in range(1, len(held)):
            back = len(held) - 1 - at
            left[at] = at if held[at] >= held[left[at - 1]] else left[at - 1]
            right[back] = back if held[back] >= held[right[back + 1]] else right[back + 1]
        for wide in _WIDTHS:
            first = (_STEPS - wide) // 2
            for start in range(max(first, width), min(first + _STEPS, len(held) - wide)):
                one, other = left[start - width], right[start + wide]
                sparse = below[start + wide] - below[start]
                score = min(
                    binomial_z(sparse, held[one], depths[0] * wide / width),
                    binomial_z(sparse, held[other], depths[1] * wide / width),
                )
                if score > best[0]:
                    best = score, Windows(one, start, other, width, wide)
    return best
