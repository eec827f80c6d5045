"""The parent of one worker. It ends the worker, and all that the worker started, when its input
closes, as it does however the command ends.

A thread inside the worker could not do this while a method holds the interpreter's lock.
"""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36  # from linux/prctl.h
_WORKER = "from starfold.bench.worker import serve; serve({})"


def main() -> None:
    """The arguments are the worker's connection and scratch folder. Prints its exit code."""
    scratch, connection = sys.argv.pop(), int(sys.argv.pop())
    if sys.platform == "linux":  # a detached process whose parent ends becomes a child of this one
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    worker = subprocess.Popen(
        [sys.executable, "-P", "-c", _WORKER.format(connection)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        pass_fds=[connection],
        process_group=0,
    )
    threading.Thread(target=_kill_when_input_closes, daemon=True).start()
    while (ended := os.wait())[0] != worker.pid:  # the others are orphans
        pass
    with suppress(OSError):
        os.killpg(worker.pid, signal.SIGKILL)
    while _kill_descendants():  # one may have forked meanwhile
        os.wait()
    shutil.rmtree(scratch, ignore_errors=True)
    print(os.waitstatus_to_exitcode(ended[1]))


def _kill_when_input_closes() -> None:
    os.read(0, 1)
    _kill_descendants()


def _kill_descendants() -> int:
    killed = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
            killed += 1
    return killed
