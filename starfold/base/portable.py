"""A matrix product that every BLAS computes alike."""

import math

import numpy as np

from starfold.base.arrays import Floats

_EXACT_BITS = 53


def on_grid(matrix: Floats, bits: int) -> tuple[Floats, float]:
    """Whole numbers of at most so many bits, and the step that they count."""
    step = math.ldexp(1, math.frexp(float(np.abs(matrix).max(initial=0)))[1] - bits)
    return np.rint(np.divide(matrix, step, dtype=np.float64)), step


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right` to about six digits.

    Both are rounded to whole numbers small enough that no sum of products is ever rounded, so
    the order in which a CPU adds them up cannot matter.
    """
    bits = (_EXACT_BITS - left.shape[1].bit_length()) // 2
    (whole_left, left_step), (whole_right, right_step) = on_grid(left, bits), on_grid(right, bits)
    result: Floats = (whole_left @ whole_right) * (left_step * right_step)
    return result


def orthonormalise(axes: Floats) -> None:
    for index, axis in enumerate(axes):
        axis /= np.sqrt((axis * axis).sum()) or 1
        later = axes[index + 1 :]
        later -= (later * axis).sum(axis=1, keepdims=True) * axis
