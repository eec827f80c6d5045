"""A recorded benchmark, for the terminal."""

from starfold.bench.formats import grid
from starfold.record.benchmark import BenchmarkRecord
from starfold.report.ranking import Results
from starfold.report.text import label, number

_MOST_FAILURES = 10


def benchmark_summary(record: BenchmarkRecord) -> str:
    results = Results(record)
    ranking = results.ranking()
    ranks = {each.method: each.mean_rank for each in ranking.standings} if ranking else {}
    columns = {"recovery": results.scored, **results.suites}
    rows = [["method", "mean rank", *columns, "claims groups in none", "CPU s a cell"]]
    for name in ranks or record.methods:
        claims = results.claims(name)
        rows.append(
            [
                name + (" (told k)" if record.methods[name].told_k else ""),
                f"{ranks[name]:.2f}" if ranks else "",
                *(number(results.mean("recovery", name, tables)) for tables in columns.values()),
                "{} of {}".format(*claims) if claims else "",
                number(results.seconds(name)),
            ]
        )
        best = [results.mean("best_recovery", name, tables) for tables in columns.values()]
        if best[0] is not None:
            rows.append(["  at its best level", "", *map(number, best), "", ""])
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    failed = [cell for cell in record.cells if cell.status == "failed"]
    lines = [f"  {c.place} failed: {label(c.message, 500)}" for c in failed[:_MOST_FAILURES]]
    if failed[_MOST_FAILURES:]:
        lines.append(f"  and {len(failed) - _MOST_FAILURES} more failed")
    return "\n".join([*grid(list(zip(*filled, strict=True))), *lines])
