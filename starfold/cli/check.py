"""`starfold check`."""

from pathlib import Path
from typing import Annotated

import typer

from starfold.cli.case_options import Jobs, Names, working_on


def check(
    names: Names = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write Markdown.")
    ] = None,
    jobs: Jobs = -1,
) -> None:
    """Rerun cases against their baselines. Exits 3 if a number changed, 4 if not comparable."""
    from starfold.bench.check import check_case, exit_code
    from starfold.bench.formats import as_junit, as_markdown, as_text, tally
    from starfold.bench.suite import read_suite

    suite = read_suite()
    cases = suite.select(names or [])
    # Emptied first: a bad path shows before any fit, and an earlier pass cannot outlive a crash.
    _write(junit, "")
    _write(markdown, "")
    outcomes = []
    for case in cases:
        with working_on(case.name) as progress:
            outcomes.append(check_case(suite, case, jobs, progress))
        print(as_text(outcomes[-1]), flush=True)
    print(f"Cases: {tally(outcomes)}")
    _write(junit, as_junit(outcomes))
    _write(markdown, as_markdown(outcomes))
    raise typer.Exit(exit_code(outcomes))


def _write(path: Path | None, text: str) -> None:
    from starfold.record.store import writing_to

    if path is not None:
        with writing_to(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
