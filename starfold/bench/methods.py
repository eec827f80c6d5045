"""Each kind of method behind one call. This runs in a worker, and never in the command itself."""

import csv
import os
import pkgutil
import re
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from starfold.base.arrays import NOISE, Floats, Ints
from starfold.base.config import Distance, Scaling
from starfold.base.errors import InputError
from starfold.base.labels import read_labels
from starfold.bench.entries import MethodEntry, filled

_FRACTION = re.compile(r"-?\d*\.\d+([eE][-+]?\d+)?|-?\d[eE]-\d+")
_NEGATIVE = re.compile(r"-\d+")
_LAST_LINES = 3


class MethodError(ValueError):
    """A method broke its contract. The message says how, and quotes it only after a colon."""


@dataclass(frozen=True)
class Job:
    """All that a method is given. The known classes are no part of it."""

    rows: Floats
    columns: list[str]
    seed: int
    k: int | None  # only for a method that is told it
    geometry: tuple[Scaling, Distance] | None  # what starfold makes of the table's own file


Timed = Callable[[], AbstractContextManager[None]]
Labeller = Callable[[Job, Timed], Ints]


def labeller(entry: MethodEntry) -> Labeller:
    """Import an estimator or a function; a command needs no preparing."""
    if entry.command is not None:
        return partial(_run_command, entry.command)
    with _ending_forks():
        target = pkgutil.resolve_name(entry.estimator or entry.function or "")

    def label(job: Job, timed: Timed) -> Ints:
        params = entry.params | ({entry.told_k: job.k} if entry.told_k else {})
        rows = job.rows.copy()  # the evidence needs them unchanged
        with timed(), _ending_forks():
            if entry.function:
                found = target(rows, job.seed, **params)
            else:
                found = _seeded(target(**params), job.seed).fit_predict(rows)
        return numbered(found, len(rows))

    return label


@contextmanager
def _ending_forks() -> Iterator[None]:
    """A child that a method forked ends where it leaves the method, so it answers for no cell."""
    own = os.getpid()
    try:
        yield
    finally:
        if os.getpid() != own:
            error = sys.exception()
            status = error.code if isinstance(error, SystemExit) else error
            os._exit(status if isinstance(status, int) else int(status is not None))


def numbered(found: Any, rows: int) -> Ints:
    """Groups numbered as they first appear, so that equal partitions are equal arrays."""
    if (shape := np.shape(found)) != (rows,):
        what = f"shape {shape}" if shape else type(found).__name__
        raise MethodError(f"it returned {what}, and not one label for each of {rows} rows")
    try:
        names, codes = read_labels(found)
    except InputError as error:
        raise MethodError(f"its labels are ambiguous: {error}") from error
    if any(map(_FRACTION.fullmatch, names)):
        raise MethodError("it returned labels that are not whole numbers")
    negative = [code for code, name in enumerate(names) if _NEGATIVE.fullmatch(name)]
    grouped = (codes >= 0) & ~np.isin(codes, negative)
    _, first, group = np.unique(codes[grouped], return_index=True, return_inverse=True)
    labels = np.full(rows, NOISE, np.int32)
    labels[grouped] = np.argsort(np.argsort(first))[group]
    return labels


def _seeded(model: Any, seed: int) -> Any:
    parameters = model.get_params() if hasattr(model, "get_params") else {}
    unset = [
        name
        for name, value in parameters.items()
        if name.split("__")[-1] == "random_state" and value is None
    ]
    return model.set_params(**dict.fromkeys(unset, seed)) if unset else model


def _run_command(command: list[str], job: Job, timed: Timed) -> Ints:
    # Its words go to a file, since something that it leaves running could hold a pipe open.
    with TemporaryDirectory() as scratch, Path(scratch, "stderr").open("w+b") as said:
        table, labels = Path(scratch, "table.csv"), Path(scratch, "labels.txt")
        with table.open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(job.columns)
            writer.writerows(row.tolist() for row in job.rows)
        values = {"table": table, "labels": labels, "seed": job.seed, "k": job.k}
        words = filled(command, values | {"python": sys.executable})
        with timed():
            code = subprocess.call(words, stderr=said)
        if code:
            said.seek(0)
            ending = f"was killed by signal {-code}" if code < 0 else f"exited with code {code}"
            last = b" ".join(deque(said, _LAST_LINES)).decode(errors="replace").strip()
            raise MethodError(f"the command {ending}" + (f": {last}" if last else ""))
        if not labels.is_file():
            raise MethodError("the command wrote no file of labels")
        return numbered(_parsed(labels.read_text("utf-8-sig").splitlines(), job), len(job.rows))


def _parsed(lines: list[str], job: Job) -> list[str]:
    while len(lines) > len(job.rows) and not lines[-1].strip():
        lines.pop()
    if len(lines) != len(job.rows):
        raise MethodError(
            f"the command wrote {len(lines)} lines for {len(job.rows)} rows; "
            "write one label a line, with no header"
        )
    return [line.strip().strip('"') for line in lines]
