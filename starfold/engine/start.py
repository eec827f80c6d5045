"""Where a layout starts: the table's leading principal components."""

import numpy as np

from starfold.base import portable, seeds
from starfold.base.arrays import Floats

MAX_DIMENSIONS = 10
_AXIS_ROWS = 2000
_ITERATIONS = 6


def principal_components(points: Floats) -> Floats:
    """Up to MAX_DIMENSIONS x rows, the first with unit spread. Rows come in random order.

    A few steps of subspace iteration are close enough for a start, and unlike LAPACK's
    eigenvectors they are the same on every CPU.
    """
    centre = points[:_AXIS_ROWS].mean(axis=0, dtype=np.float64)
    sample = points[:_AXIS_ROWS] - centre
    rows, columns = sample.shape
    factors = [portable.product(sample.T, sample)] if columns < rows // 8 else [sample.T, sample]
    axes: Floats = seeds.generator(0, "axes").random((min(columns, MAX_DIMENSIONS), columns)) - 0.5
    for _ in range(_ITERATIONS):
        for factor in factors:
            axes = portable.product(axes, factor)
        portable.orthonormalise(axes)
    components = portable.product(axes, (points - centre.astype(np.float32)).T)
    return (components / (components[0].std() or 1)).astype(np.float32)
