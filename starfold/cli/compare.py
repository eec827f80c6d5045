"""`starfold compare`."""

from pathlib import Path
from typing import Annotated

import typer


def compare(
    a: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="Run A: a folder, full or slim.")],
    b: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="Run B, of the same table.")],
    same_rows: Annotated[
        bool,
        typer.Option(
            "--same-rows", help="The tables differ, but their ids or row positions correspond."
        ),
    ] = False,
) -> None:
    """Show two runs side by side: their metrics, and which groups split, merged or vanished."""
    from starfold.bench.compare import side_by_side
    from starfold.record.store import read_run

    comparison = side_by_side(read_run(a), read_run(b), same_rows=same_rows)
    print(f"A: {a}\nB: {b}\n\n{comparison}")
