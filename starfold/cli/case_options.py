"""What `bench`, `check` and `tolerances` have in common."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from starfold.base.errors import InputError, listed
from starfold.cli.progress import showing_progress

if TYPE_CHECKING:
    from starfold.base.workers import Progress
    from starfold.bench.suite import Plan, Suite

Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="CASE|SUITE|BENCHMARK", help="From bench/suite.toml; all if none."),
]
Jobs = Annotated[int, typer.Option(metavar="N", help="Fits or cells at once; -1 is all cores.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Send the fits and cells to a Dask cluster.")
]


def chosen(suite: "Suite", names: list[str] | None, methods: list[str] | None) -> list["Plan"]:
    """With `methods`, even none, only benchmarks are meant: those that hold one of them."""
    from starfold.bench.entries import require_known
    from starfold.rivals import require_libraries

    selected = suite.select(names or [])
    if not selected:
        raise InputError(f"every benchmark is on request; name one of {listed(suite.benchmarks)}")
    benchmarks = [plan for plan in selected if not plan.case]
    entries = [entry for plan in benchmarks for entry in plan.methods.values()]
    if methods is None:
        for entry in entries:
            require_libraries(entry.function or entry.estimator)
        return selected
    if not benchmarks or (names and benchmarks != selected):
        raise InputError("--method and --keep are for benchmarks; name one, and no case or suite")
    held = {name for entry in entries for name in (entry.name, entry.family)}
    for method in methods:
        require_known(method, held, "the benchmark has no method")
    return [plan for plan in benchmarks if not methods or plan.places_of(methods)]


@contextmanager
def working_on(plan: "Plan", note: str = "") -> Iterator["Progress"]:
    """Announce a case or benchmark, show its progress, and name it in an error."""
    print(f"Running {plan.name}{note}", file=sys.stderr, flush=True)
    try:
        with showing_progress() as progress:
            yield progress
    except InputError as error:
        raise InputError(f"{plan.kind} {plan.name!r}: {error}") from error
