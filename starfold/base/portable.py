"""A matrix product that every BLAS computes alike."""

import math

import numpy as np

from starfold.base.arrays import Floats

_EXACT_BITS = 53


def _on_grid(matrix: Floats, bits: int) -> tuple[Floats, float]:
    step = math.ldexp(1, math.frexp(float(np.abs(matrix).max(initial=0)))[1] - bits)
    return np.rint(np.divide(matrix, step, dtype=np.float64)), step


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right` to about six digits.

    Both are rounded to whole numbers small enough that no sum of products is ever rounded, so
    the order in which a CPU adds them up cannot matter.
    """
    bits = (_EXACT_BITS - left.shape[1].bit_length()) // 2
    (whole_left, left_step), (whole_right, right_step) = _on_grid(left, bits), _on_grid(right, bits)
    result: Floats = (whole_left @ whole_right) * (left_step * right_step)
    return result
