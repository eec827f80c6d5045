"""UMAP's layout, sixteen rows at a time."""

from functools import cache
from typing import Any

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.compiling import inline, kernel
from starfold.engine.graph import SLOTS
from starfold.engine.lanes import (
    WIDTH,
    bits_as_number,
    gather,
    larger,
    load,
    number_as_bits,
    smaller,
    spread,
    store,
)

_ROUNDS = 300
_LONG_ROWS = 10_000  # beyond which half the rounds are made; umap-learn makes fewer there too
_PULLS = 2
_PUSHES = 5
# Pushes that act at once partly cancel; this weight restores the classic optimiser's spacing.
_PUSH_WEIGHT = 1.4
_START_SPREAD = 3
_BITS_OF_ONE = float(np.float32(1).view(np.int32))


@cache
def curve(min_dist: float) -> tuple[float, float]:
    """The a and b for which 1 / (1 + a x^2b) best follows a plateau of `min_dist` and its decay."""
    x = np.linspace(0, 3, 300)[1:]
    target = np.exp(-np.maximum(x - min_dist, 0))
    a, b = 1.0, 1.0
    for _ in range(30):
        power = x ** (2 * b)
        fitted = 1 / (1 + a * power)
        slopes = -(fitted**2 * power)[:, None] * np.c_[np.ones_like(x), 2 * a * np.log(x)]
        step = np.linalg.solve(slopes.T @ slopes, slopes.T @ (target - fitted))
        a, b = a + step[0], b + step[1]
    # Rounding removes the last digits, which depend on the CPU.
    return round(float(a), 3), round(float(b), 3)


def optimise(start: Floats, slots: Ints, min_dist: float, repulsion: float, seed: int) -> Floats:
    """Rows x dimensions, from `start` (dimensions x rows, in random order) and the graph."""
    dimensions, rows = start.shape
    positions = np.zeros((dimensions, len(slots) * WIDTH), np.float32)
    positions[:, :rows] = start * np.float32(_START_SPREAD)
    rounds = _ROUNDS if rows <= _LONG_ROWS else _ROUNDS // 2
    _descend(positions, rows, slots, rounds, *curve(min_dist), repulsion * _PUSH_WEIGHT, seed)
    return np.ascontiguousarray(positions[:, :rows].T)


@inline
def _power(x: Any, exponent: float) -> Any:
    """x ** exponent within a few percent, for an exponent near 1."""
    return number_as_bits(bits_as_number(x) * exponent + _BITS_OF_ONE * (1 - exponent))


@kernel
def _descend(
    positions: Floats,
    rows: int,
    slots: Ints,
    rounds: int,
    a: float,
    b: float,
    repulsion: float,
    seed: int,
) -> None:
    """Each round moves every row towards drawn neighbours and away from strangers.

    As the rows are in random order, any run of WIDTH rows gives a block its strangers in one load.
    """
    dimensions, padded = positions.shape
    samples = _PULLS + _PUSHES
    offsets = np.empty((dimensions, samples, WIDTH), np.float32)
    forces = np.empty((samples, WIDTH), np.float32)
    state, choices = np.uint64(seed), np.uint64(max(rows - WIDTH, 0) + 1)
    for turn in range(rounds):
        rate = (1 - turn / rounds) * (1 - turn / rounds)
        pull, push, limit = 2 * b * rate, 2 * b * rate * repulsion, spread(6 * rate)
        for first in range(0, padded, WIDTH):
            for sample in range(samples):
                slot = first * SLOTS + ((turn * _PULLS + sample) & (SLOTS - 1)) * WIDTH
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                stranger = np.int64((state >> np.uint64(32)) * choices >> np.uint64(32))
                squared = spread(1e-3)
                for axis in range(dimensions):
                    if sample < _PULLS:
                        other = gather(positions, axis * padded, slots, slot)
                    else:
                        other = load(positions, axis * padded + stranger)
                    offset = other - load(positions, axis * padded + first)
                    store(offsets, (axis * samples + sample) * WIDTH, offset)
                    squared += offset * offset
                store(forces, sample * WIDTH, squared)
            for sample in range(samples):
                squared = load(forces, sample * WIDTH)
                power = _power(squared, b) * a
                strength = power * pull if sample < _PULLS else spread(-push)
                # No pull may carry a row past the midpoint between it and its neighbour.
                store(forces, sample * WIDTH, smaller(strength / (squared * (power + 1.0)), 0.5))
            for axis in range(dimensions):
                moved = load(positions, axis * padded + first)
                for sample in range(samples):
                    offset = load(offsets, (axis * samples + sample) * WIDTH)
                    step = offset * load(forces, sample * WIDTH)
                    moved += step if sample < _PULLS else larger(smaller(step, limit), 0.0 - limit)
                store(positions, axis * padded + first, moved)
