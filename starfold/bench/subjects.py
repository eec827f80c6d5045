"""The tables of a benchmark, as the rows and columns that every method gets."""

from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.config import Distance, Scaling
from starfold.base.errors import InputError
from starfold.bench.calling import Job
from starfold.bench.digests import CLASSES, digests
from starfold.bench.entries import MethodEntry
from starfold.bench.runner import load_case_table
from starfold.bench.suite import Case
from starfold.points.arcsinh import arcsinh
from starfold.record.benchmark import BenchmarkTable
from starfold.tables.dataset import load_dataset
from starfold.tables.registry import entries


@dataclass(frozen=True)
class Rows:
    """The part of a table that is sent to the workers."""

    values: Floats  # complete rows in file order, with no constant column
    columns: list[str]
    geometry: tuple[Scaling, Distance] | None
    one_unit: bool = False
    cofactor: float | None = None

    def job(self, method: MethodEntry, seed: int, k: int | None) -> Job:
        values, by_table = self.values, method.input_scaling == "by_table"
        if method.input_scaling == "none":
            return Job(values, self.columns, seed, k, self.geometry)
        if by_table and self.cofactor:
            values = arcsinh(values.ravel() / self.cofactor).reshape(values.shape)
        spread = values.std(axis=0).max() if by_table and self.one_unit else values.std(axis=0)
        scaled = (values - values.mean(axis=0)) / spread
        return Job(scaled, self.columns, seed, k, None)


@dataclass(frozen=True)
class Subject:
    rows: Rows
    classes: Ints | None  # -1 where unknown
    described: BenchmarkTable


def load_subject(case: Case, suite: str) -> Subject:
    credit: str | None
    entry = entries().get(case.table)
    if entry and not case.options and entry.layout != "arff":
        found = load_dataset(case.table)
        values, names, classes = found.features, found.feature_names, found.classes
        title, credit, geometry = found.title, found.credit, None
        one_unit, cofactor = entry.one_unit, entry.cofactor
    else:
        table = load_case_table(case)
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
    count = 0
    if classes is not None:
        columns[CLASSES] = classes = classes[complete]
        count = len(np.unique(classes[classes >= 0]))
    described = BenchmarkTable(
        title=title,
        suite=suite,
        columns=len(names),
        classes=count or None,
        credit=credit,
        digests=digests(columns),
        synthetic=bool(entry and entry.synthetic),
    )
    return Subject(Rows(values, names, geometry, one_unit, cofactor), classes, described)
