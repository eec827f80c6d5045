"""Workers that stay warm between cells, and that can be ended with all that they started."""

import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from starfold.bench.calling import Job
from starfold.bench.entries import MethodEntry
from starfold.bench.worker import Answer, Attempt

_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA")  # so that methods' times compare
_POLL_SECONDS = 0.02
_LEAST_IMPORT_SECONDS = 120.0
_KILLED = "its process was killed"
_WORKER = "from starfold.bench.worker import main; main()"
# Its input closes however this process ends, even by SIGKILL. A thread inside the worker could
# not do this while a method holds the interpreter's lock.
_GUARD = """
import os, sys
sys.stdin.read()
try:
    os.killpg(int(sys.argv[1]), 9)
finally:
    import shutil
    shutil.rmtree(sys.argv[2], ignore_errors=True)
"""


class Worker:
    """A process group that serves one method."""

    def __init__(self, root: Path, method: str) -> None:
        self.method = method
        self._connection, theirs = Pipe()
        scratch = TemporaryDirectory(prefix="starfold-", ignore_cleanup_errors=True)
        limits = {f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD}
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _WORKER, str(theirs.fileno())],
                cwd=root,
                env=os.environ | limits | {"TMPDIR": scratch.name},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,
                **quiet,
            )
        guard = subprocess.Popen(
            [sys.executable, "-IS", "-c", _GUARD, str(self._process.pid), scratch.name],
            stdin=subprocess.PIPE,
            process_group=0,
            **quiet,
        )
        self._leader = psutil.Process(self._process.pid)
        self._family = {self._leader}
        self.end = weakref.finalize(
            self, _end, self._process, guard, self._leader, self._family, scratch
        )

    @property
    def alive(self) -> bool:
        return self.end.alive and self._process.poll() is None

    def ask(self, request: object, limit: float) -> Answer:
        started = time.monotonic()
        peak, census, busy = 0, 0.0, self._cpu_seconds()
        cpu = busy
        message = ""
        with suppress(OSError, EOFError):  # it has died
            self._connection.send(request)
            while not message and self.alive:
                elapsed = time.monotonic() - started
                if elapsed > census + _POLL_SECONDS:  # costly, so ever less often
                    _count(self._leader, self._family)
                    cpu, census = max(cpu, self._cpu_seconds()), elapsed + min(elapsed, 2.0)
                peak = max(peak, self._resident_bytes())
                if self._connection.poll(_POLL_SECONDS):
                    attempt, arrays = self._connection.recv()
                    attempt.peak_mb = max(peak, self._resident_bytes()) / 1e6
                    return attempt, arrays
                if elapsed > limit:
                    message = f"it ran past its time limit of {limit:g} s"
        seconds, cpu = time.monotonic() - started, max(cpu, self._cpu_seconds())
        if not message:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
        self.end()
        message = message or _death(self._process.returncode)
        lost = Attempt(message=message, seconds=seconds, cpu_seconds=cpu - busy, peak_mb=peak / 1e6)
        return lost, {}

    def _resident_bytes(self) -> int:
        total = 0
        for process in list(self._family):
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def _cpu_seconds(self) -> float:
        total = 0.0
        for process in list(self._family):
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total


def _count(leader: psutil.Process, family: set[psutil.Process]) -> None:
    """Remember the descendants, since one may leave the process group and outlive its parent."""
    family -= {process for process in list(family) if not process.is_running()}
    with suppress(psutil.Error):
        family.update(leader.children(recursive=True))


def _end(
    process: subprocess.Popen[bytes],
    guard: subprocess.Popen[bytes],
    leader: psutil.Process,
    family: set[psutil.Process],
    scratch: TemporaryDirectory[str],
) -> None:
    _count(leader, family)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    for member in list(family):
        with suppress(psutil.Error):
            member.kill()
    guard.kill()
    guard.communicate()
    process.wait()
    scratch.cleanup()


def _death(code: int) -> str:
    if code >= 0:
        return f"its process exited with code {code}"
    cause = ", as happens when memory runs out" if -code == signal.SIGKILL else ""
    return f"{_KILLED} by signal {-code} ({signal.strsignal(-code)}){cause}"


class Pool:
    """Never more workers than callers. A copy that is sent elsewhere starts with none."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._all: weakref.WeakSet[Worker] = weakref.WeakSet()
        self._unimportable: dict[str, str] = {}

    def __reduce__(self) -> tuple[type["Pool"], tuple[Path]]:
        return Pool, (self._root,)

    def run(self, entry: MethodEntry, job: Job, limit: float) -> Answer:
        if message := self._unimportable.get(entry.name):
            return Attempt(message=message), {}
        worker, startup = self._idle_worker(entry.name), 0.0
        if worker is None:
            worker = Worker(self._root, entry.name)
            with self._lock:
                self._all.add(worker)
            ready, _ = worker.ask(entry, max(limit, _LEAST_IMPORT_SECONDS))
            if ready.message:
                worker.end()
                message = f"it could not be imported: {ready.message}"
                if not ready.message.startswith(_KILLED):  # which may have come from outside
                    self._unimportable[entry.name] = message
                return Attempt(message=message), {}
            startup = ready.startup_cpu_seconds
        attempt, arrays = worker.ask(job, limit)
        attempt.startup_cpu_seconds += startup
        with self._lock:
            self._idle.append(worker)
        return attempt, arrays

    def close(self) -> None:
        with self._lock:
            workers = list(self._all)
        for worker in workers:
            worker.end()

    def _idle_worker(self, method: str) -> Worker | None:
        with self._lock:
            self._idle.sort(key=lambda worker: worker.method == method and worker.alive)
            worker = self._idle.pop() if self._idle else None
        if worker is None or (worker.method == method and worker.alive):
            return worker
        worker.end()
        return None
