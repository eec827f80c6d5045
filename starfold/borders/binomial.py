"""What a test of one border gives, and the binomial tail that both tests end in."""

from typing import NamedTuple

import numpy as np

from starfold.base.compiling import kernel
from starfold.borders.parameters import PARAMETERS
from starfold.record.levels import BorderKind

PICTURE_STEPS = PARAMETERS.steps // 2


class BorderTest(NamedTuple):
    p_value: float
    kind: BorderKind = "valley"
    continuous: bool = False
    separation: float = 0
    counts: tuple[int, ...] = ()  # of rows in equal steps, from the first group to the second


def binomial_p(sparse: int, dense: int, ratio: float) -> float:
    """The chance of so few rows in the `sparse` region, if it is `ratio` times as likely to hold
    a row as the `dense` one."""
    from scipy.special import bdtr

    return rounded(bdtr(sparse, sparse + dense, ratio / (1 + ratio)))


def rounded(p_value: float) -> float:
    """To three digits, since the last ones of a special function differ between machines."""
    return max(float(f"{p_value:.3g}"), float(np.finfo(float).tiny))


@kernel
def binomial_z(sparse: float, dense: float, ratio: float) -> float:
    """`binomial_p` in standard errors, by Molenaar's approximation. It only ranks candidates."""
    return float(2 * (np.sqrt(ratio * dense) - np.sqrt(sparse + 1)) / np.sqrt(1 + ratio))
