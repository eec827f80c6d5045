"""What people type beside a table in a spreadsheet: a mean, a legend, a remark."""

from dataclasses import replace

from starfold.tables.cells import Kind, RawColumn, matches


def with_notes_marked(columns: list[RawColumn]) -> list[RawColumn]:
    """Notes fill few rows, and either have no name or stand past an empty column."""
    marked, in_table, past_gap = [], False, False
    for position, column in enumerate(columns):
        if column.name and not past_gap:
            in_table = True
        elif not (filled := matches(column.cells, r"\S")).any():
            past_gap = past_gap or (in_table and not column.name)
        elif 4 * filled.sum() > len(filled):
            in_table = True
        else:
            taken = any(column.name == other.name for other in columns[:position])
            name = f"column {position + 1}" if taken or not column.name else column.name
            column = replace(column, name=name, kind=Kind.NOTES)
        marked.append(column)
    return marked
