"""The shortest decimal that rounds to each single-precision number."""

import math

import numpy as np

from starfold.base.arrays import Floats
from starfold.base.compiling import kernel

_EXACT_DECIMALS = 12  # a float32 times a higher power of ten is rounded


def _coarse_scale(exponent: int) -> float:
    """10 to the most decimals whose steps are wider than those of floats with this exponent."""
    step = math.ldexp(1, exponent - 150)
    decimals = sum(step * 10**count < 1 for count in range(_EXACT_DECIMALS + 1)) - 1
    return float(10**decimals) if 0 <= decimals < _EXACT_DECIMALS else np.nan


_SCALES = np.tile([1.0 if exponent == 0 else _coarse_scale(exponent) for exponent in range(256)], 2)


def shortest_decimals(single: Floats) -> Floats:
    """What printing and parsing would give, many times faster."""
    decimals = _rounded(single, _SCALES)
    if (rest := np.flatnonzero(decimals.astype(np.float32) != single)).size:  # tiny or huge
        decimals[rest] = _printed(single[rest])
    return decimals


@kernel
def _rounded(single: Floats, scales: Floats) -> Floats:
    """At most one decimal on the coarse scale rounds to a float. Else one more digit does."""
    decimals, bits = np.empty(len(single)), single.view(np.uint32)
    for at in range(len(single)):
        decimals[at] = scales[bits[at] >> 23]
    for at in range(len(single)):
        exact, scale = np.float64(single[at]), decimals[at]
        coarse, fine = np.rint(exact * scale) / scale, np.rint(exact * (10 * scale)) / (10 * scale)
        decimals[at] = coarse if np.float32(coarse) == single[at] else fine
    return decimals


def _printed(single: Floats) -> Floats:
    if single.size < 1000:  # too few to pay for importing Arrow
        return single.astype(str).astype(np.float64)
    import pyarrow as pa

    array = pa.Array.from_buffers(pa.float32(), single.size, [None, pa.py_buffer(single)])
    return np.from_dlpack(array.cast(pa.large_string()).cast(pa.float64())).astype(np.float64)
