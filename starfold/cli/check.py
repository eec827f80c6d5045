"""`starfold check`."""

from pathlib import Path
from typing import Annotated

import typer

from starfold.base.errors import InputError
from starfold.cli.case_options import Jobs, Names, Scheduler, chosen, working_on


def check(
    names: Names = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write Markdown.")
    ] = None,
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Check only this method's cells.")
    ] = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Rerun cases and benchmarks. Exits 3 if a number changed, 4 if one is not comparable."""
    from starfold.base.workers import use_scheduler
    from starfold.bench.check import check_plan
    from starfold.bench.formats import Checked, exit_code, tally, write_outcomes
    from starfold.bench.suite import SUITE_FILE, read_suite

    try:
        suite = read_suite()
        cases = chosen(suite, names, method or None)
    except InputError as error:
        write_outcomes([Checked(SUITE_FILE.as_posix(), "error", str(error))], junit, markdown)
        raise
    # The files are whole at every moment, so that a crash leaves neither a pass nor a blank.
    outcomes = [Checked(case.name, "error", "the check stopped before it") for case in cases]
    write_outcomes(outcomes, junit, markdown)
    with use_scheduler(scheduler):
        for place, case in enumerate(cases):
            with working_on(case) as progress:
                try:
                    outcomes[place] = check_plan(suite, case, method or [], jobs, progress)
                except InputError as error:
                    outcomes[place] = Checked(case.name, "error", str(error))
            print(outcomes[place].text, flush=True)
            write_outcomes(outcomes, junit, markdown)
    print(f"Cases: {tally(outcomes)}")
    if errors := [each for each in outcomes if each.status == "error"]:
        more = f" (and {len(errors) - 1} more, above)" if errors[1:] else ""
        kind = "case" if errors[0].case in suite.cases else "benchmark"
        raise InputError(f"{kind} {errors[0].case!r}: {errors[0].summary}{more}")
    raise typer.Exit(exit_code(outcomes))
