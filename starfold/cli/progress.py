"""Progress on stderr: Rich's bar on a terminal, and occasional lines in a log."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LOG_SECONDS = 10.0


@contextmanager
def showing_progress() -> Iterator[Callable[[str, float, float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    in_log, due = not console.is_interactive, 0.0
    with Progress(console=console, transient=True, redirect_stdout=False, disable=in_log) as bar:
        bar.add_task("", total=None)
        [task] = bar.tasks

        def advance(stage: str, done: float, total: float) -> None:
            nonlocal due
            bar.update(task.id, description=stage, completed=done, total=total or None)
            if in_log and total and (now := task.elapsed or 0) >= due:
                due = now + max(_LOG_SECONDS, now / 10)  # so that a long run's log stays short
                left = f", about {duration(rest)} left" if (rest := task.time_remaining) else ""
                console.out(f"{done / total:4.0%} {stage}{left}", highlight=False)

        with showing_notes():
            yield advance


@contextmanager
def showing_notes() -> Iterator[None]:
    """Such as that kernels are being compiled."""
    notes = logging.getLogger("starfold")
    notes.setLevel(logging.INFO)
    notes.addHandler(handler := logging.StreamHandler())
    try:
        yield
    finally:
        notes.removeHandler(handler)


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
