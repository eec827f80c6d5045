"""The cells that go through starfold's own pipeline: starfold itself, and the full evidence."""

from contextlib import nullcontext
from dataclasses import replace

from sklearn.base import BaseEstimator

from starfold.api.clusterers import as_method
from starfold.base.arrays import Floats, Ints
from starfold.base.config import Config
from starfold.bench.methods import Job, Labeller
from starfold.record.schema import Run
from starfold.run.pipeline import run_table
from starfold.tables.objects import from_named
from starfold.tables.options import DEFAULTS
from starfold.tables.prepare import prepare
from starfold.tables.raw import RawTable
from starfold.tables.table import Table


def run_starfold(config: Config, job: Job) -> Run:
    return run_table(_table(job, config), config, job.seed, n_jobs=1)


def full_evidence(name: str, label: Labeller, job: Job) -> Run:
    """What `validate` says of the method."""

    class Clusterer(BaseEstimator):  # type: ignore[misc]
        def __init__(self, random_state: int = job.seed) -> None:
            self.random_state = random_state

        def fit_predict(self, rows: Floats) -> Ints:
            return label(replace(job, rows=rows, seed=self.random_state), nullcontext)

    table = _table(job, Config())
    method = as_method(Clusterer(), job.rows, table)
    return run_table(table, Config(), job.seed, n_jobs=1, method=method, described=name)


def _table(job: Job, config: Config) -> Table:
    """The columns are the features already, so nothing is guessed about their roles."""
    raw = RawTable(from_named(dict(zip(job.columns, job.rows.T, strict=True))), curated=True)
    table = prepare(raw, DEFAULTS, config.min_rows, name="table")
    if job.geometry is None:
        return table
    return replace(table, scaling=job.geometry[0], metric=job.geometry[1])
