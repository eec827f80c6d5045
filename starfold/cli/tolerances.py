"""`starfold tolerances`."""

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

    from starfold.bench.suite import read_suite
    from starfold.bench.tables import load_case
    from starfold.bench.tolerances import measure_tolerances
    from starfold.record.public import slim
    from starfold.run.pipeline import run_table

    for plan in read_suite().select(names):
        if not plan.case:
            raise InputError(
                f"{plan.name!r} is a benchmark; record it with several seeds, and take a method's "
                "tolerances from their spread in its CSV file"
            )
        table, config, runs = load_case(plan.case), plan.case.configuration(), []
        for seed in range(plan.case.seed, plan.case.seed + seeds):
            with working_on(plan, f" at seed {seed}") as progress:
                runs.append(slim(run_table(table, config, seed, jobs, progress=progress)))
        measured = msgspec.to_builtins(measure_tolerances(runs))
        print(tomlkit.dumps({"cases": {plan.name: {"tolerances": measured}}}))
