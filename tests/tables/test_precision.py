import numpy as np
import pytest

from starfold.tables.decimals import shortest_decimals

RNG = np.random.default_rng(0)
POWERS = np.ldexp(np.float32(1), np.arange(-149, 128))
SAMPLES = {
    "any bits": RNG.integers(0, 2**32, 30_000).astype(np.uint32).view(np.float32),
    "measurements": RNG.normal(size=60_000) * 10.0 ** RNG.integers(-6, 9, 60_000),
    "short decimals": RNG.integers(0, 10**5, 20_000) / 10.0 ** RNG.integers(0, 9, 20_000),
    "ties": RNG.integers(0, 2**24, 20_000) / 2.0 ** RNG.integers(0, 12, 20_000),
    "powers of two": np.hstack([POWERS, np.nextafter(POWERS, 0), [0, np.inf, np.nan]]),
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_the_decimals_are_those_that_numpy_prints(kind):
    single = SAMPLES[kind].astype(np.float32)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(shortest_decimals(single), single.astype(str).astype(float))
