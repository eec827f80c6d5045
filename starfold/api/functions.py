"""The whole method on one table: `recover`, `validate` and `audit`."""

from dataclasses import replace
from typing import Any

from starfold.api import arguments
from starfold.api.result import Result
from starfold.base.config import Config
from starfold.base.errors import InputError
from starfold.base.labels import read_labels
from starfold.base.workers import Progress
from starfold.run import budget
from starfold.run.pipeline import run_table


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

    X is an array, a DataFrame, AnnData, an astropy or Arrow table, a path, or a registry name.

    X_err holds one-sigma errors, and each refit adds Gaussian noise of that size. For other
    noise, `sampler(X, rng)` returns a perturbed X for each refit.

    `truth` is a column's name, or one known class for each row. `against` names columns, or maps
    names to one value for each row; the result says how strongly the groups follow each. Neither
    takes part in the fit.

    `progress(stage, done, total)` is called after each piece of work. For `clusterer`, see
    `validate`. `table_options` are the command line's, such as `columns`, `id` and `where`.
    """
    config, seed = arguments.as_config(config), arguments.as_seed(random_state)
    table = arguments.as_table(X, X_err, truth, against, table_options, config)
    if sampler is not None and X_err is not None:
        raise InputError("both X_err and a sampler are given; keep the one that states the errors")
    method, described, call = None, None, "recover(X"
    if clusterer is not None:
        from starfold.api.clusterers import as_method

        budget.affordable(table, config, 1)  # before the clusterer's trial fit
        method, call = as_method(clusterer, X, table), "validate(X, clusterer"
        described = " ".join(repr(clusterer).split())
    named = {"X_err": X_err, "sampler": sampler, "truth": truth, "against": against}
    run = run_table(
        table,
        config,
        seed,
        n_jobs,
        command=f"starfold.{call}{arguments.as_source_code(config, seed, named, table_options)})",
        progress=progress,
        sampler=None if sampler is None else arguments.RowSampler(sampler, X, table),
        method=method,
        described=described,
    )
    return Result(run, arguments.index_of(X))


def validate(X: Any, clusterer: Any, config: Config | None = None, **options: Any) -> Result:
    """The evidence of `recover`, for the groups of any scikit-learn clusterer or pipeline.

    The clusterer gets the feature columns in their own units, as a DataFrame if X is one.
    `options` are those of `recover`.
    """
    if isinstance(clusterer, type) or not hasattr(clusterer, "fit_predict"):
        raise InputError(
            "the clusterer must be a scikit-learn estimator with fit_predict, such as KMeans(4); "
            "for labels that already exist, use starfold.audit"
        )
    return recover(X, config, clusterer=clusterer, **options)


def audit(
    X: Any,
    labels: Any,
    config: Config | None = None,
    *,
    random_state: arguments.RandomState = 0,
    n_jobs: int | None = -1,
    truth: Any = None,
    against: Any = None,
    progress: Progress | None = None,
    **table_options: Any,
) -> Result:
    """Borders, levels and a verdict for labels from any tool. The labels stay as they are.

    `labels` is a column's name, or one label for each row, with -1 or a blank for noise.
    The other arguments are those of `recover`.
    """
    config, seed = arguments.as_config(config), arguments.as_seed(random_state)
    column = {"labels": labels} if isinstance(labels, str) else {}
    table = arguments.as_table(X, None, truth, against, table_options | column, config)
    if not column:
        given = read_labels(arguments.for_each_row("labels", labels, table))
        table = replace(table, audited=given.text())
    named = {"truth": truth, "against": against}
    rest = arguments.as_source_code(config, seed, named, table_options)
    command = f"starfold.audit(X, {repr(labels) if column else 'labels'}{rest})"
    run = run_table(table, config, seed, n_jobs, command=command, progress=progress)
    return Result(run, arguments.index_of(X))
