"""The outcomes of a check as an exit code, plain text, Markdown and JUnit XML."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from xml.etree import ElementTree

from starfold.bench.differences import Difference
from starfold.report.text import escaped_markdown, grid, label, markdown_table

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
    versions: Sequence[Difference] = ()
    seconds: float = 0.0


def exit_code(outcomes: Sequence[Checked]) -> int:
    statuses = {outcome.status for outcome in outcomes}
    codes = {"error": 1, "changed": 3, "not comparable": 4}
    return next((code for status, code in codes.items() if status in statuses), 0)


def as_text(outcome: Checked) -> str:
    lines = [f"{outcome.case}: {outcome.status}: {label(outcome.summary, _WIDEST)}"]
    if outcome.differences:
        lines += grid([_HEADER, *map(_row, outcome.differences)])
    if outcome.versions:
        lines.append(f"  {versions_line(outcome.versions)}")
    return "\n".join(lines)


def as_markdown(outcomes: Sequence[Checked]) -> str:
    overview = [[each.case, each.status, each.summary] for each in outcomes]
    blocks = [
        f"## starfold check: {tally(outcomes)}",
        markdown_table([["case", "result", "detail"], *overview]),
    ]
    for outcome in outcomes:
        if outcome.differences or outcome.versions:
            blocks.append(f"### {escaped_markdown(outcome.case)}")
        if outcome.differences:
            blocks.append(markdown_table([_HEADER, *map(_row, outcome.differences)]))
        if outcome.versions:
            blocks.append(escaped_markdown(versions_line(outcome.versions)))
    return "\n\n".join(blocks) + "\n"


def as_junit(outcomes: Sequence[Checked]) -> str:
    """A case that is not comparable is an error: CI services show a skipped test as a pass."""
    counts = Counter(outcome.status for outcome in outcomes)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name="starfold check",
        tests=str(len(outcomes)),
        failures=str(counts["changed"]),
        errors=str(counts["not comparable"] + counts["error"]),
        time=f"{sum(outcome.seconds for outcome in outcomes):.3f}",
    )
    for outcome in outcomes:
        test = ElementTree.SubElement(
            suite,
            "testcase",
            classname="starfold",
            name=outcome.case,
            time=f"{outcome.seconds:.3f}",
        )
        if outcome.status == "passed":
            detail = ElementTree.SubElement(test, "system-out")
        else:
            tag = "failure" if outcome.status == "changed" else "error"
            message = label(outcome.summary, _WIDEST)
            detail = ElementTree.SubElement(test, tag, type=outcome.status, message=message)
        detail.text = as_text(outcome)
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode", xml_declaration=True) + "\n"


def tally(outcomes: Sequence[Checked]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    return ", ".join(f"{count} {status}" for status, count in counts.items())


def versions_line(versions: Sequence[Difference]) -> str:
    changes = ", ".join(f"{each.name} {each.before} -> {each.after}" for each in versions)
    return label(f"Versions differ: {changes}", _WIDEST)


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
