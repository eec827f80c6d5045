"""FITS, ECSV and VOTable, through astropy."""

import warnings
from pathlib import Path
from typing import Any

from starfold.base.errors import import_extra
from starfold.tables.objects import read_object
from starfold.tables.options import TableOptions
from starfold.tables.raw import RawTable, check_size, choose_part
from starfold.tables.readers.delimited import open_bytes


def read_fits(path: Path, options: TableOptions) -> RawTable:
    fits, table = _astropy("io.fits"), _astropy("table")
    with warnings.catch_warnings(action="ignore"), fits.open(path) as hdus:
        tables = {
            number: (hdu.name, hdu.header["NAXIS2"])
            for number, hdu in enumerate(hdus)
            if isinstance(hdu, fits.BinTableHDU | fits.TableHDU)
        }
        hdu = hdus[_choose(tables, options.hdu)]
        check_size(hdu.header["NAXIS2"], hdu.header["TFIELDS"])
        return read_object(table.Table.read(hdu, unit_parse_strict="silent"))


def read_votable(path: Path, options: TableOptions) -> RawTable:
    with open_bytes(path) as stream:
        found = list(_astropy("io.votable").parse(stream, verify="ignore").iter_tables())
    tables = {number: (each.name, len(each.array)) for number, each in enumerate(found)}
    return read_object(found[_choose(tables, options.hdu)].to_table(use_names_over_ids=True))


def is_ecsv(path: Path) -> bool:
    with open_bytes(path) as stream:
        return b"# %ECSV" in stream.read(10)


def read_ecsv(path: Path, options: TableOptions) -> RawTable:
    with open_bytes(path) as stream, warnings.catch_warnings(action="ignore"):
        return read_object(
            _astropy("table").Table.read(
                stream, format="ecsv", engine="pyarrow", null_values=["", "null"]
            )
        )


def _astropy(module: str) -> Any:
    return import_extra(f"astropy.{module}", "astro", "reading FITS, ECSV or VOTable")


def _choose(tables: dict[int, tuple[str | None, int]], chosen: str | None) -> int:
    """`tables` gives the name and the rows of each, by number; `chosen` is a number or a name."""
    labels = {f"{number} {name or ''}".strip(): number for number, (name, _) in tables.items()}
    for label in labels:
        if chosen and chosen.casefold() in label.casefold().split(" ", 1):
            return labels[label]
    rows = {label: tables[number][1] for label, number in labels.items()}
    return labels[choose_part(rows, chosen, "--hdu")]
