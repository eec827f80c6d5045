"""Time and peak memory, of a call or of a whole command."""

import json
import os
import subprocess
import sys
from abc import ABC, abstractmethod
from typing import NamedTuple

from .inputs import QUICK, SHAPES

# A child inherits its parent's peak memory, so a process that holds nothing starts the command.
_LAUNCHER = """
import resource, subprocess, sys, time
started = time.perf_counter()
script = "from starfold.cli.main import main; main()"
subprocess.run([sys.executable, "-c", script, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print([time.perf_counter() - started, peak if sys.platform == "darwin" else 1024 * peak])
"""


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def command_cost(*words, folder, **environment):
    """Run `starfold WORDS` in a new process, start-up included."""
    finished = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, words)],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    if finished.returncode:
        raise RuntimeError(f"starfold {words} failed:\n{finished.stderr}")
    return Cost(*json.loads(finished.stdout))


class Call(ABC):
    """Benchmarks one call. Its peak memory includes the libraries, the table and `prepare`."""

    params = (SHAPES,)
    param_names = ("table",)
    number, rounds, warmup_time = 1, 1, 0
    repeat = (1, 5, 1.0)  # up to five times, for about a second

    @abstractmethod
    def prepare(self, *choices):
        """The call to measure, for one choice from each of `params`."""

    def setup(self, *choices):
        if not (QUICK or hasattr(self, "call")):
            self.prepare(*choices[:-1], "small")()  # loads or compiles the kernels
        self.call = self.prepare(*choices)

    def time_call(self, *_):
        self.call()

    def peakmem_call(self, *_):
        self.call()
