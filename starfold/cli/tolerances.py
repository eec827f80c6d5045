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

    from starfold.bench.cells import run_cells
    from starfold.bench.suite import read_suite
    from starfold.bench.tables import load_tables
    from starfold.bench.tolerances import beyond_tolerance, measure_tolerances

    suite = read_suite()
    for plan in suite.select(names):
        if not plan.case:
            raise InputError(
                f"{plan.name!r} is a benchmark; record it with several seeds, and take a method's "
                "tolerances from their spread in its CSV file"
            )
        (loaded, errors), (first,), runs = load_tables(plan), plan.places, []
        if errors:
            raise InputError(f"case {plan.name!r}: {errors[0]}")
        for seed in range(first.seed, first.seed + seeds):
            with working_on(plan, f" at seed {seed}") as progress:
                results = run_cells(
                    suite, plan, loaded, [first._replace(seed=seed)], jobs, progress
                )
            runs += [result.run for result in results.values() if result.run]
        measured = msgspec.to_builtins(measure_tolerances(runs))
        print(tomlkit.dumps({"cases": {plan.name: {"tolerances": measured}}}))
        for reason in beyond_tolerance(runs):
            print(f"{plan.name}: {reason}, which no tolerance excuses", file=sys.stderr)
