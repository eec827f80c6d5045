"""Rerun a case, and hold it against its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from starfold.base.workers import Progress
from starfold.bench.differences import Difference, changed_values, differences
from starfold.bench.runner import load_case_table, read_statement, run_case, statement
from starfold.bench.suite import Case, Suite
from starfold.record.store import read_run
from starfold.report.text import counted


@dataclass(frozen=True)
class CheckedCase:
    case: str
    status: Literal["passed", "changed", "not comparable"]
    summary: str
    differences: list[Difference] = field(default_factory=list)
    versions: list[Difference] = field(default_factory=list)
    seconds: float = 0.0


def check_case(
    suite: Suite, case: Case, n_jobs: int, progress: Progress | None = None
) -> CheckedCase:
    """What the user changed makes a case not comparable; what starfold changed is a difference."""
    folder = suite.baseline(case)
    if folder is None:
        return _not_comparable(case, "it has no baseline")
    if not folder.exists():
        return _not_comparable(case, f"its baseline {folder} is missing, and may need committing")
    baseline = read_run(folder)
    if restated := changed_values(read_statement(folder), statement(case)):
        changes = (f"{each.name} was {each.before} and is {each.after}" for each in restated)
        return _not_comparable(case, f"the case has changed ({', '.join(changes)})")
    table = load_case_table(case)
    if table.summary.checksum != baseline.record.table.checksum:
        return _not_comparable(case, "its table is not the one that the baseline was made from")

    rerun = run_case(case, table, n_jobs, progress)
    found = differences(baseline, rerun, case.tolerances)
    failures = sum(not each.tolerated for each in found)
    if failures:
        summary = f"{counted(failures, 'difference')} from {case.baseline}"
    else:
        summary = f"{'within the tolerances of' if found else 'equal to'} {case.baseline}"
    return CheckedCase(
        case.name,
        "changed" if failures else "passed",
        summary,
        sorted(found, key=lambda each: each.tolerated),
        changed_values(baseline.record.provenance.versions, rerun.record.provenance.versions),
        rerun.record.provenance.seconds["total"],
    )


def exit_code(outcomes: Sequence[CheckedCase]) -> int:
    statuses = {outcome.status for outcome in outcomes}
    return 3 if "changed" in statuses else 4 if "not comparable" in statuses else 0


def _not_comparable(case: Case, reason: str) -> CheckedCase:
    remedy = f"to record a baseline, run: starfold bench {case.name} --accept"
    return CheckedCase(case.name, "not comparable", f"{reason}; {remedy}")
