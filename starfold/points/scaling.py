"""From original units to the space in which distances are measured."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from starfold.base import scalars, seeds
from starfold.base.arrays import Array, Floats, Ints
from starfold.base.compiling import inline, kernel
from starfold.base.config import Distance, Scaling
from starfold.base.threads import by_rows
from starfold.points.columns import (
    LARGEST,
    ColumnTransform,
    fit_columns,
    unchanged,
    weights_of_codes,
)
from starfold.points.repeats import repeated_columns

LINEAR_SIGMAS = 3.0  # beyond this, an axis grows as a logarithm does
_SIGMAS_BETWEEN_QUARTILES = 1.349
_FARTHEST = 1e15  # under robust scaling, an outlier beyond this would overflow a float32 distance
_FITTED_CELLS = 2_000_000
_FITTED_ROWS = (2_000, 20_000)
_SEARCHED_JITTER = 0.4  # enough to part identical rows; the tests of borders take all of it
_SLIGHT_NOISE = 0.02  # of the table's variance


class ColumnTransforms(NamedTuple):
    """The fields of `ColumnTransform`, as arrays over the columns. Runs store these names."""

    cut: Floats
    period: Floats
    logged: Array
    middle: Floats
    sigma: Floats
    weight: Floats
    blur: Floats
    few: Array
    pile: Floats
    cells: Floats  # of all columns, one after another
    starts: Ints  # where each column's cells begin

    @classmethod
    def of(cls, columns: list[ColumnTransform]) -> "ColumnTransforms":
        plain = [np.array([getattr(one, name) for one in columns]) for name in cls._fields[:-2]]
        starts = np.cumsum([0, *(len(one.cells) for one in columns)])
        return cls._make([*plain, np.concatenate([one.cells for one in columns]), starts])


@dataclass(frozen=True)
class Scaler:
    centre: Floats
    spread: Floats
    metric: Distance
    transforms: ColumnTransforms | None = None
    repeats: Mapping[int, int] = field(default_factory=dict)  # each such column's source
    jitter: Floats | None = None  # of components of categories, and 0 for other columns

    @classmethod
    def fit(
        cls,
        values: Floats,
        scaling: Scaling | None,
        metric: Distance | None,
        angles: tuple[int, ...] = (),
        jitter: Floats | None = None,
    ) -> "Scaler":
        """`values` may hold NaN. `angles` are the columns that are named like a longitude.

        A column with `jitter` is a component of categories, and is already on its scale.
        """
        metric = metric or "euclidean"
        if scaling in ("adaptive", None):
            columns = fit_columns(some := _rows_to_fit(values), angles)
            for at in np.flatnonzero(jitter) if jitter is not None else ():
                columns[at] = unchanged(some[:, at])
            origins, units = np.array([(one.origin, one.unit) for one in columns]).T.copy()
            transforms = ColumnTransforms.of(columns)
            repeats = repeated_columns(some, transforms.few)
            transforms.weight[list(repeats)] = 0
            scaler = cls(origins, units, metric, transforms, repeats, jitter)
            if coded := [at for at, one in enumerate(columns) if one.coded and at not in repeats]:
                transforms.weight[coded] *= weights_of_codes(scaler.place(some)[:, coded])
            return scaler
        some = _rows_to_fit(values) if scaling == "none" else values  # any origin and unit serve
        centre, spread = _moments(np.ascontiguousarray(some, np.float64))
        if scaling == "robust":
            low, centre, high = np.nanpercentile(values, (25, 50, 75), axis=0)
            spread = np.where(high > low, (high - low) / _SIGMAS_BETWEEN_QUARTILES, spread)
        elif scaling == "none":
            # One unit for all columns changes no neighbour, and keeps float32 in range.
            spread = np.full_like(spread, spread.max())
            centre = np.zeros_like(centre) if metric == "cosine" else centre
        return cls(centre, np.where(spread > 0, spread, 1), metric, jitter=jitter)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], metric: Distance) -> "Scaler":
        stored = (arrays[f"model.{name}"] for name in ColumnTransforms._fields)
        transforms = ColumnTransforms._make(stored) if "model.cells" in arrays else None
        return cls(arrays["model.centre"], arrays["model.spread"], metric, transforms)

    def arrays(self) -> dict[str, Array]:
        transforms = {} if self.transforms is None else self.transforms._asdict()
        named = {"centre": self.centre, "spread": self.spread, **transforms}
        return {f"model.{name}": array for name, array in named.items()}

    @property
    def has_ties(self) -> bool:
        return self.transforms is not None and len(self.transforms.cells) > 0

    @property
    def is_noisy(self) -> bool:
        """Whether another spread of the ties would move the rows enough to matter."""
        if self.transforms is None or self.jitter is not None:
            return self.jitter is not None
        variances = np.square(self.transforms.weight)
        return bool((self.transforms.blur * variances).sum() > _SLIGHT_NOISE * variances.sum())

    def unwrapped(self, values: Floats, column: int | slice = slice(None)) -> Floats:
        """The values in their own units, with angles that run through 0 as -2, -1, 0, 1."""
        if self.transforms is None or not self.transforms.period.any():
            return values
        return np.asarray(
            values - (values >= self.transforms.cut[column]) * self.transforms.period[column]
        )

    def place(self, values: Floats, seed: int | None = None, order: Ints | None = None) -> Floats:
        """The scaled columns, as float32, with the rows in the given order. A blank stays NaN.

        With a seed, ties are spread at random over their interval. Without, they lie in its middle.
        """
        if seed is not None and self.jitter is not None:
            values, order = values if order is None else values[order], None
            draws = seeds.normal(seeds.generator(seed, "jitter"), values.shape)
            values = values + _SEARCHED_JITTER * self.jitter * draws

        def block(rows: slice) -> Floats:
            cells = np.ascontiguousarray(values[rows if order is None else order[rows]], np.float64)
            if self.transforms is None:
                return _standardised(cells, self.centre, self.spread)
            ties = -1 if seed is None else seed
            return _place(cells, rows.start, self.centre, self.spread, self.transforms, ties)

        return by_rows(block, (len(values if order is None else order), values.shape[1]))

    def measured(self, placed: Floats) -> Floats:
        """Points whose Euclidean distances are those of the metric."""
        # Among unit rows, Euclidean distance ranks as cosine does.
        if self.metric != "cosine":
            return placed
        return by_rows(lambda rows: _unit_rows(placed[rows]), placed.shape)

    def transform(self, values: Floats) -> Floats:
        return self.measured(self.place(values))


def _rows_to_fit(values: Floats) -> Floats:
    """A random sample that is large enough to fit the transforms."""
    most = int(np.clip(_FITTED_CELLS // values.shape[1], *_FITTED_ROWS))
    if len(values) <= most:
        return values
    some = values[np.sort(seeds.generator(0, "axes").choice(len(values), most, replace=False))]
    # A column that is nearly always blank, or nearly constant, may show nothing in a sample.
    for column in np.flatnonzero(~(np.fmax.reduce(some) > np.fmin.reduce(some))):
        some[:2, column] = np.nanmin(values[:, column]), np.nanmax(values[:, column])
    return some


@kernel
def _moments(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, without its blanks.

    Working from the least value, in units of the range, keeps a small spread on a huge offset,
    and keeps squares from overflowing.
    """
    columns = values.shape[1]
    low, high = np.full(columns, np.inf), np.full(columns, -np.inf)
    counts, means, squares = np.zeros(columns), np.zeros(columns), np.zeros(columns)
    for row in values:
        for at in range(columns):
            low[at] = row[at] if row[at] < low[at] else low[at]
            high[at] = row[at] if row[at] > high[at] else high[at]
            counts[at] += row[at] == row[at]
    for at in range(columns):
        high[at] = high[at] - low[at] if high[at] > low[at] else 1.0
    for row in values:
        for at in range(columns):
            shifted = (row[at] - low[at]) / high[at] if row[at] == row[at] else 0.0
            means[at] += shifted
            squares[at] += shifted * shifted
    for at in range(columns):
        mean = means[at] / counts[at]
        means[at] = low[at] + mean * high[at]
        squares[at] = math.sqrt(max(squares[at] / counts[at] - mean * mean, 0)) * high[at]
    return means, squares


