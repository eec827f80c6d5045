"""Progress on stderr: one line that redraws on a terminal, and occasional lines in a log."""

import math
import sys
import time
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager

_BAR = 20
_ERASE = "\r\x1b[K"
_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 10.0


class ProgressLine:
    def __init__(self) -> None:
        self._on_terminal = sys.stderr.isatty()
        self._started, self._shown = time.monotonic(), -math.inf
        self._history: list[tuple[float, float]] = []

    def __call__(self, stage: str, done: float, total: float) -> None:
        now = time.monotonic()
        self._history.append((now, done))
        # A long run logs ever less often, so that its log stays short.
        pause = max(_LOG_SECONDS, (now - self._started) / 10)
        if now - self._shown < (_REDRAW_SECONDS if self._on_terminal else pause) or not total:
            return
        self._shown = now
        line = f"{done / total:4.0%} {stage}{self._remaining(total)}"
        if self._on_terminal:
            bar = "#" * round(_BAR * done / total)
            print(f"{_ERASE}[{bar:<{_BAR}}] {line}", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._on_terminal:
            print(_ERASE, end="", file=sys.stderr, flush=True)

    def _remaining(self, total: float) -> str:
        """At the pace of the later half of the run: compiling and resuming distort its start."""
        now, done = self._history[-1]
        halfway = bisect_left(self._history, ((self._started + now) / 2,))
        then, done_then = self._history[halfway]
        if done <= done_then or now <= then:
            return ""
        return f", about {duration((total - done) * (now - then) / (done - done_then))} left"


@contextmanager
def noting_compilation() -> Iterator[None]:
    """Say why a first run is slow, as soon as a kernel is missing from the cache."""
    from numba.core import event

    notes = ["Compiling for this machine, which takes up to a minute. Later runs reuse the code."]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, compiling: event.Event) -> None:
            # umap-learn compiles its own functions in every process, and keeps none.
            ours = compiling.data["dispatcher"].py_func.__module__.startswith("starfold.")
            if ours and notes:  # numba compiles under one lock
                print(_ERASE * sys.stderr.isatty() + notes.pop(), file=sys.stderr, flush=True)

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
