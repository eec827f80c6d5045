"""Three windows on a line: one in each group and one between them. Chosen here, and counted."""

from itertools import accumulate, starmap
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.compiling import kernel
from starfold.borders.binomial import binomial_z
from starfold.borders.parameters import PARAMETERS

OTHER = -1  # the side of a row that is in neither group
_STEPS = PARAMETERS.steps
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

    def counts(self, along: Floats, depths: Depths) -> list[tuple[int, int, float]]:
        """The arguments of a binomial test of the middle against each side."""
        cells, wider = histogram(along), self.middle_width / self.width
        between = int(cells[self.middle : self.middle + self.middle_width].sum())
        return [
            (between, int(cells[first : first + self.width].sum()), depth * wider)
            for first, depth in zip((self.left, self.right), depths, strict=True)
        ]


def choose(along: Floats, side: Ints, depths: Depths) -> Windows:
    """The windows that should show a valley best, from the choosing rows alone.

    Windows that are fitted to a normal curve for each group follow chance least. They are taken
    unless the rows themselves show a valley that is clearer by more than a scan finds by chance.
    """
    groups = along[side == 0], along[side == 1]
    curves = (_normal_curve(len(group), group.mean(), group.std()) for group in groups)
    fitted = Windows(*_scan(sum(curves, histogram(along[side == OTHER])), depths)[1:])
    score, *scanned = _scan(histogram(along), depths)
    to_beat = min(starmap(binomial_z, fitted.counts(along, depths))) + PARAMETERS.scan_margin
    return Windows(*scanned) if score > to_beat else fitted


@kernel
def histogram(along: Floats) -> Floats:
    cells = np.zeros(_CELLS)
    for value in along:
        cell = value * _STEPS + _STEPS / 2
        if 0 <= cell < _CELLS:
            cells[int(cell)] += 1
    return cells


@kernel
def _normal_curve(rows: int, mean: float, sigma: float) -> Floats:
    """Counts in each cell. A whole power stands for the exponential, whose last digits vary."""
    curve, total = np.zeros(_CELLS), 0.0
    for cell in range(_CELLS):
        offset = (cell - mean * _STEPS - (_STEPS - 1) / 2) / max(sigma * _STEPS, 1.0)
        curve[cell] = max(1 - offset * offset / (2 * _STEPS), 0.0) ** _STEPS
        total += curve[cell]
    return curve * (rows / total)


@kernel
def _scan(cells: Floats, depths: Depths) -> tuple[float, int, int, int, int, int]:
    """The best score, and its windows. The middle's centre lies between those of the groups."""
    best, below = (-np.inf, 0, 0, 0, 1, 1), np.zeros(_CELLS + 1)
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
                    best = score, one, start, other, width, wide
    return best
