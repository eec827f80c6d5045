"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from starfold.base.errors import InputError, import_extra
from starfold.tables.cells import RawColumn
from starfold.tables.objects import cell_text, default_names, strings
from starfold.tables.options import TableOptions
from starfold.tables.raw import RawTable, choose_part
from starfold.tables.readers.header import HEAD_ROWS, Row, find_header


def read_xlsx(path: Path, options: TableOptions) -> RawTable:
    openpyxl = import_extra("openpyxl", "excel", "reading a workbook")
    with (
        warnings.catch_warnings(action="ignore", category=UserWarning),  # on styles and the like
        closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
    ):
        sizes = {s.title: len(list(islice(_rows(s), HEAD_ROWS))) for s in book.worksheets}
        sheet = choose_part({s: n for s, n in sizes.items() if n}, options.sheet, "--sheet")
        numbers, rows = zip(*_rows(book[sheet]), strict=True)
    width = max(map(len, rows))
    padded = [row + [""] * (width - len(row)) for row in rows]
    start, is_header = find_header(padded[:HEAD_ROWS], options.header)
    names = padded[start] if is_header else default_names(width)
    start += is_header
    if start == len(padded):
        raise InputError(f"sheet {sheet!r} holds no rows")
    columns = [
        RawColumn(name.strip(), strings(cells))
        for name, cells in zip(names, zip(*padded[start:], strict=True), strict=True)
        if any(cells) or (is_header and name)
    ]
    return RawTable(columns, lambda row: f"row {numbers[start + row]} of sheet {sheet!r}")


def _rows(sheet: Any) -> Iterator[tuple[int, Row]]:
    """The rows that are not empty, each after its number in the sheet."""
    sheet.reset_dimensions()  # the stated ones can be wrong, and would cut the table short
    for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        row = [cell_text(cell) for cell in cells]
        if any(map(str.strip, row)):
            yield number, row
