"""The report, from a process that loads matplotlib while the run works.

A thread would hold the run's GIL for a second. The process ends when its input does, so it cannot
outlive a command that is killed.
"""

import gc
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starfold.record.schema import Run
    from starfold.report.drawing import Figure

# Starts the page of a run in a folder. What it returns waits for the page, or gives None.
StartPage = Callable[["Run", Path], Callable[[], str | None]]

# These take as long to draw as the rest of the page.
_SECOND_HALF = ("calibration", "copies", "trials", "recurrence", "association", "heat_map")
_UNSHOWN = ("model.points", "kept.values")  # the largest arrays, which no page reads


@contextmanager
def page_process(wanted: bool) -> Iterator[StartPage]:
    """Given no page, the caller draws it, and so can also say what went wrong."""
    process = None
    if wanted and "starfold.report.run_page" not in sys.modules:
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        with suppress(OSError):
            command = [sys.executable, "-P", "-m", __name__]
            process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=env)
    if process is None:
        yield lambda run, folder: lambda: None
        return

    def start(run: "Run", folder: Path) -> Callable[[], str | None]:
        assert process.stdin
        shown = {name: array for name, array in run.arrays.items() if name not in _UNSHOWN}
        with suppress(OSError), process.stdin as pipe:
            pickle.dump((replace(run, arrays=shown), folder), pipe, pickle.HIGHEST_PROTOCOL)
        return finish

    def finish() -> str | None:
        assert process.stdout
        with suppress(Exception):
            return str(pickle.load(process.stdout))
        return None

    with process:
        try:
            yield start
        finally:
            process.kill()


def _serve() -> None:
    gc.disable()
    from starfold.report.drawing import chart
    from starfold.report.figures import run_figures
    from starfold.report.run_page import render_run

    chart(lambda ax: None, "")  # loads the font while the run works
    run, folder = pickle.load(sys.stdin.buffer)
    figures = run_figures(run)
    if sys.platform == "linux":  # elsewhere there is no fork, or it is unsafe
        figures |= _forked({name: figures[name] for name in _SECOND_HALF if name in figures})
    pickle.dump(render_run(run, folder=folder, figures=figures), sys.stdout.buffer)
    sys.stdout.flush()


def _forked(figures: dict[str, "Figure"]) -> dict[str, "Figure"]:
    """The same figures, with charts that a copy of this process draws meanwhile."""
    source, sink = os.pipe()
    if os.fork() == 0:
        os.close(source)
        with suppress(BaseException), os.fdopen(sink, "wb") as pipe:
            pickle.dump({name: figure.charts for name, figure in figures.items()}, pipe)
        os._exit(0)
    os.close(sink)
    received = cache(lambda: pickle.load(os.fdopen(source, "rb")))
    return {
        name: replace(figure, drawn_elsewhere=partial(lambda name: received()[name], name))
        for name, figure in figures.items()
    }


if __name__ == "__main__":
    _serve()
