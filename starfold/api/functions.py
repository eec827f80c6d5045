"""The whole method on one table: `recover`, `validate`, and the path that they share."""

import time
from typing import Any

from starfold.api import arguments
from starfold.api.result import Result
from starfold.base.config import Config
from starfold.base.errors import InputError
from starfold.base.workers import Dispatcher, FinishedTasks, Progress
from starfold.record.provenance import provenance
from starfold.run import budget
from starfold.run.assemble import assemble, repeats
from starfold.run.pipeline import run_method
from starfold.samples.sample import Sampler
from starfold.tables.table import Table


def recover(
    X: Any,
    config: Config | None = None,
    *,
    random_state: arguments.RandomState = 0,
    n_jobs: int | None = -1,
    X_err: Any = None,
    sampler: arguments.UserSampler | None = None,
    truth: Any = None,
    against: Any = None,
    clusterer: Any = None,
    progress: Progress | None = None,
    **table_options: Any,
) -> Result:
    """Find groups in a table, and say how far to trust them.

    X is an array, a DataFrame, an astropy or Arrow table, a file's path, or a registry name.

    X_err holds one-sigma errors, and each refit adds Gaussian noise of that size. For other
    noise, `sampler(X, rng)` returns a perturbed X for each refit.

    `truth` is a column's name, or one known class for each row. `against` names columns, or maps
    names to one value for each row; the result says how strongly the groups follow each. Neither
    takes part in the fit.

    `progress(stage, done, total)` is called after each piece of work. For `clusterer`, see
    `validate`. `table_options` are the command line's, such as `columns`, `id` and `where`.
    """
    config, seed = arguments.as_config(config), arguments.as_seed(random_state)
    table = arguments.as_table(X, X_err, truth, against, table_options, config.min_rows)
    if sampler is not None and X_err is not None:
        raise InputError("both X_err and a sampler are given; keep the one that states the errors")
    if clusterer is not None:
        from starfold.api.clusterers import adapted

        budget.affordable_cost(table, config, 1)  # before the adapter's trial fit
        clusterer = adapted(clusterer, X, table)
    call = "recover(X" if clusterer is None else "validate(X, clusterer"
    named = {"X_err": X_err, "sampler": sampler, "truth": truth, "against": against}
    return run_table(
        table,
        config,
        seed,
        n_jobs,
        command=f"starfold.{call}{arguments.as_source_code(config, seed, named, table_options)})",
        progress=progress,
        sampler=None if sampler is None else arguments.RowSampler(sampler, X, table),
        clusterer=clusterer,
    )


def validate(X: Any, clusterer: Any, config: Config | None = None, **options: Any) -> Result:
    """The evidence of `recover`, for the groups of any scikit-learn clusterer or pipeline.

    The clusterer gets the feature columns in their own units, as a DataFrame if X is one.
    `options` are those of `recover`.
    """
    if isinstance(clusterer, type) or not hasattr(clusterer, "fit_predict"):
        raise InputError(
            "the clusterer must be a scikit-learn estimator with fit_predict, such as KMeans(4); "
            "to compare with labels that already exist, pass them to recover as truth"
        )
    return recover(X, config, clusterer=clusterer, **options)


def run_table(
    table: Table,
    config: Config,
    seed: int,
    n_jobs: int | None = -1,
    *,
    command: str = "",
    journal: FinishedTasks | None = None,
    progress: Progress | None = None,
    sampler: Sampler | None = None,
    clusterer: Any = None,
) -> Result:
    """`command` is what repeats the run. Here `sampler` perturbs `table.values`."""
    started = time.perf_counter()
    config = budget.resolved(config, table)
    n_jobs = budget.affordable_jobs(table, config, n_jobs)
    budget.affordable_cost(table, config, n_jobs)
    # The fast engine's kernels release the GIL, and the libraries do not.
    threads = config.engine == "fast" or clusterer is not None
    with Dispatcher(n_jobs, journal, progress, "threads" if threads else "processes") as dispatcher:
        evidence = run_method(
            table.values,
            config,
            seed,
            dispatcher,
            weights=repeats(table),
            errors=table.errors,
            sampler=sampler,
            clusterer=clusterer,
        )
    seconds = evidence.seconds | {"total": time.perf_counter() - started}
    repeatable = sampler is None and clusterer is None
    run = assemble(
        table,
        evidence,
        config,
        seed,
        clusterer=None if clusterer is None else " ".join(repr(clusterer).split()),
        provenance=provenance(command, config, budget.count_jobs(n_jobs), seconds),
        fingerprint=budget.fingerprint(table, config, seed) if repeatable else "",
        dispatcher=dispatcher,
    )
    return Result(run)
