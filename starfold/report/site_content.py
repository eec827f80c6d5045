"""What a site is made from. All of it comes from records."""

from dataclasses import dataclass, field
from typing import Literal

from starfold.base.errors import InputError
from starfold.record.benchmark import BenchmarkRecord, Place
from starfold.record.schema import Run
from starfold.record.study import Study

Standing = Literal["baseline", "latest", ""]  # the latest stands in for a missing baseline


@dataclass(frozen=True)
class Entry:
    """A run that gets a page."""

    name: str
    run: Run
    case: str = ""  # the one that it is a run of, if any
    standing: Standing = ""  # among that case's runs
    changed: str = ""  # how the case has changed since

    def __post_init__(self) -> None:
        if not any(name.startswith("figure.") for name in self.run.arrays):
            raise InputError(f"the arrays of the run {self.name} hold no figures; make it again")


@dataclass(frozen=True)
class Moment:
    """One recorded run of a case or benchmark."""

    run: str  # its folder's name
    started: str
    commit: str | None
    standing: Standing
    changes: list[str]  # since the run before it
    numbers: dict[str, float | None]  # by title
    entry: Entry | None = None


@dataclass(frozen=True)
class History:
    name: str
    moments: list[Moment]  # oldest first
    problems: list[str]
    record: BenchmarkRecord  # of its current run
    evidence: dict[Place, Entry]  # likewise


@dataclass(frozen=True)
class Content:
    entries: list[Entry]  # the current run of each case, or the run folders that were named
    cases: list[History] = field(default_factory=list)
    benchmarks: list[History] = field(default_factory=list)
    studies: dict[str, Study] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    project: str = "starfold"  # whose site it is
