"""What `bench`, `check` and `tolerances` have in common."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated

import typer

from starfold.base.errors import InputError
from starfold.cli.progress import ProgressLine, noting_compilation

Names = Annotated[
    list[str] | None,
    typer.Argument(metavar="CASE|SUITE", help="From bench/suite.toml; all if none."),
]
Jobs = Annotated[int, typer.Option(metavar="N", help="Fits at once; -1 is all cores.")]


@contextmanager
def working_on(name: str, note: str = "") -> Iterator[ProgressLine]:
    """Announce a case, show its progress, and name it in an error."""
    print(f"Running {name}{note}", file=sys.stderr, flush=True)
    try:
        with noting_compilation(), closing(ProgressLine()) as progress:
            yield progress
    except InputError as error:
        raise InputError(f"case {name!r}: {error}") from error
