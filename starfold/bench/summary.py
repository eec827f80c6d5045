"""A recorded benchmark, for the terminal."""

from starfold.bench.formats import grid
from starfold.record.benchmark import BenchmarkRecord
from starfold.report.ranking import Results
from starfold.report.ranking_table import ranking_rows
from starfold.report.text import label

_MOST_FAILURES = 10


def benchmark_summary(record: BenchmarkRecord) -> str:
    lines = []
    for part in Results(record).parts:
        lines += [f"  On {part.tables_in_words}:"] * bool(part.kind) + grid(ranking_rows(part))
    failed = [cell for cell in record.cells if cell.status == "failed"]
    lines += [f"  {c.place} failed: {label(c.message, 500)}" for c in failed[:_MOST_FAILURES]]
    if failed[_MOST_FAILURES:]:
        lines.append(f"  and {len(failed) - _MOST_FAILURES} more failed")
    return "\n".join(lines)
