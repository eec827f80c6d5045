"""`starfold replicate`: a run's groups in a second sample."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from starfold.cli.progress import showing_notes
from starfold.cli.table_options import also_taking, flags, table_options


@also_taking(flags("id", "exclude", "missing", "where", "header", "sheet", "hdu"))
def replicate(
    run: Annotated[Path, Argument(metavar="RUN", help="A run folder.")],
    source: Annotated[str, Argument(metavar="TABLE", help="The second sample.")],
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Compare its two values within TABLE.")
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="VALUE", help="The value of --by that changes are from.")
    ] = None,
    unit: Annotated[
        str | None, Option(metavar="COLUMN", help="The independent units, such as patients.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Default: starfold-runs/RUN-in-TABLE.")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Exit 3 if a group is not replicated, or one is new.")
    ] = False,
    jobs: Annotated[int, Option(metavar="N", help="Threads; -1 is all cores.")] = -1,
    **given: Any,
) -> None:
    """Test whether a run's groups return in a second sample, what moved, and what is new."""
    from starfold.api import replication
    from starfold.record.store import LABELS, REPORT

    stated = vars(table_options(**given))
    options = {name: stated[name] for name in given}
    with showing_notes():
        again = replication.replicate(
            run, source, by=by, unit=unit, reference=reference, n_jobs=jobs, **options
        )
    folder = out or Path("starfold-runs", f"{run.resolve().name}-in-{again.record.table}")
    again.save(folder)
    print(f"{again!r}\n\nReport: {folder / REPORT}\nLabels: {folder / LABELS}")
    if check and not again.record.holds:
        raise typer.Exit(3)
