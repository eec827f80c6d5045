"""UMAP's fuzzy neighbour graph, in the form that the layout reads."""

import math
from typing import Any

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.compiling import inline, kernel
from starfold.engine.lanes import WIDTH, larger, load, smaller, spread, store

SLOTS = 64
_NEWTON_STEPS = 8


def attractions(index: Ints, distance: Floats, count: int, seed: int) -> Ints:
    """For each row, SLOTS of its links in the `count`-neighbour graph, drawn by their weight.

    The result is blocks x SLOTS x WIDTH. Neighbour lists must be sorted by distance, then index.
    """
    rows, count = len(index), min(count, index.shape[1])
    # UMAP counts a row among its own neighbours. Rounding hides libm's last digit.
    total = round(math.log2(count + 1), 6)
    decay = _decay_rates(distance, count, total)
    rng = np.random.default_rng(seed)
    phase = rng.random(rows, dtype=np.float32)
    return _draw_slots(index, distance, count, decay, phase, rng.permutation(SLOTS))


@inline
def _falloff(x: Any) -> Any:
    """exp(-x) for x >= 0, within 0.001."""
    t = smaller(x, 16.0) * (1 / 16)
    value = 1.0 - t * (1.0 - t * (0.5 - t * (1 / 6)))
    for _ in range(4):
        value = value * value
    return value


@kernel
def _decay_rates(distance: Floats, count: int, total: float) -> Floats:
    """For each row, the rate at which its weights must fall with distance to sum to `total`."""
    rows = len(distance)
    rates = np.empty(rows + WIDTH, np.float32)
    excess = np.empty((count, WIDTH), np.float32)
    for first in range(0, rows, WIDTH):
        for lane in range(WIDTH):
            row = min(first + lane, rows - 1)
            for rank in range(count):
                excess[rank, lane] = distance[row, rank] - distance[row, 0]
        # The sum is convex in the rate, so Newton's steps rise steadily from 0 to the root.
        rate = spread(0.0)
        for _ in range(_NEWTON_STEPS):
            weights, slope = spread(0.0), spread(1e-20)
            for rank in range(count):
                gap = load(excess, rank * WIDTH)
                weight = _falloff(gap * rate)
                weights += weight
                slope += weight * gap
            rate = smaller(larger(rate + (weights - total) / slope, 0.0), 1e12)
        store(rates, first, rate)
    return rates


@kernel
def _draw_slots(
    index: Ints, distance: Floats, count: int, decay: Floats, phase: Floats, order: Ints
) -> Ints:
    rows = len(index)
    padded = -(-count // WIDTH) * WIDTH
    nearest, furthest = np.empty(rows, np.float32), np.empty(rows, np.float32)
    last = np.empty(rows, np.int32)
    for row in range(rows):
        nearest[row], furthest[row] = distance[row, 0], distance[row, count - 1]
        last[row] = index[row, count - 1]

    # An edge's weight from the other end follows from its length, so no list is searched.
    weight, one_way = np.empty((rows, padded), np.float32), np.empty((rows, count), np.bool_)
    outward, inward = np.zeros(padded, np.float32), np.zeros(padded, np.float32)
    degree = np.zeros(rows, np.float32)
    for row in range(rows):
        for rank in range(count):
            other, length = np.uint32(index[row, rank]), distance[row, rank]
            tied = (length == furthest[other]) & (row > last[other])
            one_way[row, rank] = (length > furthest[other]) | tied
            alone = np.float32(one_way[row, rank])
            outward[rank] = (length - nearest[row]) * decay[row]
            inward[rank] = abs(length - nearest[other]) * decay[other] + alone * np.float32(16)
        for rank in range(0, padded, WIDTH):
            out, back = _falloff(load(outward, rank)), _falloff(load(inward, rank))
            store(weight, row * padded + rank, out + back - out * back)
        own = np.float32(0)
        for rank in range(count):
            own += weight[row, rank]
            degree[np.uint32(index[row, rank])] += weight[row, rank] * np.float32(
                one_way[row, rank]
            )
        degree[row] += own

    # Systematic sampling without branches: an edge marks the slot at which its share begins.
    marks = np.full((rows, SLOTS + 2), -1, np.int32)
    reached, scale = phase.copy(), np.empty(rows, np.float32)
    for row in range(rows):
        scale[row] = np.float32(SLOTS) / degree[row]
    for row in range(rows):
        for rank in range(count):
            other = np.uint32(index[row, rank])
            marks[other, np.uint32(reached[other])] = row
            reached[other] += weight[row, rank] * np.float32(one_way[row, rank]) * scale[other]
    slots = np.empty((-(-rows // WIDTH), SLOTS, WIDTH), np.int32)
    for row in range(rows):
        at = reached[row]
        for rank in range(count):
            marks[row, np.uint32(at)] = index[row, rank]
            at += weight[row, rank] * scale[row]
        target, turn = index[row, 0], row * 37
        for slot in range(SLOTS):
            target = target if marks[row, slot] < 0 else marks[row, slot]
            slots[row // WIDTH, order[(slot + turn) & (SLOTS - 1)], row & (WIDTH - 1)] = target
    for row in range(rows, len(slots) * WIDTH):
        for slot in range(SLOTS):
            slots[row // WIDTH, slot, row & (WIDTH - 1)] = 0
    return slots
