"""FITS tables. astropy reads them, but for what it leaves out of the standard's rules on TNULL."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from starfold.tables.cells import Kind, RawColumn
from starfold.tables.objects import from_named, strings
from starfold.tables.raw import RawTable, check_size
from starfold.tables.readers.astro import astropy, choose_table

_TIME_SCALE = re.compile(r"(TIME|TAI|TT|TDT|ET|IAT|UT1|UTC|GMT|GPS|TCG|TCB|TDB|LOCAL)(\(|$)")


def read_fits(path: Path, hdu: str | None = None) -> RawTable:
    fits = astropy("io.fits")
    with fits.open(path) as hdus:
        tables = {
            number: (each.name, each.header["NAXIS2"])
            for number, each in enumerate(hdus)
            if isinstance(each, fits.BinTableHDU | fits.TableHDU)
        }
        table = hdus[choose_table(tables, hdu)]
        check_size(table.header["NAXIS2"], table.header["TFIELDS"])
        stored = np.ndarray.view(table.data, np.ndarray)
        names = stored.dtype.names or ()
        fields = [(column, stored[name]) for column, name in zip(table.columns, names, strict=True)]
        if isinstance(table, fits.TableHDU):
            return RawTable([_from_text(*field) for field in fields])
        return RawTable(_from_binary(table, fields))


def _from_binary(hdu: Any, fields: list[tuple[Any, Any]]) -> list[RawColumn]:
    # TNULL is the stored integer, before TSCAL and TZERO. astropy would compare it after them.
    nulls = {}
    for column, stored in fields:
        if stored.dtype.kind in "iu" and isinstance(column.null, int):
            nulls[column.name], column.null = (stored == column.null, column.null), None
    table = astropy("table").Table.read(hdu, unit_parse_strict="silent")
    arrays = {name: table[name] for name in table.colnames}
    for name in nulls.keys() & arrays.keys():
        cells, (mask, null) = np.asarray(arrays[name]), nulls[name]
        if cells.dtype.kind == "u":
            mask = mask.reshape(cells.shape) | (cells == null)  # as astropy itself writes them
        arrays[name] = np.ma.array(cells, mask=mask)
    times = {c.name for c, _ in fields if _TIME_SCALE.match(str(c.coord_type))}
    return [
        replace(column, kind=Kind.TIME) if (column.vector or column.name) in times else column
        for column in from_named(arrays)
    ]


def _from_text(column: Any, stored: Any) -> RawColumn:
    """A field of an ASCII table, where TNULL is any text."""
    cells: Any = np.strings.strip(stored)
    if column.null is not None:
        cells[cells == str(column.null).strip().encode()] = b""
    if column.format.format == "A":
        return RawColumn(column.name, strings(cells.tolist()))
    cells = np.strings.replace(np.strings.upper(cells), b"D", b"E") if cells.size else cells
    text = RawColumn(column.name, strings(cells.tolist()))
    if text.words.size or not (column.bscale or column.bzero):
        return text
    return RawColumn(column.name, text.numbers * (column.bscale or 1) + (column.bzero or 0))
