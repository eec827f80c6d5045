"""Principal components: the space of a wide table, and the start of a layout."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from starfold.base import portable
from starfold.base.arrays import Array, Floats
from starfold.base.compiling import kernel
from starfold.base.threads import by_rows, side_by_side
from starfold.engine.lanes import WIDTH, load, spread, store
from starfold.engine.neighbours import squared_distances

START_DIMENSIONS = 10
LAYOUT_DIMENSIONS = 3  # where the components themselves serve as a layout
_TYPICAL_ROWS = 2000
_FARTHEST = 4  # times the median row's distance from the centre
_BLOCK = 2048
_LENGTH = np.float32(4000)  # rounding adds at most half the root of _BLOCK
_MOST_COVARIED = 2000  # columns; with more, it is quicker to multiply by the rows each time


class Components(NamedTuple):
    """The space in which a wide table is measured."""

    centre: Floats
    axes: Floats  # components x columns

    @classmethod
    def fit(cls, points: Floats, count: int) -> "Components":
        """On all rows: those of a sample would spread wider than the rest, like a second group."""
        typical = points[:_TYPICAL_ROWS]
        median = np.median(typical[:255], axis=0)
        reach = _FARTHEST * np.sqrt(np.median(squared_distances(typical, median)))
        reach = reach or np.inf
        centre = median + _offsets(typical, median, reach).mean(axis=0).astype(np.float32)
        rows, columns = points.shape
        blocks = [points[at : at + _BLOCK] for at in range(0, rows, _BLOCK)]
        if columns <= min(rows, _MOST_COVARIED):
            covariance = np.zeros((columns, columns))
            for part in side_by_side(lambda b: _scatter(_offsets(b, centre, reach)), blocks):
                covariance += part
            multiply = portable.multiplier(covariance)
        else:
            multiply = portable.multiplier(_offsets(points, centre, reach), and_back=True)
        return cls(
            centre, portable.leading_axes(multiply, min(count, rows), columns).astype(np.float32)
        )

    @classmethod
    def stored_in(cls, arrays: Mapping[str, Array]) -> "Components | None":
        if "model.components.axes" not in arrays:
            return None
        return cls._make(arrays[f"model.components.{name}"] for name in cls._fields)

    def arrays(self) -> dict[str, Array]:
        return {f"model.components.{name}": array for name, array in self._asdict().items()}

    def project(self, points: Floats) -> Floats:
        """Rows x components. No row's place depends on another row."""
        count = len(self.axes)
        lanes = np.ascontiguousarray(np.pad(self.axes, ((0, -count % WIDTH), (0, 0))).T)

        def block(rows: slice) -> Floats:
            projected = _project(np.ascontiguousarray(points[rows], np.float32), self.centre, lanes)
            return np.ascontiguousarray(projected[:, :count])

        return by_rows(block, points.shape)

    def restore(self, projected: Floats) -> Floats:
        """Back in the columns, without what the components leave out."""
        return (
            Components(np.zeros_like(self.axes[:, 0]), self.axes.T).project(projected) + self.centre
        )

    def left_out(self, points: Floats) -> Floats:
        """Each row's squared distance from the space of the components."""
        missed = points - self.restore(self.project(points))
        return squared_distances(missed, np.zeros_like(self.centre))


def leading_components(points: Floats, count: int) -> Floats:
    """Rows x components. The rows come in random order, and a few settle the axes well enough."""
    centre = points[:_TYPICAL_ROWS].mean(axis=0, dtype=np.float64)
    offsets, columns = points[:_TYPICAL_ROWS] - centre, len(centre)
    wide = columns > _MOST_COVARIED // 8
    multiply = portable.multiplier(offsets if wide else portable.gram(offsets), and_back=wide)
    axes = portable.leading_axes(multiply, min(columns, count), columns)
    return Components(centre.astype(np.float32), axes.astype(np.float32)).project(points)


def principal_components(points: Floats) -> Floats:
    """Where a layout starts: dimensions x rows, the first with unit spread."""
    found = leading_components(points, START_DIMENSIONS).T
    return np.ascontiguousarray(found / np.float32(found[0].std(dtype=np.float64) or 1))


def _scatter(offsets: Floats) -> Floats:
    """`offsets.T @ offsets` of one block, in single precision, which takes half the time.

    Columns are rounded to whole numbers and are shorter than 2**12, so no sum of products is ever
    rounded. The rounding is noise of a 300th of each column's spread.
    """
    scales = _LENGTH / (np.sqrt(np.square(offsets).sum(axis=0)) + np.float32(1e-15))
    whole, steps = offsets * scales, 1 / scales.astype(np.float64)
    np.rint(whole, out=whole)
    return np.asarray((whole.T @ whole) * np.outer(steps, steps))


def _offsets(points: Floats, centre: Floats, reach: float) -> Floats:
    """From the centre, with far rows drawn in, so that a wild one cannot drown the others."""
    shrink = 1 / np.maximum(np.sqrt(squared_distances(points, centre)) / reach, 1)
    return np.asarray((points - centre) * shrink.astype(np.float32)[:, None])


@kernel
def _project(points: Floats, centre: Floats, lanes: Floats) -> Floats:
    rows, (columns, width) = len(points), lanes.shape
    projected = np.empty((rows, width), np.float32)
    for row in range(0, rows, 2):  # two rows share each load, and their sums do not wait
        other = min(row + 1, rows - 1)
        for first in range(0, width, WIDTH):
            own = others = spread(0.0)
            for column in range(columns):
                axes = load(lanes, column * width + first)
                own += axes * (points[row, column] - centre[column])
                others += axes * (points[other, column] - centre[column])
            store(projected, row * width + first, own)
            store(projected, other * width + first, others)
    return projected
