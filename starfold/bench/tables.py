"""The tables of a plan, as its methods get them, and the digests that a record keeps of them."""

import hashlib
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from starfold.base.arrays import Array, Floats, Ints
from starfold.base.config import Distance, Scaling
from starfold.base.errors import InputError
from starfold.bench.changes import option_changes
from starfold.bench.entries import MethodEntry
from starfold.bench.methods import Job
from starfold.bench.results import CaseTable
from starfold.bench.suite import Case, Plan, within
from starfold.bench.versions import file_digest
from starfold.points.arcsinh import arcsinh
from starfold.record.benchmark import BenchmarkTable, Digests
from starfold.record.public import is_digest
from starfold.tables.dataset import load_dataset
from starfold.tables.load import load_table
from starfold.tables.registry import entries
from starfold.tables.table import Table

_CLASSES = "(known classes)"
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MOST_COLUMNS = 100  # those beyond share a digest, to keep a record small


@dataclass(frozen=True)
class Rows:
    """A benchmark's table. A method gets only the `Job` that is made from it."""

    values: Floats  # complete rows in file order, with no constant column
    columns: list[str]
    classes: Ints  # -1 where unknown
    n_classes: int
    geometry: tuple[Scaling, Distance] | None
    one_unit: bool
    cofactor: float | None

    def job(self, method: MethodEntry, seed: int) -> Job:
        values, by_table = self.values, method.input_scaling == "by_table"
        k = self.n_classes if method.is_told_k else None
        if method.input_scaling == "none":
            return Job(values, self.columns, seed, k, self.geometry)
        if by_table and self.cofactor:
            values = arcsinh(values.ravel() / self.cofactor).reshape(values.shape)
        spread = values.std(axis=0).max() if by_table and self.one_unit else values.std(axis=0)
        scaled = (values - values.mean(axis=0)) / spread
        return Job(scaled, self.columns, seed, k, None)


def load_tables(
    plan: Plan, baseline: Mapping[str, BenchmarkTable] = {}
) -> tuple[dict[str, Rows | Table], dict[str, BenchmarkTable]]:
    """The data of each, and what a record says of it. A case takes its table whole."""
    data: dict[str, Rows | Table] = {}
    described: dict[str, BenchmarkTable] = {}
    for name, case in plan.tables.items():
        was = baseline[name].options if name in baseline else None
        if was and not option_changes(was, case.public_options()):
            # The same options in another order are read in the baseline's, as its record was.
            ordered = {key: value for key, value in was.items() if not is_digest(value)}
            case = replace(case, options=case.options | ordered)
        with nullcontext() if plan.case else within(f"table {name!r}"):
            data[name], described[name] = _whole(case) if plan.case else complete_rows(case)
    return data, described


def load_case(case: Case) -> Table:
    config, options = case.configuration(), case.table_options()
    return load_table(case.table, options, min_rows=config.min_rows, metric=config.metric)


def _whole(case: Case) -> tuple[Table, CaseTable]:
    table, columns = load_case(case), dict[str, Array]()
    used = table.row_of >= 0
    for prefix, matrix in (("", table.values), ("the error of ", table.errors)):
        if matrix is not None:
            names = (prefix + name for name in table.features)
            columns |= dict(zip(names, matrix[table.row_of[used]].T, strict=True))
    others = {_CLASSES: table.truth, **table.covariates}
    if any(column.role == "id" for column in table.summary.columns):
        others["(ids)"] = table.ids
    columns |= {name: cells[used] for name, cells in others.items() if cells is not None}
    # The registry's files are pinned, so there the name will do.
    source = case.table if case.table in entries() else file_digest(Path(case.table).expanduser())
    described = CaseTable(
        digests=_digests(columns),
        options=case.public_options(),
        summary=table.summary,
        source=source,
    )
    return table, described


def complete_rows(case: Case) -> tuple[Rows, BenchmarkTable]:
    credit: str | None
    entry = entries().get(case.table)
    if entry and not case.options and entry.layout != "arff":
        found = load_dataset(case.table)
        values, names, classes = found.features, found.feature_names, found.classes
        title, credit, geometry = found.title, found.credit, None
        one_unit, cofactor = entry.one_unit, entry.cofactor
    else:
        table = load_case(case)
        used = table.row_of >= 0
        values, names, classes = table.values[table.row_of[used]], table.features, None
        title, credit, geometry = "", table.summary.credit, (table.scaling, table.metric)
        one_unit, cofactor = table.scaling == "none", None  # an embedding, or components
        if table.truth is not None:
            truth = table.truth[used]
            classes = np.where(truth == "", -1, np.unique(truth, return_inverse=True)[1])
    complete = np.isfinite(values).all(axis=1)  # few methods take blanks
    varying = np.ptp(values[complete], axis=0) > 0 if complete.any() else np.zeros(len(names), bool)
    values = np.ascontiguousarray(values[complete][:, varying])
    names = [name for name, kept in zip(names, varying, strict=True) if kept]
    if not names:
        raise InputError("it has no two different rows without blanks; leave out the worst columns")
    columns = dict(zip(names, values.T, strict=True))
    if classes is not None:
        columns[_CLASSES] = classes[complete]
    classes = columns.get(_CLASSES, np.full(len(values), -1))
    count = len(np.unique(classes[classes >= 0]))
    described = BenchmarkTable(
        title=title,
        suite=case.suite,
        columns=len(names),
        classes=count or None,
        credit=credit,
        digests=_digests(columns),
        options=case.public_options(),
        synthetic=bool(entry and entry.synthetic),
    )
    return Rows(values, names, classes, count, geometry, one_unit, cofactor), described


def _digests(columns: Mapping[str, Array]) -> Digests:
    rows = len(next(iter(columns.values())))
    mixed = np.zeros(rows, np.uint64)
    by_column: dict[str, str] = {}
    for name, cells in columns.items():
        words = _words(cells)
        mixed = (mixed ^ (mixed >> np.uint64(29)) ^ words) * _ODD
        key = name if len(by_column) < _MOST_COLUMNS or name[:1] == "(" else "(later columns)"
        by_column[key] = _digest(np.sort(words), by_column.get(key, ""))[:8]
    return Digests(
        rows=rows, in_order=_digest(mixed), in_any_order=_digest(np.sort(mixed)), columns=by_column
    )


def _words(cells: Array) -> Array:
    if cells.dtype.kind in "fiu":
        numbers = np.where(np.isnan(cells), np.nan, cells.astype(np.float64) + 0.0)
        return numbers.view(np.uint64)
    texts, place = np.unique(cells, return_inverse=True)
    hashes = [hashlib.blake2b(str(text).encode(), digest_size=8).digest() for text in texts]
    return np.frombuffer(b"".join(hashes), "<u8")[place]


def _digest(words: Array, so_far: str = "") -> str:
    return hashlib.sha256(so_far.encode() + words.astype("<u8").tobytes()).hexdigest()[:16]
