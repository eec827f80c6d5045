"""ECSV, VOTable, IPAC and the tables of AAS journals and the CDS, through astropy."""

import re
import warnings
from pathlib import Path
from typing import Any

from starfold.base.errors import import_extra
from starfold.tables.objects import read_object
from starfold.tables.options import TableOptions
from starfold.tables.raw import RawTable, choose_part
from starfold.tables.readers.delimited import open_bytes

_DESCRIPTION = rb"(?im)^Byte-by-byte Description of file"
_IPAC = (
    rb"(?m)\A(\\.*\n|[ \r]*\n)*\|.*\|\s*\n\|\s*(char|int|long|double|float|real|date|[cildfr])\s*\|"
)


def read_votable(path: Path, options: TableOptions) -> RawTable:
    with open_bytes(path) as stream:
        found = list(astropy("io.votable").parse(stream, verify="ignore").iter_tables())
    tables = {number: (each.name, len(each.array)) for number, each in enumerate(found)}
    return read_object(found[choose_table(tables, options.hdu)].to_table(use_names_over_ids=True))


def described_format(path: Path) -> dict[str, Any] | None:
    """astropy's arguments for a text file that describes itself, or that a ReadMe describes."""
    with open_bytes(path) as stream:
        head = stream.read(2**16)
    if b"# %ECSV" in head[:10]:  # Gaia names such files .csv.gz
        return {"format": "ecsv", "engine": "pyarrow", "null_values": ["", "null"]}
    if re.search(_DESCRIPTION, head):
        return {"format": "ascii.cds"}
    if re.match(_IPAC, head):
        return {"format": "ascii.ipac"}
    readme, name = path.with_name("ReadMe"), re.escape(path.name.removesuffix(".gz"))
    pattern = _DESCRIPTION + rf"s?:.*(?<=[\s:]){name}(?![\w.])".encode(errors="replace")
    if readme.is_file() and re.search(pattern, readme.read_bytes()):
        return {"format": "ascii.cds", "readme": str(readme)}
    return None


def read_described(path: Path, arguments: dict[str, Any]) -> RawTable:
    with open_bytes(path) as stream, warnings.catch_warnings(action="ignore"):
        if arguments["format"] == "ecsv":
            return read_object(astropy("table").Table.read(stream, **arguments))
        return read_object(astropy("table").Table.read(path, guess=False, **arguments))


def astropy(module: str) -> Any:
    return import_extra(f"astropy.{module}", "astro", "reading astronomy's formats")


def choose_table(tables: dict[int, tuple[str | None, int]], chosen: str | None) -> int:
    """`tables` gives the name and the rows of each, by number; `chosen` is a number or a name."""
    labels = {f"{number} {name or ''}".strip(): number for number, (name, _) in tables.items()}
    for label in labels:
        if chosen and chosen.casefold() in label.casefold().split(" ", 1):
            return labels[label]
    rows = {label: tables[number][1] for label, number in labels.items()}
    return labels[choose_part(rows, chosen, "--hdu")]
