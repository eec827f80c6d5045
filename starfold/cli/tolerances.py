"""`starfold tolerances`."""

import sys
from typing import Annotated

import typer

from starfold.base.errors import InputError
from starfold.cli.case_options import Jobs, working_on


def tolerances(
    names: Annotated[
        list[str], typer.Argument(metavar="CASE|SUITE", help="From bench/suite.toml.")
    ],
    seeds: Annotated[int, typer.Option(metavar="N", min=2, help="Runs of each case.")] = 10,
    jobs: Jobs = -1,
) -> None:
    """Measure tolerances for `check` from how far a case's results spread over seeds."""
    import msgspec
    import tomlkit

    from starfold.bench.runner import load_case_table, run_case
    from starfold.bench.spread import beyond_tolerance, measure_tolerances
    from starfold.bench.suite import Case, read_suite

    for case in read_suite().select(names):
        if not isinstance(case, Case):
            raise InputError(
                f"{case.name!r} is a benchmark; record it with several seeds, and take a method's "
                "tolerances from their spread in its CSV file"
            )
        table, runs = None, []
        for seed in range(case.seed, case.seed + seeds):
            with working_on(case, f" at seed {seed}") as progress:
                table = table or load_case_table(case)
                reseeded = msgspec.structs.replace(case, seed=seed)
                runs.append(run_case(reseeded, table, jobs, progress))
        measured = msgspec.to_builtins(measure_tolerances(runs))
        print(tomlkit.dumps({"cases": {case.name: {"tolerances": measured}}}))
        for reason in beyond_tolerance(runs):
            print(f"{case.name}: {reason}, which no tolerance excuses", file=sys.stderr)
