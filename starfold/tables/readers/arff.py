"""Weka's ARFF files, through liac-arff."""

import re
from pathlib import Path

import numpy as np

from starfold.tables.cells import Kind, RawColumn
from starfold.tables.objects import strings
from starfold.tables.raw import RawTable
from starfold.tables.readers.delimited import as_utf8

_TYPED = r"""(?im)^( *@attribute\s+(?:'[^']*'|"[^"]*"|[^\s'"]+)\s+){}"""


def read_arff(path: Path) -> RawTable:
    import arff

    # The library has no dates, and it would cut the fractions that Weka allows in an "integer".
    text = re.sub(_TYPED.format("date.*"), r"\1string", as_utf8(path).decode())
    found = arff.loads(re.sub(_TYPED.format("integer.*"), r"\1numeric", text))
    columns = []
    for at, (name, stated) in enumerate(found["attributes"]):
        cells = [row[at] for row in found["data"]]
        if stated in ("NUMERIC", "REAL"):
            columns.append(RawColumn(name, np.array(cells, float)))
        else:
            kind = Kind.PLAIN if stated == "STRING" else Kind.CATEGORIES
            columns.append(RawColumn(name, strings(cells), kind))
    return RawTable(columns)
