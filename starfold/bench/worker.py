"""A process that imports one method, and then runs its cells as they arrive."""

import os
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NoReturn

import msgspec
import numpy as np

from starfold.base.arrays import Array, Floats
from starfold.base.config import Config
from starfold.bench.entries import MethodEntry
from starfold.bench.methods import Job, MethodError, labeller, numbered
from starfold.bench.versions import is_users, loaded_code
from starfold.record.public import slim
from starfold.record.schema import Record

_LONGEST_MESSAGE = 500


class Attempt(msgspec.Struct, kw_only=True):
    """How one cell went. Its labels travel beside it."""

    message: str = ""  # why it failed, if it did
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    startup_cpu_seconds: float = 0.0
    peak_mb: float = 0.0
    verdict: str | None = None
    evidence: Record | None = None  # its arrays travel under "evidence."
    modules: list[str] = []
    files: dict[str, str] = {}  # digests, by path within the repository


Answer = tuple[Attempt, dict[str, Array]]


@dataclass
class Stopwatch:
    """Seconds on the wall and on the CPU, less those that numba spends compiling."""

    spent: Floats = field(default_factory=lambda: np.zeros(2))
    compiling: Floats = field(default_factory=lambda: np.zeros(2))

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with ExitStack() as stack:
            if "numba" in sys.modules:
                self._listen(stack)
            started = _now()
            try:
                yield
            finally:
                self.spent = _now() - started - self.compiling

    def _listen(self, stack: ExitStack) -> None:
        from numba.core import event

        starts: list[Floats] = []

        class Listener(event.Listener):  # type: ignore[misc]
            def on_start(_, __: object) -> None:
                starts.append(_now())

            def on_end(_, __: object) -> None:
                started = starts.pop()
                if not starts:  # one function's compiling can set off another's
                    self.compiling += _now() - started

        stack.enter_context(event.install_listener("numba:compiler_lock", Listener()))


def _now() -> Floats:
    times = os.times()
    cpu = time.process_time() + times.children_user + times.children_system
    return np.array([time.perf_counter(), cpu])


def serve(descriptor: int) -> NoReturn:
    """Answers each request with an attempt at its job or, if it has none, at the imports."""
    root, connection = Path.cwd(), Connection(descriptor)
    sys.path = [str(root), *sys.path, str(root / "bench")]
    while True:
        (entry, job), stopwatch = connection.recv(), Stopwatch()
        try:
            attempt, arrays = _attempt(entry, job, stopwatch)
        except BaseException as error:  # a method may even call sys.exit
            attempt, arrays = Attempt(message=_described(error, root)), {}
        attempt.seconds, attempt.cpu_seconds = stopwatch.spent.tolist()
        attempt.startup_cpu_seconds = float(stopwatch.compiling[1])
        attempt.modules, attempt.files = loaded_code(entry, root)
        connection.send((attempt, arrays))


def _attempt(entry: MethodEntry, job: Job | None, stopwatch: Stopwatch) -> Answer:
    with stopwatch():
        if entry.config is not None or entry.evidence:
            from starfold.bench import evidence
        label = labeller(entry) if entry.config is None else None
    if job is None:
        return Attempt(), {}
    if label is None:
        with stopwatch():
            found = evidence.run_starfold(Config.from_mapping(entry.config or {}), job)
        labels = numbered(found.arrays["labels"], len(job.rows))
        arrays = {"labels": labels, "levels": found.arrays["levels"]}
    else:
        arrays = {"labels": label(job, stopwatch)}
        if not entry.evidence:
            return Attempt(), arrays
        found = evidence.full_evidence(entry.name, label, job)
    attempt = Attempt(verdict=found.record.verdict)
    if entry.evidence:
        kept = slim(found)
        attempt.evidence = kept.record
        arrays |= {f"evidence.{name}": array for name, array in kept.arrays.items()}
    return attempt, arrays


def _described(error: BaseException, root: Path) -> str:
    """One line, with the last place in the user's own code. Its words come after the colon."""
    message = str(error)
    if not isinstance(error, MethodError):
        frames = traceback.extract_tb(error.__traceback__)
        places = [
            f" in {path.relative_to(root).as_posix()}, line {frame.lineno}"
            for frame in frames
            if is_users(path := Path(frame.filename), root)
        ]
        message = f"{type(error).__name__}{''.join(places[-1:])}: {error}".removesuffix(": ")
    return " ".join(message.split()).encode(errors="replace").decode()[:_LONGEST_MESSAGE]
