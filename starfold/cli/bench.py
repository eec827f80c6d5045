"""`starfold bench`."""

from typing import Annotated

import typer

from starfold.cli.case_options import Jobs, Names, working_on


def bench(
    names: Names = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Make each new run its case's baseline.")
    ] = False,
    jobs: Jobs = -1,
) -> None:
    """Run the cases in bench/suite.toml, and record each run under bench/results."""
    from starfold.bench.runner import load_case_table, record_run, run_case
    from starfold.bench.suite import read_suite
    from starfold.record.store import writing_to
    from starfold.report.text import counted

    suite = read_suite()
    for case in suite.select(names or []):
        with working_on(case.name) as progress:
            table = load_case_table(case)
            with writing_to(suite.results):  # found out now, and not after the fits
                (suite.results / case.name).mkdir(parents=True, exist_ok=True)
            run = run_case(case, table, jobs, progress)
            folder = record_run(suite, case, run)
        found = f"{run.record.verdict}, {counted(len(run.record.groups), 'group')}"
        if accept:
            suite.set_baseline(case, folder.name)
        print(f"{case.name}: {found}; {'baseline' if accept else 'recorded'} in {folder}")
