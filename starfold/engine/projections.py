"""Projections of a few rows, such as those of two groups.

A run makes thousands, so they are kernels, whose sums also have one order on every CPU.
"""

import math

import numpy as np

from starfold.base import portable
from starfold.base.arrays import Array, Floats, Ints
from starfold.base.compiling import kernel
from starfold.engine.neighbours import query_neighbours

SLICED = math.sqrt(12)  # the separation of two slices of an even spread of rows
_TYPICAL_ROWS = 500  # settle a few axes well enough
_POWER_STEPS = 12
_FARTHEST = 1e6  # stands for the separation of groups that have no spread


def lda(columns: Floats, training: Ints, second: Array) -> Floats:
    """Fisher's direction, by ridge regression. A training row is placed as if it were left out.

    `columns` is columns x rows, and `second` says which training rows are the second group's.
    """
    own = _centred(columns[:, training])
    n_second, rows = np.count_nonzero(second), len(second)
    target, scatter = second - n_second / rows, _scatter(own)
    total, pull = scatter.trace(), _products(own, target)
    within = total - np.square(pull).sum() / np.square(target).sum()
    ridge = within / min(n_second, rows - n_second) + total * portable.PRECISION or 1
    scatter.flat[:: len(scatter) + 1] += ridge
    white = whitened(scatter, np.hstack([own.T, pull[:, None]]).copy())
    direction = _solved_back(scatter, white[:, -1].copy())
    fitted, leverage = (
        _products(white, white[:, -1].copy())[:-1],
        np.square(white[:, :-1]).sum(axis=0),
    )
    along = _products(columns, direction)
    along[training] += leverage * (fitted - target) / (1 - leverage)
    return between_means(along, training, second)


def local_components(columns: Floats, count: int) -> Floats:
    """Rows x leading principal components, each up to a shift."""
    axes = _leading_axes(_scatter(_centred(columns[:, :_TYPICAL_ROWS])), min(count, len(columns)))
    return np.array([_products(columns, axis) for axis in axes], np.float32).T.copy()


def _centred(columns: Floats) -> Floats:
    """Rows x columns."""
    rows = np.ascontiguousarray(columns.T, np.float64)
    return np.asarray(rows - rows.sum(axis=0) / len(rows))


def nearest_neighbour(columns: Floats, training: Ints, second: Array) -> Floats:
    """How much nearer a row lies to the second group's training rows than to the first's."""
    points, distances = np.ascontiguousarray(columns.T), []
    for group in (training[~second], training[second]):
        nearest, next_nearest = query_neighbours(points[group], points, 2).distance.T
        nearest[group] = next_nearest[group]  # a training row finds itself first
        distances.append(nearest.astype(np.float64))
    return between_means(distances[0] - distances[1], training, second)


def separation(along: Floats, second: Array) -> float:
    """The distance between two groups on such a line, in units of their spread."""
    spread = np.sqrt((along[second].var() + along[~second].var()) / 2)
    return float(1 / spread) if spread else _FARTHEST * along.any()


def between_means(along: Floats, training: Ints, second: Array) -> Floats:
    """With the first group's mean at 0, and the second's at 1."""
    low, high = np.bincount(second, along[training]) / np.bincount(second)
    return np.asarray((along - low) / (high - low) if high > low else np.zeros_like(along))


@kernel
def whitened(scatter: Floats, columns: Floats) -> Floats:
    """Solves L Z = `columns` for the Cholesky factor L of `scatter`, in an order that is the same
    on every CPU. Both arguments are overwritten; the diagonal of `scatter` becomes L's."""
    for at in range(len(scatter)):
        scatter[at, at] = pivot = np.sqrt(scatter[at, at])
        own, factors = columns[at], scatter[at, at + 1 :]
        for row in range(len(own)):
            own[row] /= pivot
        for column in range(len(factors)):
            factors[column] /= pivot
        for later in range(len(factors)):
            other, rest = columns[at + 1 + later], scatter[at + 1 + later, at + 1 :]
            factor = factors[later]
            for row in range(len(own)):
                other[row] -= factor * own[row]
            for column in range(len(rest)):
                rest[column] -= factor * factors[column]
    return columns


@kernel
def _products(columns: Floats, direction: Floats) -> Floats:
    along = np.zeros(columns.shape[1])
    for at in range(len(columns)):
        column, weight = columns[at], direction[at]
        for row in range(len(along)):
            along[row] += column[row] * weight
    return along


@kernel
def _solved_back(factor: Floats, values: Floats) -> Floats:
    """The second half of a Cholesky solve, with the `factor` that `whitened` left."""
    for at in range(len(values) - 1, -1, -1):
        for later in range(at + 1, len(values)):
            values[at] -= factor[at, later] * values[later]
        values[at] /= factor[at, at]
    return values


@kernel
def _scatter(rows: Floats) -> Floats:
    scatter = np.zeros((rows.shape[1], rows.shape[1]))
    blank = np.zeros(rows.shape[1])
    for at in range(0, len(rows), 2):  # two rows share each load and store of the sums
        row, following = rows[at], rows[at + 1] if at + 1 < len(rows) else blank
        for first in range(len(row)):
            sums, value, next_value = scatter[first], row[first], following[first]
            for other in range(len(row)):
                sums[other] += value * row[other] + next_value * following[other]
    return scatter


@kernel
def _leading_axes(scatter: Floats, count: int) -> Floats:
    """By power iteration, each from the widest column that the earlier ones leave."""
    axes = np.zeros((count, len(scatter)))
    for found in range(count):
        widest, length = 0, 0.0
        for at in range(len(scatter)):
            widest = at if scatter[at, at] > scatter[widest, widest] else widest
        axis = axes[found]
        axis[widest] = 1
        for _ in range(_POWER_STEPS):
            stretched, length = _products(scatter, axis), 0.0
            for value in stretched:
                length += value * value
            length = np.sqrt(length)
            for at in range(len(axis)):
                axis[at] = stretched[at] / length if length > 0 else 0.0
        for at in range(len(axis)):
            for other in range(len(axis)):
                scatter[at, other] -= length * axis[at] * axis[other]
    return axes