@kernel
def _standardised(values: Floats, centre: Floats, spread: Floats) -> Floats:
    placed = np.empty(values.shape, np.float32)
    for row in range(len(values)):
        for at in range(values.shape[1]):
            placed[row, at] = _within((values[row, at] - centre[at]) / spread[at], _FARTHEST)
    return placed


@kernel
def _place(
    values: Floats,
    first: int,
    origin: Floats,
    unit: Floats,
    transforms: ColumnTransforms,
    seed: int,
) -> Floats:
    placed = np.empty(values.shape, np.float32)
    cut, period, logged, middle, sigma, weight, _, _, _, cells, starts = transforms
    for row in range(len(values)):
        for at in range(values.shape[1]):
            x = values[row, at]
            if x != x:
                placed[row, at] = x
                continue
            x = _within(((x - period[at] if x >= cut[at] else x) - origin[at]) / unit[at], LARGEST)
            if logged[at]:
                x = scalars.asinh(x)
            if starts[at] < starts[at + 1]:
                cell = (first + row) * values.shape[1] + at
                share = 0.5 if seed < 0 else scalars.uniform(seed, cell)
                x = _spread_tie(x, cells, starts[at], starts[at + 1], share)
            x = (x - middle[at]) / sigma[at]
            if abs(x) > LINEAR_SIGMAS:
                x = math.copysign(LINEAR_SIGMAS + scalars.asinh(abs(x) - LINEAR_SIGMAS), x)
            placed[row, at] = x * weight[at]
    return placed


@inline
def _spread_tie(x: float, cells: Floats, first: int, end: int, share: float) -> float:
    """If x is a tied value, `share` of the way through its spread. Any other x is only shifted."""
    at, size = first, end - first
    while size > 1:
        half = size // 2
        at += half * (cells[at + half, 0] <= x)
        size -= half
    low, high = cells[at, 0], cells[at, 1]
    if low <= x <= high:
        return float(cells[at, 4] + share * (cells[at, 5] - cells[at, 4]))
    return float(cells[at, 2] + (x - low) if x < low else cells[at, 3] + (x - high))


@inline
def _within(x: float, bound: float) -> float:
    return math.copysign(bound, x) if abs(x) > bound else x


@kernel
def _unit_rows(placed: Floats) -> Floats:
    points = np.empty_like(placed)
    for row in range(len(placed)):
        squared = 0.0
        for x in placed[row]:
            squared += np.float64(x) * x if x == x else 0.0
        length = math.sqrt(squared) if squared > 0 else 1.0
        for at in range(placed.shape[1]):
            points[row, at] = placed[row, at] / length
    return points
