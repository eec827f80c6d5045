"""`starfold bench`."""

from typing import Annotated

import typer

from starfold.base.errors import InputError, listed
from starfold.cli.case_options import Jobs, Names, Scheduler, chosen, working_on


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
    from starfold.bench.record import benchmark_summary, record_plan
    from starfold.bench.suite import read_suite
    from starfold.record.provenance import current_commit
    from starfold.report.text import counted

    suite, commit, refusals = read_suite(), current_commit(), []
    again = method or ([] if keep else None)
    with use_scheduler(scheduler):
        for plan in chosen(suite, names, again):
            with working_on(plan) as progress:
                folder, recording, kept = record_plan(suite, plan, again, commit, jobs, progress)
            cells, broken = recording.record.cells, recording.record.failed_methods
            if accept and broken:
                refusals.append(f"in {plan.name}, {listed(broken)} failed in every cell")
            elif accept:
                suite.set_baseline(plan, folder.name)
            where = f"{'baseline' if accept and not broken else 'recorded'} in {folder}"
            if plan.case:
                found = f"{cells[0].verdict}, {counted(cells[0].groups or 0, 'group')}"
                print(f"{plan.name}: {found}; {where}", flush=True)
            else:
                counts = {"kept": kept, "failed": sum(cell.status == "failed" for cell in cells)}
                found = "".join(f", {count} {word}" for word, count in counts.items() if count)
                print(f"{plan.name}: {counted(len(cells), 'cell')}{found}; {where}")
                print(benchmark_summary(recording.record), flush=True)
    if refusals:
        raise InputError(f"{'; '.join(refusals)}, which is no baseline; mend it, or take it out")
