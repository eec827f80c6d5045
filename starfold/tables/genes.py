"""A matrix of cells by genes, read some rows at a time and never made dense.

Its values are handed on as small whole numbers. Sums of those are exact, so they depend on neither
the CPU nor the order of the cells.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from starfold.base.arrays import Array, Floats
from starfold.base.errors import InputError

LEVEL_BITS = 14
_LOG_STEP = 2.0**-10  # so logarithms reach 16
_STEP_RATIO = 1.0009770394924165  # exp(_LOG_STEP)
_LEAST_GENES = 20  # fewer columns of whole numbers are measurements of their own
_MOST_LOGGED = 50  # larger values are not logarithms
_BLOCK_ENTRIES = 2**22  # a tenth of a sparse matrix is taken to be filled


class Units(NamedTuple):
    """How stored values become whole numbers."""

    depth: float  # the total to which a cell's counts are scaled; 0 if they are no counts
    logged: bool
    step: float


@dataclass(frozen=True, eq=False)
class Genes:
    layer: str
    matrix: Any  # dense or sparse, in memory or on disk
    ids: list[str]
    symbols: list[str]

    @property
    def is_sparse(self) -> bool:
        return hasattr(self.matrix, "format")

    @cached_property
    def are_counts(self) -> bool:
        if len(self.ids) < _LEAST_GENES:
            return False
        for _, block in self.stored_blocks():
            if not np.array_equal(block.data, np.abs(np.floor(block.data))):
                return False
        return self._survey[1] > 1

    @property
    def depths(self) -> Floats:
        """Each cell's total."""
        return self._survey[2]

    def units(self, cells: Array) -> Units:
        """Counts are scaled to the median depth of the cells in this mask."""
        least, most, depths = self._survey
        if self.are_counts:
            return Units(
                float(np.median(depths[cells]) if cells.any() else 0) or 1, True, _LOG_STEP
            )
        if self.is_sparse and least >= 0 and most > _MOST_LOGGED:
            return Units(0, True, _LOG_STEP)
        return Units(0, False, math.ldexp(1, math.frexp(max(most, -least))[1] - LEVEL_BITS))

    def blocks(self, units: Units) -> Iterator[tuple[slice, Any]]:
        """As `stored_blocks`, in whole steps."""
        for some, block in self.stored_blocks():
            values = np.nan_to_num(block.data, posinf=0, neginf=0)
            if units.depth:
                factors = units.depth / np.maximum(self.depths[some], 1)
                values *= np.repeat(factors, np.diff(block.indptr))
            block.data = log_steps(values) if units.logged else np.rint(values / units.step)
            yield some, block

    def stored_blocks(self) -> Iterator[tuple[slice, Any]]:
        """Some rows, and their values as a CSR matrix."""
        from scipy.sparse import csr_array

        rows, columns = self.matrix.shape
        size = max(1, _BLOCK_ENTRIES * (10 if self.is_sparse else 1) // max(columns, 1))
        for start in range(0, rows, size):
            some = slice(start, min(start + size, rows))
            with reading(self.layer):
                cells = self._by_rows[some]
                block = csr_array(cells if self.is_sparse else np.asarray(cells, np.float64))
                block.check_format()
            block.data = block.data.astype(np.float64)
            block.sum_duplicates()
            yield some, block

    @cached_property
    def _by_rows(self) -> Any:
        matrix = self.matrix
        if getattr(matrix, "format", "csr") == "csr":
            return matrix
        return (matrix.to_memory() if hasattr(matrix, "to_memory") else matrix).tocsr()

    @cached_property
    def _survey(self) -> tuple[float, float, Floats]:
        least, most, depths = 0.0, 0.0, np.zeros(self.matrix.shape[0])
        for some, block in self.stored_blocks():
            finite = block.data[np.isfinite(block.data)]
            least, most = float(finite.min(initial=least)), float(finite.max(initial=most))
            depths[some] = block @ np.ones(block.shape[1])
        return least, most, depths


@contextmanager
def reading(name: str) -> Iterator[None]:
    """A matrix on disk shows its damage only when it is read, and each codec has its own errors."""
    try:
        yield
    except (OSError, ValueError, RuntimeError, EOFError) as error:
        raise InputError(f"{name} is damaged ({error}); restore the file") from error


def log_steps(values: Floats) -> Floats:
    """log(1 + values) to the nearest step. NumPy's own logarithm differs between CPUs."""
    edges = np.cumprod(np.full(2**LEVEL_BITS, _STEP_RATIO)) / math.sqrt(_STEP_RATIO) - 1
    with np.errstate(all="ignore"):  # only a guess, which the edges then correct
        steps = np.clip(np.log1p(np.maximum(values, 0)) / _LOG_STEP, 0, len(edges) - 1).astype(int)
    return np.asarray(steps + (values > edges[steps]), np.float64)
