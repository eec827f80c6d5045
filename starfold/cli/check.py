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
    from starfold.bench.formats import Checked, as_junit, as_markdown, exit_code, tally
    from starfold.bench.suite import SUITE_FILE, read_suite

    def publish(outcomes: list[Checked]) -> None:
        _write(junit, as_junit(outcomes))
        _write(markdown, as_markdown(outcomes))

    try:
        suite = read_suite()
        cases = chosen(suite, names, method or None)
    except InputError as error:
        publish([Checked(SUITE_FILE.as_posix(), "error", str(error))])
        raise
    # The files are whole at every moment, so that a crash leaves neither a pass nor a blank.
    outcomes = [Checked(case.name, "error", "the check stopped before it") for case in cases]
    publish(outcomes)
    with use_scheduler(scheduler):
        for place, case in enumerate(cases):
            with working_on(case) as progress:
                try:
                    outcomes[place] = check_plan(suite, case, method or [], jobs, progress)
                except InputError as error:
                    outcomes[place] = Checked(case.name, "error", str(error))
            print(outcomes[place].text, flush=True)
            publish(outcomes)
    print(f"Cases: {tally(outcomes)}")
    if errors := [each for each in outcomes if each.status == "error"]:
        more = f" (and {len(errors) - 1} more, above)" if errors[1:] else ""
        kind = "case" if errors[0].case in suite.cases else "benchmark"
        raise InputError(f"{kind} {errors[0].case!r}: {errors[0].summary}{more}")
    raise typer.Exit(exit_code(outcomes))


def _write(path: Path | None, text: str) -> None:
    from starfold.record.store import writing_to

    if path is not None:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
