"""A matrix as a source of distances."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.errors import InputError
from starfold.indices.distance import Distances, row_blocks
from starfold.indices.samples import Samples, quote

FLOAT64_SAMPLES = 2_000  # larger matrices are held as float32, which halves memory and time
TILE = 256


@dataclass(frozen=True, kw_only=True)
class Matrix(Samples):
    values: Floats  # square

    def among(self, positions: Ints) -> Distances:
        """The distances among some of the samples, given in rising order."""

        def rows(chosen: Ints) -> Floats:
            block = self.values[positions[chosen]]
            return block.take(positions, axis=1) if len(positions) < len(self.values) else block

        in_range = self.values.min() >= 0 and self.values.max() < np.inf
        if not in_range or self.values.diagonal().any():
            for chosen in row_blocks(len(positions)):
                self._refuse_non_distances(rows(chosen), positions[chosen], positions)
        return Distances(len(positions), rows)

    def check_symmetry(self, slack: float = 1e-6) -> bool:
        """Refuse a matrix that is not nearly symmetric, and say whether it is exactly so."""
        exact = True
        for rows, columns in _lower_tiles(len(self.values)):
            lower, upper = self.values[rows, columns], self.values[columns, rows].T
            if not np.array_equal(lower, upper):
                exact = False
                rounding = np.finfo(lower.dtype).eps
                close = np.isclose(lower, upper, rounding, slack, equal_nan=True)
                for i, j in np.argwhere(~close)[-1:] + np.array([rows.start, columns.start]):
                    raise InputError(
                        f"{self._describe(i, j)} one way and {self.values[j, i]!s} the other; "
                        f"the matrix must be symmetric within {slack:.2g}"
                    )
        return exact

    def mirror(self) -> None:
        """Copy the lower triangle over the upper, in place."""
        for rows, columns in _lower_tiles(len(self.values)):
            lower = self.values[rows, columns]
            if rows == columns:
                lower = np.tril(lower) + np.tril(lower, -1).T
            self.values[columns, rows] = lower.T

    def _refuse_non_distances(self, block: Floats, rows: Ints, columns: Ints) -> None:
        wrong = ~np.isfinite(block) | (block < 0) | ((rows[:, None] == columns) & (block != 0))
        for i, j in np.argwhere(wrong & (columns <= rows[:, None]))[:1]:
            raise InputError(
                f"{self._describe(rows[i], columns[j])}; a distance must be finite, not "
                "negative, and 0 from a sample to itself"
            )

    def _describe(self, i: int, j: int) -> str:
        pair = f"{quote(self.names[i])} and {'itself' if i == j else quote(self.names[j])}"
        return f"{self.where(i)}: the distance between {pair} is {self.values[i, j]!s}"


def storage(samples: int) -> type[np.float32 | np.float64]:
    return np.float64 if samples <= FLOAT64_SAMPLES else np.float32


def _lower_tiles(count: int) -> Iterator[tuple[slice, slice]]:
    for row in range(0, count, TILE):
        for column in range(0, row + 1, TILE):
            yield slice(row, row + TILE), slice(column, column + TILE)
