"""A matrix of distances as coordinates that have those distances: classical scaling."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from starfold.base import portable
from starfold.base.arrays import Array, Floats
from starfold.base.errors import InputError
from starfold.indices.matrix import Matrix
from starfold.tables.cells import Kind, RawColumn
from starfold.tables.checks import check_numeric
from starfold.tables.encoding import MOST_COMPONENTS, Encoding
from starfold.tables.objects import read_object
from starfold.tables.options import DEFAULTS, TableOptions
from starfold.tables.raw import MAX_COLUMNS, RawTable, check_memory, check_size

_BITS = 22  # of a squared distance
_AXIS_BITS = 53 - _BITS - 15  # a sum over 2**15 rows stays exact
_SPARE_AXES = 32  # for negative eigenvalues, and so that the last components settle too
_ITERATIONS = 5
_COMPARED = 100  # rows
_FAR_AWAY = 1e6
_NEARLY = 1e-3  # of a usual entry
_FARTHEST = 4  # times the usual distance of an outlying row


@dataclass(frozen=True, eq=False)
class ClassicalScaling(Encoding):
    """Gower's (1968) formula places a row by its distances to the fitted rows."""

    NAME = "mds"
    names: Array  # of the fitted columns
    reach: float  # longer distances count as this, or one wild row would drown the others
    means: Floats  # of the squared distances to each fitted row
    axes: Floats  # fitted rows x components, as whole numbers
    scales: Floats

    def of_table(self, raw: RawTable) -> RawTable:
        """The table, with components in place of its distances."""
        columns = _in_order(distance_columns(raw), self.names.tolist())
        made = self.columns(np.array([column.numbers for column in columns]).T, Kind.COMPONENTS)
        return replace(raw, columns=_without(raw, columns) + made)

    def components(self, data: Any) -> Floats:
        if data.shape[-1] != len(self.means) or not (data.min() >= 0 and data.max() < np.inf):
            raise InputError(
                f"the run was fitted on distances; give each new row's {len(self.means):,} "
                "distances to the fitted rows, in their order, finite and not negative"
            )
        scores = (self.means - _squared(data, self.reach)) @ self.axes * self.scales
        # A row that is far from all would otherwise land in the middle.
        return np.where(
            data.min(axis=1, keepdims=True) >= self.reach, _FAR_AWAY * self.reach, scores
        )


def from_distances(data: Any, options: TableOptions) -> RawTable:
    """`data` is a `RawTable` or an object in memory."""
    if hasattr(data, "tocsr") or (isinstance(data, RawTable) and data.genes):
        raise InputError("distances must be a dense matrix that has every pair; give an array")
    if isinstance(data, np.ndarray) and data.ndim == 1 and not data.dtype.names:
        data = _from_condensed(data)
    if (rows := getattr(data, "shape", [0])[0]) > MAX_COLUMNS:
        raise InputError(f"distances of {rows:,} rows pass the limit of {MAX_COLUMNS:,}; use fewer")
    raw = read_object(data)
    if options.columns:
        raise InputError("--columns cannot choose among distances; use --where or --exclude")
    columns = distance_columns(raw, options)
    if not 0 < len(columns) == raw.rows:
        raise InputError(
            f"a matrix of distances is square, but this has {raw.rows:,} rows and "
            f"{len(columns):,} columns of numbers; name other columns in --id or --exclude"
        )
    beside = _without(raw, columns)
    columns = _in_order(columns, ids := beside[0].text().tolist() if beside else [])
    check_memory(raw.rows, raw.rows, copies=6)
    for column in columns:
        check_numeric(raw, column)
    values = np.array([column.numbers for column in columns])
    names = [column.name for column in columns]
    _make_symmetric(values, names)
    coordinates, miss = _classical_scaling(values, names)
    origin = f"from a classical scaling of the distances, which it typically misses by {miss:.0%}"
    if len(set(ids)) == raw.rows:
        beside[0] = replace(beside[0], kind=Kind.ROW_NAMES)
    made = coordinates.columns(values, Kind.COMPONENTS, origin)
    return replace(raw, columns=beside + made, reduction=coordinates)


def distance_columns(raw: RawTable, options: TableOptions = DEFAULTS) -> list[RawColumn]:
    """The columns of numbers that no option gives another role. Any first extra one holds ids."""
    named = [*options.exclude, *options.against, options.id, options.truth, options.labels]
    free = _without(raw, [c for name in named if name for c in raw.find(name, "an option")])
    columns = [c for c in free if c.kind in (Kind.PLAIN, Kind.EMBEDDING) and not c.is_text]
    columns = [column for column in columns if column.name or column.finite.size]
    return columns[len(columns) == raw.rows + 1 and columns[0].is_whole :]


