"""What is settled before any fit: the run's configuration, identity and cost."""

import hashlib
from dataclasses import replace
from importlib.metadata import version
from numbers import Integral

import joblib
import msgspec

from starfold.base.arrays import Array
from starfold.base.config import Config
from starfold.base.errors import InputError
from starfold.base.workers import on_cluster
from starfold.run.cost import estimate_cost
from starfold.tables.raw import memory_limit
from starfold.tables.table import Table


def resolved(config: Config, table: Table) -> Config:
    """The table decides the scaling and the metric, unless the configuration has."""
    return replace(
        config, scaling=config.scaling or table.scaling, metric=config.metric or table.metric
    )


def fingerprint(table: Table, config: Config, seed: int) -> str:
    others = {name: _digest(cells) for name, cells in table.others.items()}
    if table.texts is not None:
        others[""] = _digest(table.texts)  # no column has this name
    audited = None if table.audited is None else table.audited.tolist()
    names = (
        table.features,
        list(table.covariates),
        audited,
        others,
        table.genes and table.genes.layer,
    )
    parts = table.summary.checksum, names, resolved(config, table), seed, version("starfold")
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()


def _digest(cells: Array) -> str:
    content = msgspec.json.encode(cells.tolist()) if cells.dtype == object else cells.tobytes()
    return hashlib.sha256(content).hexdigest()


def count_jobs(n_jobs: int | None) -> int:
    if not isinstance(n_jobs, Integral | None) or n_jobs == 0:
        raise InputError(f"{n_jobs!r} is not a number of jobs; give 1 or more, or -1 for all cores")
    return int(joblib.effective_n_jobs(n_jobs))


def affordable(table: Table, config: Config, n_jobs: int | None) -> tuple[int | None, float, int]:
    """The jobs, and the run's estimated seconds and bytes. One that would not fit is refused.

    Where `n_jobs` asks for all cores, it gets as many as the memory allows.
    """
    rows, columns, limit = int(table.counted.sum()), len(table.features), memory_limit()
    jobs = count_jobs(n_jobs)
    if on_cluster():  # its jobs take none of this machine's memory
        jobs = 1
    if n_jobs is not None and n_jobs < 0:
        while jobs > 1 and estimate_cost(rows, columns, config, jobs)[1] > limit:
            n_jobs = jobs = jobs - 1
    seconds, needed = estimate_cost(rows, columns, config, jobs)
    if needed > limit:
        raise InputError(
            f"{rows:,} rows x {columns:,} columns need about {needed / 1e9:.1f} GB of memory, and "
            f"the limit here is {limit / 1e9:.1f} GB; use fewer jobs, rows or columns"
        )
    return n_jobs, seconds, needed
