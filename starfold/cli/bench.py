"""`starfold bench`."""

from typing import TYPE_CHECKING, Annotated

import typer

from starfold.cli.case_options import Jobs, Names, Scheduler, chosen, working_on

if TYPE_CHECKING:
    from pathlib import Path

    from starfold.bench.entries import Benchmark
    from starfold.bench.suite import Case, Suite


def bench(
    names: Names = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Make each new run the baseline.")
    ] = False,
    method: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Run this method's cells again, and keep the others'."),
    ] = None,
    keep: Annotated[
        bool, typer.Option("--keep", help="Run only the cells that a benchmark's record lacks.")
    ] = False,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Run the cases and benchmarks in bench/suite.toml, and record each under bench/results."""
    from starfold.base.workers import use_scheduler
    from starfold.bench.entries import Benchmark
    from starfold.bench.suite import read_suite
    from starfold.record.provenance import current_commit

    suite, commit = read_suite(), current_commit()
    again = method or ([] if keep else None)
    with use_scheduler(scheduler):
        for each in chosen(suite, names, again):
            if isinstance(each, Benchmark):
                folder, found, details = _record_benchmark(suite, each, again, commit, jobs)
            else:
                folder, found, details = *_record_case(suite, each, commit, jobs), ""
            if accept:
                suite.set_baseline(each, folder.name)
            print(f"{each.name}: {found}; {'baseline' if accept else 'recorded'} in {folder}")
            print(details, end="\n" if details else "", flush=True)


def _record_case(suite: "Suite", case: "Case", commit: str | None, jobs: int) -> tuple["Path", str]:
    from starfold.bench.runner import load_case_table, record_run, run_case
    from starfold.record.store import writing_to
    from starfold.report.text import counted

    with working_on(case) as progress:
        table = load_case_table(case)
        with writing_to(suite.results):  # found out now, and not after the fits
            (suite.results / case.name).mkdir(parents=True, exist_ok=True)
        run = run_case(case, table, jobs, progress)
        folder = record_run(suite, case, table, run, commit)
    return folder, f"{run.record.verdict}, {counted(len(run.record.groups), 'group')}"


def _record_benchmark(
    suite: "Suite", benchmark: "Benchmark", again: list[str] | None, commit: str | None, jobs: int
) -> tuple["Path", str, str]:
    from starfold.bench.benchmarks import record_benchmark
    from starfold.bench.summary import benchmark_summary
    from starfold.report.text import counted

    with working_on(benchmark) as progress:
        done = record_benchmark(suite, benchmark, again, commit, jobs, progress)
    cells = done.record.cells
    counts = {"kept": done.kept, "failed": sum(cell.status == "failed" for cell in cells)}
    parts = [counted(len(cells), "cell"), *(f"{n} {word}" for word, n in counts.items() if n)]
    return done.folder, ", ".join(parts), benchmark_summary(done.record)
