"""Give single-precision data the decimals that it prints as: 14.62, not 14.619999885559082.

A text file holds those decimals, so every format then gives the same values.
"""

import math

import numpy as np

from starfold.base.arrays import Floats

_EXACT_DECIMALS = 12  # a float32 times a higher power of ten is rounded


def _coarse_scale(exponent: int) -> float:
    """10 to the most decimals whose steps are wider than those of floats with this exponent."""
    step = math.ldexp(1, exponent - 150)
    decimals = sum(step * 10**count < 1 for count in range(_EXACT_DECIMALS + 1)) - 1
    return float(10**decimals) if 0 <= decimals < _EXACT_DECIMALS else np.nan


_SCALES = np.tile([1.0 if exponent == 0 else _coarse_scale(exponent) for exponent in range(256)], 2)


def as_printed(numbers: Floats) -> Floats:
    """As float64. Numbers that are not all single-precision, or are all whole, stay the same."""
    with np.errstate(all="ignore"):
        single = numbers.dtype == np.float32 or (_are_single(numbers[:64]) and _are_single(numbers))
        if not single or are_whole(numbers):
            return numbers.astype(np.float64, copy=False)
        return shortest_decimals(numbers.astype(np.float32, copy=False))


def are_whole(numbers: Floats) -> bool:
    return not any(np.any(np.floor(part) < part) for part in (numbers[:64], numbers))


def shortest_decimals(single: Floats) -> Floats:
    """What printing and parsing would give, ten times faster.

    At most one decimal on the coarse scale rounds to a float. Failing that, one more digit does.
    """
    scale = _SCALES.take(single.view(np.uint32) >> 23)
    exact = single.astype(np.float64)
    misses = (np.rint(exact * scale) / scale).astype(np.float32) != single
    scale *= 1 + np.uint8(9) * misses
    decimals: Floats = np.rint(exact * scale) / scale
    if (rest := np.flatnonzero(decimals.astype(np.float32) != single)).size:  # tiny or huge
        decimals[rest] = _printed(single[rest])
    return decimals


def _printed(single: Floats) -> Floats:
    if single.size < 1000:  # too few to pay for importing Arrow
        return single.astype(str).astype(np.float64)
    import pyarrow as pa

    array = pa.Array.from_buffers(pa.float32(), single.size, [None, pa.py_buffer(single)])
    return np.from_dlpack(array.cast(pa.large_string()).cast(pa.float64())).astype(np.float64)


def _are_single(numbers: Floats) -> bool:
    """The margin is for spreadsheets, which keep 16 digits."""
    return not np.any(np.abs(numbers.astype(np.float32) - numbers) > 1e-15 * np.abs(numbers))
