"""The outcomes of a check as an exit code, plain text, Markdown and JUnit XML."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from starfold.bench.differences import Difference
from starfold.record.store import writing_to
from starfold.report.environment import render
from starfold.report.text import grid, label

Status = Literal["passed", "changed", "not comparable", "error"]
_HEADER = ["what", "baseline", "now", "change", "band", "result"]
_WIDEST = 1000


@dataclass(frozen=True)
class Checked:
    """What a check finds for one case or benchmark."""

    case: str
    status: Status
    summary: str
    differences: Sequence[Difference] = ()
    versions: Sequence[str] = ()
    seconds: float = 0.0

    @property
    def rows(self) -> list[list[str]]:
        """The table of what moved, under its header."""
        return [_HEADER, *map(_row, self.differences)] if self.differences else []

    @property
    def versions_line(self) -> str:
        return label(f"Versions differ: {', '.join(self.versions)}", _WIDEST)

    @property
    def text(self) -> str:
        lead = f"{self.case}: {self.status}: {label(self.summary, _WIDEST)}"
        versions = [f"  {self.versions_line}"] if self.versions else []
        return "\n".join([lead, *grid(self.rows), *versions])


def exit_code(outcomes: Sequence[Checked]) -> int:
    statuses = {outcome.status for outcome in outcomes}
    codes = {"error": 1, "changed": 3, "not comparable": 4}
    return next((code for status, code in codes.items() if status in statuses), 0)


def write_outcomes(outcomes: Sequence[Checked], junit: Path | None, markdown: Path | None) -> None:
    for path, template in ((junit, "check/junit.xml"), (markdown, "check/summary.md")):
        if path is not None:
            with writing_to(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(render(template, outcomes=outcomes, tally=tally(outcomes)), "utf-8")


def tally(outcomes: Sequence[Checked]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    return ", ".join(f"{count} {status}" for status, count in counts.items())


def cell(value: object) -> str:
    if value is None:
        return "undefined"
    return f"{value:.6g}" if isinstance(value, float) else label(str(value))


def told_apart(before: object, after: object) -> tuple[str, str]:
    """Two values as cells, with as many digits as it takes to show that they differ."""
    if isinstance(before, float) and isinstance(after, float) and before != after:
        pairs = ((f"{before:.{digits}g}", f"{after:.{digits}g}") for digits in range(6, 18))
        return next(((a, b) for a, b in pairs if a != b), (cell(before), cell(after)))
    if (shown := (cell(before), cell(after)))[0] == shown[1] and before != after:
        return label(repr(before), _WIDEST), label(repr(after), _WIDEST)
    return shown


def _row(moved: Difference) -> list[str]:
    result = "tolerated" if moved.tolerated else "FAILS"
    values = told_apart(moved.before, moved.after)
    return [label(moved.name, _WIDEST), *values, label(moved.change, _WIDEST), moved.band, result]
