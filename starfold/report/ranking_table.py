"""A benchmark's ranking as a table of text: for the terminal, Markdown and LaTeX."""

from starfold.report.ranking import Results
from starfold.report.text import counted, escaped_markdown, label, markdown_table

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


def ranking_notes(part: Results) -> list[str]:
    """The sentences that a reader of the ranking needs."""
    seeds = len(part.record.seeds)
    notes = {
        "Recovery is the adjusted Rand index (ARI) of the rows that are in a group, times their "
        "share; plain ARI counts noise as one more group. Both are means over "
        f"{part.tables_in_words} and {counted(seeds, 'seed')}. Rank 1 is best.": part.scored,
        "Intervals are over the tables.": part.scored[1:],
        "The range over seeds is that of each seed's own mean.": part.scored and seeds > 1,
        "False claims are groups reported on tables that have none.": part.groupless,
        "A method that has a verdict is ranked with it: where that supports no groups, it scores 0 "
        "and claims nothing. Its labels alone are below it.": any(
            part.readings(name)[1:] for name in part.methods
        ),
        "A method that is told k was given the true number of classes.": any(
            method.told_k for method in part.record.methods.values()
        ),
        "An asterisk marks the best setting of a sweep, picked with hindsight.": part.hindsight,
        "CPU seconds are the mean for a table, on one core.": True,
    }
    return [note for note, applies in notes.items() if applies]


def as_markdown(part: Results) -> str:
    return f"{markdown_table(ranking_rows(part))}\n\n{escaped_markdown(_caption(part))}\n"


def as_latex(part: Results) -> str:
    escapes = str.maketrans(_LATEX)
    header, *rows = ([cell.translate(escapes) for cell in row] for row in ranking_rows(part))
    lines = [
        r"% Needs \usepackage{booktabs,adjustbox}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_caption(part).translate(escapes)}}}",
        r"\smallskip",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{l{'r' * (len(header) - 1)}}}",
        r"\toprule",
        " & ".join(header) + r" \\ \midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _caption(part: Results) -> str:
    title = f"{label(part.record.title, 200)}."
    return " ".join([title, *ranking_notes(part), part.tests_in_words]).strip()


def _shown(*values: float | None) -> str:
    return " to ".join(f"{value:z.2f}" for value in values if value is not None)
