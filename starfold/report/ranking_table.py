"""A benchmark as text: its ranking for the terminal, Markdown and LaTeX, and its cells as CSV."""

import csv
import io

from starfold.record.benchmark import BenchmarkRecord
from starfold.report.environment import render
from starfold.report.ranking import Results
from starfold.report.text import escaped_markdown, label, markdown_table

CSV_COLUMNS = (
    *("table", "method", "seed", "status", "recovery", "ari", "ami", "groups", "seconds"),
    *("peak_mb", "cpu_seconds", "best_recovery", "verdict", "rare_f1"),
)
_LATEX = {sign: f"\\{sign}" for sign in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after the end of a row, these two would be read as its options
    "*": "{*}",
}


def ranking_rows(part: Results) -> list[list[str]]:
    """The header, then a row for each reading of each method. Empty columns are left out."""
    standings = {each.method: each for each in part.ranked.standings} if part.ranked else {}
    header = ["Method", "Recovery", "95% interval", "Over seeds", "ARI", "Mean rank"]
    rows = [[*header, "False claims", "CPU s"]]
    for name in part.methods:
        for reading in part.readings(name):
            standing = standings.get(name) if reading is part else None
            claims = reading.claims(name)
            rows.append(
                [
                    label(part.title(name), 200) if reading is part else "... labels alone",
                    _shown(reading.mean("recovery", name, part.scored)),
                    _shown(*standing.interval or ()) if standing else "",
                    _shown(*reading.spread("recovery", name, part.scored) or ()),
                    _shown(reading.mean("ari", name, part.scored)),
                    f"{standing.mean_rank:.1f}" if standing else "",
                    "{} of {}".format(*claims) if claims else "",
                    _shown(part.seconds(name)) if reading is part else "",
                ]
            )
    filled = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return [list(row) for row in zip(*filled, strict=True)]


def as_markdown(part: Results) -> str:
    return f"{markdown_table(ranking_rows(part))}\n\n{escaped_markdown(_caption(part))}\n"


def as_latex(part: Results) -> str:
    rows, escapes = ranking_rows(part), str.maketrans(_LATEX)
    return render("ranking/table.tex", rows=rows, caption=_caption(part), escapes=escapes)


def as_csv(record: BenchmarkRecord) -> str:
    """It holds no free text, so no cell can be taken for a formula."""
    file = io.StringIO()
    rows = ([getattr(cell, column) for column in CSV_COLUMNS] for cell in record.cells)
    csv.writer(file, lineterminator="\n").writerows([CSV_COLUMNS, *rows])
    return file.getvalue().removesuffix("\n")


def _caption(part: Results) -> str:
    notes = render("ranking/notes.txt", part=part).split()
    return " ".join([f"{label(part.record.title, 200)}.", *notes, part.tests_in_words]).strip()


def _shown(*values: float | None) -> str:
    return " to ".join(f"{value:z.2f}" for value in values if value is not None)
