"""A wide sparse matrix, such as TF-IDF, as the directions of its rows: latent semantic analysis."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from starfold.base import portable
from starfold.base.arrays import Array, Floats, Ints
from starfold.base.errors import InputError
from starfold.tables.cells import Kind
from starfold.tables.encoding import MOST_COMPONENTS, Encoding
from starfold.tables.genes import LEVEL_BITS, log_steps
from starfold.tables.objects import from_pandas, is_instance
from starfold.tables.raw import RawTable, Terms, check_memory, check_size
from starfold.tables.reduction import AXIS_BITS, principal_axes

MAX_WIDTH = 2**24
MAX_ENTRIES = 200_000_000
MOST_USED = 50_000  # columns: those that most rows have
_SINGULAR_VECTORS = 160
_ITERATIONS = 4
_UNIT_TOLERANCE = 0.01


@dataclass(frozen=True, eq=False)
class SparseSvd(Encoding):
    NAME = "svd"
    width: int
    used: Ints
    rarities: Floats  # of the used columns
    are_counts: bool
    axes: Array  # used columns x components, as whole numbers
    names: Array = field(default_factory=lambda: np.empty(0, object))  # of the used columns, if any

    def components(self, data: Any) -> Floats:
        matrix = _as_csr(data)
        if matrix.shape[1] != self.width:
            raise InputError(
                f"the new rows have {matrix.shape[1]:,} columns, but the fitted matrix has "
                f"{self.width:,}; make them with the same vocabulary"
            )
        for fitted, given in zip(self.names, _names(data, self.used), strict=False):
            if fitted != given:
                raise InputError(
                    f"the new rows have {given!r} where the fitted matrix has {fitted!r}; "
                    "give the same vocabulary in the same order"
                )
        unit = _unit_rows(matrix[:, self.used], self.rarities, self.are_counts)
        scores = unit @ self.axes.astype(float)
        return np.where(scores.any(axis=1, keepdims=True), scores, np.nan)

    def terms(self, data: Any) -> Terms:
        names = self.names.tolist() or [f"x{at}" for at in self.used]
        return Terms(_as_csr(data)[:, self.used], names)


def needs_reducing(data: Any) -> bool:
    """A wide sparse matrix, or TF-IDF that was made dense: unit rows that are mostly zeros."""
    if getattr(data, "ndim", 0) != 2 or data.shape[1] <= MOST_COMPONENTS:
        return False
    if type(data) not in (np.ndarray, np.memmap) or data.dtype.kind != "f":
        return hasattr(data, "tocsr") or _is_sparse_frame(data)
    check_size(len(data), 1)
    if 2 * np.count_nonzero(data[:1000]) >= data[:1000].size:  # spares most arrays a full pass
        return False
    squares = np.einsum("ij,ij->i", data, data)
    return bool(squares.any() and np.all(abs(squares[squares != 0] - 1) < _UNIT_TOLERANCE))


def check_sparse_size(rows: int, columns: int, entries: int) -> None:
    check_size(rows, MOST_COMPONENTS)
    for count, most, what in ((columns, MAX_WIDTH, "columns"), (entries, MAX_ENTRIES, "entries")):
        if count > most:
            raise InputError(
                f"the sparse matrix has {count:,} {what}, and the limit is {most:,}; use fewer"
            )
    check_memory(rows, _SINGULAR_VECTORS + 2 * entries // max(rows, 1), copies=3)


def from_sparse(data: Any) -> RawTable:
    matrix = _as_csr(data)
    having = np.bincount(matrix.indices, minlength=matrix.shape[1])
    commonest = np.argsort(-having, kind="stable")[:MOST_USED]
    used = np.sort(commonest[having[commonest] > 1])
    if len(used) < 2:
        raise InputError("the sparse matrix has under 2 columns that any two rows share")
    counts = _are_counts(matrix)
    rarities = log_steps(matrix.shape[0] / having[used])
    width, unit = matrix.shape[1], _unit_rows(matrix[:, used], rarities, counts)
    centre, scales = np.zeros(len(used)), np.ones(len(used))
    values, axes = principal_axes(unit, centre, scales, _SINGULAR_VECTORS, _ITERATIONS)
    # Two rows are then alike if the same rows resemble both, even with no column in common.
    # The first axis is often what all rows share, so it is given only the spread of the second.
    values[0] = values[:2].min() ** 2 / values[0]
    axes *= np.sqrt(values.clip(0))[:, None]
    origin = (
        f"{len(axes)} singular vectors of {len(used):,} columns of a sparse matrix"
        + ", logged" * counts
        + ", weighted by rarity"
        + f", projected to {MOST_COMPONENTS}" * (len(axes) > MOST_COMPONENTS)
    )
    whole = portable.on_grid(_randomly_projected(axes).T, AXIS_BITS)[0].astype(np.int32)
    svd = SparseSvd(width, used, rarities, counts, whole, _names(data, used))
    ids = from_pandas(data.iloc[:, :0]) if _is_sparse_frame(data) else []
    columns = ids + svd.columns(matrix, Kind.EMBEDDING, origin)
    return RawTable(columns, curated=True, terms=svd.terms(matrix), reduction=svd)


def _is_sparse_frame(data: Any) -> bool:
    is_frame = is_instance(data, "pandas", "DataFrame")
    return is_frame and {getattr(kind, "fill_value", None) for kind in data.dtypes} == {0}


def _names(data: Any, used: Ints) -> Array:
    is_frame = is_instance(data, "pandas", "DataFrame")
    return np.array([str(name) for name in data.columns[used]] if is_frame else [], object)


def _randomly_projected(axes: Floats) -> Floats:
    """That keeps the angles. The leading axes alone would lose every rare topic."""
    if len(axes) <= MOST_COMPONENTS:
        return axes
    return portable.product(portable.leading_axes(np.copy, MOST_COMPONENTS, len(axes), 1), axes)


def _as_csr(data: Any) -> Any:
    from scipy.sparse import csr_array, issparse

    data = data.sparse.to_coo() if _is_sparse_frame(data) else data
    data = data if issparse(data) else np.asarray(data)
    if data.ndim != 2 or data.dtype.kind not in "biuf":
        raise InputError("expected rows and columns of real numbers; give a sparse matrix")
    rows, columns = data.shape
    check_sparse_size(rows, columns, data.nnz if issparse(data) else int(np.count_nonzero(data)))
    matrix = csr_array(data, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    for entry in np.flatnonzero(~np.isfinite(matrix.data))[:1]:
        raise InputError(
            f"row {np.searchsorted(matrix.indptr, entry, 'right') - 1}, column "
            f"{matrix.indices[entry]} is {matrix.data[entry]}; a sparse matrix may have no blanks"
        )
    return matrix


def _are_counts(matrix: Any) -> bool:
    return np.array_equal(matrix.data, np.abs(np.floor(matrix.data)))


def _unit_rows(matrix: Any, rarities: Floats, are_counts: bool) -> Any:
    """In place, and as whole numbers, whose sums depend on neither the CPU nor the rows' order."""
    if are_counts:
        if not _are_counts(matrix):
            raise InputError("the fitted matrix held counts; give the new rows as counts")
        matrix.data = log_steps(matrix.data)
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    matrix.data /= abs(matrix).max(axis=1).toarray()[rows]  # so that no square overflows
    # Even in TF-IDF, the commonest words would take the leading vectors.
    matrix.data *= rarities[matrix.indices]
    lengths = np.sqrt(np.bincount(rows, np.square(matrix.data)))
    matrix.data = np.rint(matrix.data / lengths[rows] * 2**LEVEL_BITS)
    return matrix
