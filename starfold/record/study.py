"""The recorded result of a study, as `bench/results/studies/NAME.json` holds it."""

from dataclasses import dataclass
from pathlib import Path

from starfold.record.store import as_json, read_json


@dataclass(frozen=True)
class StudyTable:
    title: str
    columns: list[str]
    rows: list[list[str | int | float | None]]

    def __post_init__(self) -> None:
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError(f"each row of {self.title!r} must have {len(self.columns)} cells")


@dataclass(frozen=True)
class Study:
    title: str
    method: str  # how it was measured; `backticks` mark code and a blank line starts a paragraph
    command: str  # repeats the study
    tables: list[StudyTable]
    headline: dict[str, float]  # the figures that other pages quote
    versions: dict[str, str]


def read_study(path: Path) -> Study:
    return read_json(path, Study, "record it again")


def write_study(study: Study, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(as_json(study))
