"""Give single-precision data the decimals that it prints as: 14.62, not 14.619999885559082.

A text file holds those decimals, so every format then gives the same values.
"""

import numpy as np

from starfold.base.arrays import Floats


def as_printed(numbers: Floats) -> Floats:
    """As float64. Numbers that are not all single-precision, or are all whole, stay the same."""
    with np.errstate(all="ignore"):
        single = numbers.dtype == np.float32 or (_are_single(numbers[:64]) and _are_single(numbers))
        if not single or are_whole(numbers):
            return numbers.astype(np.float64, copy=False)
        from starfold.tables.decimals import shortest_decimals  # it loads numba

        return shortest_decimals(numbers.astype(np.float32, copy=False))


def are_whole(numbers: Floats) -> bool:
    return not any(np.any(np.floor(part) < part) for part in (numbers[:64], numbers))


def _are_single(numbers: Floats) -> bool:
    """The margin is for spreadsheets, which keep 16 digits."""
    return not np.any(np.abs(numbers.astype(np.float32) - numbers) > 1e-15 * np.abs(numbers))
