"""`starfold run`: the whole method on one table, into a run folder."""

import shlex
import sys
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from starfold.base.errors import InputError
from starfold.cli import table_options as table_flags
from starfold.cli.case_options import Jobs, Scheduler
from starfold.cli.page_process import StartPage, page_process
from starfold.cli.progress import duration, showing_notes, showing_progress
from starfold.tables.options import TableOptions

if TYPE_CHECKING:
    from starfold.base.config import Config
    from starfold.points.scaling import Scaler
    from starfold.tables.table import Table

# These cannot change a result, so the command that a record keeps leaves them out.
_NOT_RECORDED = ("source", "reading", "out", "jobs", "scheduler", "dry_run")


def _method(metavar: str | None, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel="Method")


@table_flags.also_taking(table_flags.flags())
def run(
    source: Annotated[
        str, typer.Argument(metavar="TABLE", help="A file, or a name from `starfold datasets`.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The run folder. Default: one under starfold-runs/."),
    ] = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show roles, rows left out, time and memory; stop.")
    ] = False,
    seed: Annotated[int, _method("N", "The same seed gives the same result.")] = 0,
    groups: Annotated[int | None, _method("K", "Exactly so many groups, with no noise.")] = None,
    no_calibration: Annotated[
        bool | None, _method(None, "Skip the test against copies.", "--no-calibration")
    ] = None,
    engine: Annotated[
        Literal["fast", "umap-learn"] | None, _method(None, "What does the fits. Default: fast.")
    ] = None,
    scaling: Annotated[
        Literal["adaptive", "standard", "robust", "none"] | None,
        _method(None, "Of the columns. Default: adaptive, but none for embeddings."),
    ] = None,
    metric: Annotated[
        Literal["euclidean", "cosine", "precomputed"] | None,
        _method(None, "Between rows. Default: euclidean, but cosine for embeddings."),
    ] = None,
    config: Annotated[
        Path | None, _method("FILE.toml", "Config fields by name. Flags take precedence.")
    ] = None,
    **reading: Any,
) -> None:
    """Find groups in a table, and write a report on how far to trust them."""
    execute("run", locals() | reading, table_flags.table_options(**reading))


def execute(
    name: str,
    given: dict[str, Any],
    options: TableOptions,
    amend: Callable[["Table"], "Table"] = lambda table: table,
) -> None:
    """What `run` and `audit` share. `given` holds the command's parameters."""
    source, jobs, dry_run = given["source"], given["jobs"], given["dry_run"]
    with page_process(jobs != 1 and not dry_run) as start_page:
        from starfold.base.threads import spare_threads
        from starfold.tables.load import load_table

        config = _read_config(given)
        if name == "audit":  # before a folder is claimed
            from starfold.run.audited import refuse_n_groups

            refuse_n_groups(config)
        # More threads gain little, as memory sets the pace. The first kernels compile here.
        with spare_threads(jobs if jobs > 0 else 2), showing_notes():
            table = load_table(source, options, min_rows=config.min_rows, metric=config.metric)
            table = amend(table)
            from starfold.run.budget import resolved  # so late that a bad table is refused quickly
            from starfold.run.values import fit_scaler

            scaler = fit_scaler(table, resolved(config, table))
            description = table_flags.describe_table(table, config, scaler)
        stem = table.summary.name if name == "run" else f"{table.summary.name}-{name}"
        folder = given["out"] or Path("starfold-runs", f"{stem}-seed{given['seed']}")
        if dry_run:
            print(description, _forecast(table, config, jobs, folder), sep="\n")
            return
        _note(description)
        try:
            _run_into(folder, table, scaler, config, name, given, start_page)
        except KeyboardInterrupt:
            _note("Stopped. The same command resumes the run.")
            raise


def _run_into(
    folder: Path,
    table: "Table",
    scaler: "Scaler",
    config: "Config",
    name: str,
    given: dict[str, Any],
    start_page: StartPage,
) -> None:
    from starfold.api.result import Result
    from starfold.base.workers import use_scheduler
    from starfold.record.provenance import versions
    from starfold.record.store import LABELS, REPORT, fill_folder, labels_file, read_run
    from starfold.report.terminal import summary
    from starfold.run import budget
    from starfold.run.folder import claim, mend
    from starfold.run.pipeline import run_table

    seed, jobs, scheduler = given["seed"], given["jobs"], given["scheduler"]
    budget.affordable(table, config, 1 if scheduler else jobs)
    with claim(folder, budget.fingerprint(table, config, seed), versions(config)) as journal:
        if journal is None:
            result = Result(read_run(folder))
            mended = mend(folder, labels_file(result.run))
            _note(f"{folder} already holds this run, finished.")
            for file in mended + mend(folder, result.report_for(folder)):
                _note(f"Wrote {file} again, from the record.")
        else:
            if journal:
                _note(f"Resuming the unfinished run in {folder}.")
            with use_scheduler(scheduler), showing_progress() as progress:
                run = run_table(
                    table,
                    config,
                    seed,
                    jobs,
                    command=_command(name, given),
                    journal=journal,
                    progress=progress,
                    scaler=scaler,
                )
            result, drawn = Result(run), start_page(run, folder)
            fill_folder(run, folder)
            mend(folder, {REPORT: page} if (page := drawn()) else result.report_for(folder))
    print(summary(result.record, folder))
    print(f"\nReport: {folder / REPORT}\nLabels: {folder / LABELS}")


def _read_config(given: dict[str, Any]) -> "Config":
    from starfold.base.config import Config

    flags = {name: given[name] for name in ("engine", "scaling", "metric")}
    flags["n_groups"] = given.get("groups")
    flags["calibrate"] = False if given["no_calibration"] else None
    chosen = {name: value for name, value in flags.items() if value is not None}
    if (path := given["config"]) is None:
        return Config(**chosen)
    try:
        return Config.from_mapping(tomllib.loads(path.read_text("utf-8-sig")) | chosen)
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}); check --config") from error
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{path} is not TOML in UTF-8 ({error}); correct it") from error
    except RecursionError:
        raise InputError(f"{path} is nested too deeply; give each field a plain value") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _forecast(table: "Table", config: "Config", jobs: int, folder: Path) -> str:
    from starfold.run import budget

    n_jobs, seconds, needed = budget.affordable(table, config, jobs)
    config = budget.resolved(config, table)
    return (
        f"Scaling: {config.scaling}. Metric: {config.metric}. Jobs: {budget.count_jobs(n_jobs)}.\n"
        f"Estimated time: {duration(seconds)}. Estimated memory: {needed / 1e9:.1f} GB.\n"
        f"Nothing was fitted or written; the run would go to {folder}."
    )


def _command(name: str, given: dict[str, Any]) -> str:
    """What repeats the result."""
    source = given["source"]
    words = ["starfold", name, f"./{source}" if source.startswith("-") else source]
    for key, value in given.items():
        flag = key.replace("_", "-")
        if value is None or key in _NOT_RECORDED:
            continue
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            for item in value if isinstance(value, list) else [value]:
                words += [f"--{flag}", str(item)]
    return shlex.join(words)


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
