"""Excel workbooks."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from starfold.base.errors import InputError, import_extra
from starfold.tables.cells import RawColumn
from starfold.tables.objects import cell_text, default_names, strings
from starfold.tables.raw import RawTable, choose_part
from starfold.tables.readers.header import HEAD_ROWS, Row, find_header, ruled_off
from starfold.tables.readers.notes import with_notes_marked

Place = tuple[int, int]  # a row and a column of the sheet, from 1


def read_xlsx(path: Path, sheet: str | None = None, header: bool | None = None) -> RawTable:
    empty: set[Place] = set()
    with _open(path, values=True) as book:
        sheets = [each for each in book.worksheets if sheet or each.sheet_state == "visible"]
        sizes = {each.title: len(list(islice(_rows(each, set()), HEAD_ROWS))) for each in sheets}
        sheet = choose_part({title: n for title, n in sizes.items() if n}, sheet, "--sheet")
        numbers, rows = zip(*_rows(book[sheet], empty), strict=True)
    formulas = _formulas_among(empty, path, sheet) if empty else {}
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows]
    start, is_header = find_header(padded[:HEAD_ROWS], header)
    names = padded[start] if is_header else [""] * width
    if is_header:
        start += 1 + ruled_off(padded[start + 1 : start + 3])
    if start == len(padded):
        raise InputError(f"sheet {sheet!r} holds no rows")

    def fault(column: int) -> str | None:
        if rows := [row for row in formulas.get(column, []) if row >= numbers[start]]:
            return (
                f"row {rows[0]} of sheet {sheet!r} holds a formula with no stored value; "
                "open the workbook in a spreadsheet program and save it"
            )
        return None

    cells = list(zip(*padded[start:], strict=True))
    columns = with_notes_marked(
        [RawColumn(names[i].strip(), strings(cells[i]), fault=fault(i + 1)) for i in range(width)]
    )
    columns = [
        c for c, typed in zip(columns, cells, strict=True) if c.name or c.fault or any(typed)
    ]
    if not is_header:
        named = zip(columns, default_names(len(columns)), strict=True)
        columns = [replace(column, name=name) for column, name in named]
    return RawTable(
        columns, lambda row: f"row {numbers[start + row]} of sheet {sheet!r}", is_header
    )


def _open(path: Path, *, values: bool) -> Any:
    openpyxl = import_extra("openpyxl", "excel", "reading a workbook")
    return closing(openpyxl.load_workbook(path, read_only=True, data_only=values))


def _cells(sheet: Any) -> Any:
    sheet.reset_dimensions()  # the stated ones can be wrong, and would cut the table short
    return sheet.iter_rows()


def _rows(sheet: Any, empty: set[Place]) -> Iterator[tuple[int, Row]]:
    """The rows that are not empty, each after its number. `empty` gains cells with no value."""
    for number, cells in enumerate(_cells(sheet), start=1):
        row = [cell_text(cell.value) for cell in cells]
        if any(map(str.strip, row)):
            # The type of a formula that gives "" is "str". A cell that is absent has no column.
            blank = (c for c in cells if c.value is None and c.data_type == "n")
            empty.update((number, cell.column) for cell in blank if hasattr(cell, "column"))
            yield number, row


def _formulas_among(places: set[Place], path: Path, sheet: str) -> dict[int, list[int]]:
    """Their rows, by column. A program that writes a formula need not work it out."""
    rows: dict[int, list[int]] = {}
    with _open(path, values=False) as book:
        for cell in (cell for cells in _cells(book[sheet]) for cell in cells):
            if cell.data_type == "f" and (cell.row, cell.column) in places:
                rows.setdefault(cell.column, []).append(cell.row)
    return rows
