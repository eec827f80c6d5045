"""Blocks of 0/1 columns that spell out one category."""

import numpy as np

from starfold.base.arrays import Array
from starfold.tables.cells import RawColumn

_LEAST_CLASHES = 10  # that independent flags would have had, for their absence to tell


def one_hot_blocks(columns: list[RawColumn]) -> list[list[RawColumn]]:
    """Runs of flags of which no row has two. One level may be left out, as in dummy coding."""
    flags = [column for column in columns if _is_flag(column.numbers)]
    blocks, start = [], 0
    while start < len(flags):
        taken, end, clashes = flags[start].numbers == 1, start + 1, 0.0
        while end < len(flags) and not (taken & (ones := flags[end].numbers == 1)).any():
            clashes += np.count_nonzero(taken) * np.count_nonzero(ones) / len(ones)
            taken, end = taken | ones, end + 1
        if end - start > 1 and (taken.all() or clashes >= _LEAST_CLASHES):
            blocks.append(flags[start:end])
            start = end
        else:
            start += 1
    return blocks


def _is_flag(numbers: Array) -> bool:
    parts = numbers[:16], numbers  # the first cells spare most columns a full pass
    return all(((part == 0) | (part == 1) | np.isnan(part)).all() for part in parts)