def check_no_distances(data: Any, options: TableOptions) -> None:
    """For a `RawTable` or a sparse matrix, whose metric was not stated."""
    if isinstance(data, RawTable):
        columns = distance_columns(data, options) if len(data.columns) >= data.rows > 2 else []
        if not 0 < len(columns) == data.rows:
            return
        data = np.nan_to_num([column.numbers for column in columns], posinf=0, neginf=0)
    if data.shape[0] == data.shape[1] and (
        max(abs(data.diagonal()).max(), abs(data - data.T).max()) < _NEARLY * abs(data).max()
    ):
        raise InputError(
            "the table is square and symmetric with a zero diagonal, as distances are; pass "
            "--metric precomputed if it holds distances, or --metric euclidean for features"
        )


def _without(raw: RawTable, columns: list[RawColumn]) -> list[RawColumn]:
    taken = set(columns)
    return [column for column in raw.columns if column not in taken]


def _in_order(columns: list[RawColumn], names: list[str]) -> list[RawColumn]:
    """By name if they have just these names, and otherwise as they stand."""
    by_name = {column.name: column for column in columns}
    return [by_name[name] for name in names] if set(names) == by_name.keys() else columns


def _make_symmetric(values: Floats, names: list[str]) -> None:
    """Rounding may leave a little asymmetry, or a little beside 0. That is removed in place."""
    slack = _NEARLY * np.median(np.abs(np.nan_to_num(values[:: max(len(values) // _COMPARED, 1)])))
    matrix = Matrix(source="the matrix", names=names, values=values)
    if not matrix.check_symmetry(float(slack)):
        np.minimum(values, values.T, out=values)
    np.fill_diagonal(values, np.where(abs(values.diagonal()) <= slack, 0, values.diagonal()))
    values[(values < 0) & (values >= -slack)] = 0
    matrix.among(np.arange(len(values)))  # which refuses what is no distance


def _from_condensed(pairs: Floats) -> Any:
    from scipy.spatial.distance import squareform

    rows = math.isqrt(2 * len(pairs)) + 1
    check_size(rows, rows)
    return squareform(pairs) if 2 * len(pairs) == rows * (rows - 1) else pairs


def _squared(distances: Floats, reach: float) -> Floats:
    squared: Floats = np.minimum(distances, reach)
    squared /= reach
    squared *= squared
    squared *= 2**_BITS
    np.rint(squared, out=squared)
    return squared


def _classical_scaling(distances: Floats, names: list[str]) -> tuple[ClassicalScaling, float]:
    """Also their median error, as a share of the median distance."""
    from starfold.base.eigen import leading_eigenpairs  # numba is slow to import

    medians = [np.partition(row, len(row) // 2)[len(row) // 2] for row in distances]
    usual = np.quantile(medians, 0.98, method="lower")
    reach = float(min(distances.max(), _FARTHEST * usual or np.inf)) or 1.0
    squared = _squared(distances, reach)
    sums = squared.sum(axis=1)
    # Sorted by what each row holds, so that the random start meets the same rows in any order.
    order = np.lexsort((squared @ (sums % 1021), sums))
    means = np.rint(sums / len(sums))
    squared -= means
    np.subtract(means[:, None] - np.rint(means.mean()), squared, out=squared)
    times, unsorted = portable.multiplier(squared), np.argsort(order)
    values, vectors = leading_eigenpairs(
        lambda axes: times(axes[:, unsorted]).take(order, axis=1),
        MOST_COMPONENTS + _SPARE_AXES,
        len(sums),
        _ITERATIONS,
    )
    values = values[values > 0][:MOST_COMPONENTS]
    if len(values) < 2:
        raise InputError("the distances span under 2 dimensions, and the minimum is 2")
    vectors = np.ascontiguousarray(vectors[: len(values)])
    vectors -= vectors.mean(axis=1, keepdims=True)
    axes, step = portable.on_grid(vectors.T[unsorted], _AXIS_BITS)
    scales = step * reach / np.sqrt(values * 2 ** (_BITS + 1))
    coordinates = ClassicalScaling(np.array(names, object), reach, means, axes, scales)
    some = order[:: max(len(order) // _COMPARED, 1)]
    points, given = coordinates.components(distances[some]), distances[np.ix_(some, some)]
    placed = np.sqrt(np.square(points[:, None] - points).sum(axis=2))
    return coordinates, float(np.median(abs(placed - given)) / (np.median(given) or reach))
