"""The recorded run of a benchmark: `benchmark.json`, and each cell's labels in `labels.npz`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

from starfold.base.arrays import Ints
from starfold.record.store import as_json, decode_arrays, read_json, reading

BENCHMARK = "benchmark.json"
CELL_LABELS = "labels.npz"
EVIDENCE = "evidence"
BENCHMARK_FORMAT = 1
_REMEDY = "restore the file, or record the benchmark again"


class Place(NamedTuple):
    table: str
    method: str
    seed: int

    def __str__(self) -> str:
        return f"{self.table}/{self.method}/{self.seed}"


class Cell(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    table: str
    method: str
    seed: int
    status: Literal["ok", "failed"]
    message: str = ""  # why it failed
    # None unless the table has two known classes or more; 0 if the cell failed.
    recovery: float | None = None
    ari: float | None = None
    ami: float | None = None
    best_recovery: float | None = None  # at the best of its levels, for a method that has levels
    rare_f1: float | None = None  # of the smallest class, with the group that matches it best
    groups: int | None = None
    verdict: str | None = None  # from starfold, or from the full evidence
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    peak_mb: float = 0.0

    @property
    def place(self) -> Place:
        return Place(self.table, self.method, self.seed)

    @property
    def claims_groups(self) -> bool:
        """A method that gives no verdict claims as many groups as it returns."""
        if self.verdict in (None, "not_tested"):
            return (self.groups or 0) > 1
        return self.verdict == "groups_supported"


class Digests(msgspec.Struct, frozen=True, kw_only=True):
    """Enough to say how a table has changed, and nothing of what it holds."""

    rows: int = 0  # 0 if nothing is known
    in_order: str = ""
    in_any_order: str = ""
    columns: dict[str, str] = {}  # each one's values, in any order


class BenchmarkTable(msgspec.Struct, frozen=True, kw_only=True):
    title: str = ""
    suite: str = ""  # the one through which the benchmark names it, if any
    columns: int = 0
    classes: int | None = None  # 1 if it has no groups
    credit: str | None = None
    digests: Digests = msgspec.field(default_factory=Digests)
    options: dict[str, Any] | None = None  # as stated, in public form; None if not known
    synthetic: bool = False  # as the registry says


class Sweep(msgspec.Struct, frozen=True, kw_only=True):
    """Where a method lies in the grid of the entry that it came from."""

    name: str  # the entry's, which all its methods share
    title: str
    setting: dict[str, bool | int | float | str]  # by parameter, in the grid's order


class BenchmarkMethod(msgspec.Struct, frozen=True, kw_only=True):
    title: str
    about: str
    told_k: bool
    stated: dict[str, Any]  # whatever in its entry can change a result, or a digest of it
    # The cells of one method can be kept from an earlier run, so each says where it came from.
    started: str
    commit: str | None
    versions: dict[str, str]  # of libraries, and digests of the repository's files that it ran
    startup_cpu_seconds: float  # imports and compilation, which no cell's time includes
    sweep: Sweep | None = None


class BenchmarkRecord(msgspec.Struct, frozen=True, kw_only=True):
    format: int = BENCHMARK_FORMAT
    name: str
    title: str
    about: str
    started: str  # UTC, ISO 8601
    commit: str | None
    machine: str
    seeds: list[int]
    methods: dict[str, BenchmarkMethod]
    tables: dict[str, BenchmarkTable]
    cells: list[Cell]

    @property
    def failed_methods(self) -> list[str]:
        """Those that failed in every cell."""
        finished = {cell.method for cell in self.cells if cell.status == "ok"}
        return list(dict.fromkeys(c.method for c in self.cells if c.method not in finished))


def read_benchmark(folder: Path) -> BenchmarkRecord:
    return read_json(folder / BENCHMARK, BenchmarkRecord, _REMEDY, BENCHMARK_FORMAT)


def read_cell_labels(folder: Path, record: BenchmarkRecord) -> dict[Place, Ints]:
    with reading(folder / CELL_LABELS, _REMEDY):
        stored, _ = decode_arrays(folder / CELL_LABELS)
        places = (cell.place for cell in record.cells if cell.status == "ok")
        return {place: stored[str(place)].astype(np.int32) for place in places}


def write_benchmark(record: BenchmarkRecord, labels: Mapping[Place, Ints], folder: Path) -> None:
    narrow: dict[str, Any] = {
        str(place): found.astype(np.min_scalar_type(-int(found.max(initial=0)) - 1))
        for place, found in labels.items()
    }
    np.savez_compressed(folder / CELL_LABELS, **narrow)
    (folder / BENCHMARK).write_bytes(as_json(record))
