"""A logarithm and random draws for kernels, which every CPU computes alike."""

import math

import numpy as np

from starfold.base.compiling import inline


@inline
def asinh(x: float) -> float:
    """To about thirteen digits, from sums, products, quotients and a root."""
    size = min(abs(x), 1e150)
    mantissa, exponent = math.frexp(size + math.sqrt(size * size + 1))
    if mantissa < 0.7071067811865476:
        mantissa, exponent = 2 * mantissa, exponent - 1
    ratio = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for odd in (15, 13, 11, 9, 7, 5, 3, 1):
        series = series * (ratio * ratio) + 1 / odd
    return math.copysign(2 * ratio * series + exponent * 0.6931471805599453, x)


@inline
def uniform(seed: int, counter: int) -> float:
    """Draw number `counter` of the SplitMix64 generator, between 0 and 1."""
    bits = ((np.uint64(seed) << np.uint64(33)) + np.uint64(counter)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ (bits >> np.uint64(31))) >> np.uint64(11)) / 2.0**53
