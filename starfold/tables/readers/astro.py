"""ECSV, VOTable, IPAC and the tables of AAS journals and the CDS, through astropy."""

import re
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from starfold.base.errors import import_extra
from starfold.tables.objects import read_object
from starfold.tables.raw import RawTable, choose_part
from starfold.tables.readers.delimited import open_bytes

_DESCRIPTION = rb"(?im)^Byte-by-byte Description of file"
# Keywords, up to four lines between bars, and then a row that bars do not part.
_IPAC = rb"(\\.*\n|[ \t]*\n)*(\|.*\|[ \t]*\n){1,4}( +[^|\s]|[^|\n]*\n)"


def read_votable(path: Path, hdu: str | None = None) -> RawTable:
    with open_bytes(path) as stream:
        found = list(astropy("io.votable").parse(stream, verify="ignore").iter_tables())
    tables = {number: (each.name, len(each.array)) for number, each in enumerate(found)}
    return read_object(found[choose_table(tables, hdu)].to_table(use_names_over_ids=True))


def described_format(path: Path) -> dict[str, Any] | None:
    """astropy's arguments for a text file that describes itself, or that a ReadMe describes."""
    with open_bytes(path) as stream:
        head = b"\n".join(stream.read(2**16).splitlines())
    if b"# %ECSV" in head[:10]:  # Gaia names such files .csv.gz
        return {"format": "ecsv", "engine": "pyarrow", "null_values": ["", "null"]}
    if re.search(_DESCRIPTION, head):
        return {"format": "ascii.cds"}
    if re.match(_IPAC, head):
        return {"format": "ascii.ipac"}
    for readme in sorted(filter(Path.is_file, path.parent.glob("[Rr][Ee][Aa][Dd][Mm][Ee]*"))):
        listed = b" ".join(re.findall(_DESCRIPTION + rb"s?:(.*)", readme.read_bytes()))
        patterns = re.split(r"[,\s]+", listed.decode(errors="replace"))  # as astropy reads them
        if any(fnmatch(path.name.removesuffix(".gz"), pattern) for pattern in patterns):
            return {"format": "ascii.cds", "readme": str(readme)}
    return None


def read_described(path: Path, arguments: dict[str, Any]) -> RawTable:
    with open_bytes(path) as stream:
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
