"""The `starfold` command. Command files import their heavy libraries only when they run."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from typing import NoReturn

import typer

from starfold.base.errors import InputError, ReportError
from starfold.cli import evaluate
from starfold.cli.audit import audit
from starfold.cli.bench import bench
from starfold.cli.check import check
from starfold.cli.compare import compare
from starfold.cli.datasets import datasets
from starfold.cli.figures import figures
from starfold.cli.init import init
from starfold.cli.interrupt import exit_promptly_on_interrupt
from starfold.cli.replicate import replicate
from starfold.cli.report import report
from starfold.cli.run import run
from starfold.cli.tolerances import tolerances

app = typer.Typer(
    help="Find groups in a table, and say how far to trust them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(run)
app.command()(audit)
app.command()(replicate)
app.command()(figures)
app.command()(datasets)
app.command()(init)
app.command()(bench)
app.command()(check)
app.command()(tolerances)
app.command()(report)
app.command()(compare)
app.add_typer(evaluate.app, name="eval")


def main() -> None:
    exit_promptly_on_interrupt()
    atexit.register(gc.freeze)  # sweeping numba's objects at exit would take a third of a second
    gc.set_threshold(500_000)  # imports make many objects and no garbage
    sys.setswitchinterval(2e-4)  # a task needs the GIL briefly and often, and must not wait 5 ms
    if isinstance(sys.stdout, TextIOWrapper):  # users' names may lie outside its code page
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            app()
        finally:
            print(end="", flush=True)  # a failure at exit would go unexplained
    except (InputError, ReportError) as error:
        _fail(str(error))
    except MemoryError:
        _fail("there is not enough memory; use fewer rows, columns or jobs, or a larger machine")
    except OSError as error:
        place = "" if error.filename is None else f"{str(error.filename)[:200]}: "
        _fail(f"{place}{error.strerror or error}; check the names given, and where the output goes")


def _fail(message: str) -> NoReturn:
    print(f"starfold: {message}", file=sys.stderr)
    try:
        print(end="", flush=True)
    except OSError:  # or Python would try again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(1)
