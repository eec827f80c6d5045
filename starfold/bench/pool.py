"""A worker process for each of the dispatcher's threads, kept warm and held to a time limit."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

import psutil

from starfold.bench.entries import MethodEntry
from starfold.bench.methods import Job
from starfold.bench.worker import Answer, Attempt

_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA")  # so that methods' times compare
_POLL_SECONDS = 0.02
_LEAST_IMPORT_SECONDS = 120.0
_KILLED = "its process was killed"
_SUPERVISOR = "from starfold.bench.supervisor import main; main()"


class Worker:
    """Serves one entry of the suite, at any setting of its grid."""

    def __init__(self, root: Path, family: str) -> None:
        self.family, self.unimportable = family, ""
        self._connection, theirs = Pipe()
        scratch = tempfile.mkdtemp(prefix="starfold-")
        limits = {f"{library}_NUM_THREADS": "1" for library in _ONE_THREAD}
        with theirs:
            supervisor = subprocess.Popen(
                [sys.executable, "-P", "-c", _SUPERVISOR, str(theirs.fileno()), scratch],
                cwd=root,
                env=os.environ | limits | {"TMPDIR": scratch},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # out of reach of a signal to the command's group
            )
        self._supervisor = psutil.Process(supervisor.pid)
        self.end = weakref.finalize(self, supervisor.communicate)

    def ask(self, entry: MethodEntry, job: Job | None, limit: float) -> Answer:
        """With no job, it only imports the method."""
        started, next_listing, peak, message = time.monotonic(), _POLL_SECONDS, 0, ""
        busy = cpu = 0.0
        with suppress(OSError, EOFError, psutil.Error):  # it has died
            processes = self._supervisor.children(recursive=True)
            busy = cpu = _usage(processes)[1]
            self._connection.send((entry, job))
            while not message:
                answered = self._connection.poll(_POLL_SECONDS)
                if (elapsed := time.monotonic() - started) > min(next_listing, limit):
                    processes = self._supervisor.children(recursive=True)
                    next_listing = elapsed + min(elapsed, 2.0)  # costly, so ever less often
                resident, spent = _usage(processes)
                peak, cpu = max(peak, resident), max(cpu, spent)
                if answered:
                    attempt, arrays = self._connection.recv()
                    attempt.peak_mb = peak / 1e6
                    return attempt, arrays
                if elapsed > limit:
                    message = f"it ran past its time limit of {limit:g} s"
        seconds, (code, _) = time.monotonic() - started, self.end() or (b"", None)
        message = message or _death(int(code or -signal.SIGKILL))
        lost = Attempt(message=message, seconds=seconds, cpu_seconds=cpu - busy, peak_mb=peak / 1e6)
        return lost, {}


def _usage(processes: list[psutil.Process]) -> tuple[int, float]:
    """Resident bytes, and CPU seconds with those of the children that have ended."""
    resident, cpu = 0, 0.0
    for process in processes:
        with suppress(psutil.Error):
            resident += process.memory_info().rss
            cpu += sum(process.cpu_times()[:4])
    return resident, cpu


def _death(code: int) -> str:
    if code >= 0:
        return f"its process exited with code {code}"
    cause = ", as happens when memory runs out" if -code == signal.SIGKILL else ""
    return f"{_KILLED} by signal {-code} ({signal.strsignal(-code)}){cause}"


class Pool:
    """A copy that is sent to a cluster starts with no worker."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._workers: dict[int, Worker] = {}  # by thread

    def __reduce__(self) -> tuple[type["Pool"], tuple[Path]]:
        return Pool, (self._root,)

    def run(self, entry: MethodEntry, job: Job, limit: float) -> Answer:
        """A new worker imports the method first, so that the imports count in no cell's limit."""
        worker, startup = self._workers.get(threading.get_ident()), 0.0
        if worker and worker.family != entry.family:
            worker.end()
            worker = None
        if not worker or not (worker.end.alive or worker.unimportable):
            worker = self._workers[threading.get_ident()] = Worker(self._root, entry.family)
            imported, _ = worker.ask(entry, None, max(limit, _LEAST_IMPORT_SECONDS))
            if imported.message.startswith(_KILLED):  # perhaps from outside: the next cell retries
                return imported, {}
            worker.unimportable, startup = imported.message, imported.cpu_seconds
        if worker.unimportable:  # an import that hangs would cost every cell its whole limit
            return Attempt(message=worker.unimportable), {}
        attempt, arrays = worker.ask(entry, job, limit)
        attempt.startup_cpu_seconds += startup
        return attempt, arrays

    def close(self) -> None:
        for worker in list(self._workers.values()):
            worker.end()
