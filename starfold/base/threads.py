"""Local threads for the work between a run's tasks. Their number changes no result."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

import numpy as np

from starfold.base.arrays import Array

Piece = TypeVar("Piece")
Value = TypeVar("Value")

_BLOCK_CELLS = 1 << 19
_spare_threads = ContextVar("spare_threads", default=1)  # a task's own thread has none to spare


@contextmanager
def spare_threads(count: int) -> Iterator[None]:
    """Let `side_by_side` use so many threads, when this thread calls it."""
    token = _spare_threads.set(count)
    try:
        yield
    finally:
        _spare_threads.reset(token)


def side_by_side(function: Callable[[Piece], Value], pieces: Sequence[Piece]) -> Iterator[Value]:
    """`map`, in the spare threads."""
    if (count := min(_spare_threads.get(), len(pieces))) <= 1:
        yield from map(function, pieces)
        return
    pool = ThreadPoolExecutor(count, "starfold")
    try:
        yield from pool.map(function, pieces)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def by_rows(function: Callable[[slice], Array], shape: tuple[int, ...]) -> Array:
    """`function(all rows)` for a table of this shape, from blocks that stay in the cache."""
    step = max(_BLOCK_CELLS // shape[1], 16)
    first = function(slice(0, step))
    if shape[0] <= step:
        return first
    result = np.empty((shape[0], *first.shape[1:]), first.dtype)
    result[:step] = first

    def fill(start: int) -> None:
        result[start : start + step] = function(slice(start, start + step))

    list(side_by_side(fill, range(step, shape[0], step)))
    return result


def in_background(work: Callable[[], Value]) -> Callable[[], Value]:
    """Start `work`, which shares the spare threads, and give the function that waits for it."""
    return ThreadPoolExecutor(1, "starfold").submit(copy_context().run, work).result
