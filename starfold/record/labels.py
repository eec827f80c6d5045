"""`labels.csv`: one line for each input row."""

import re
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Floats

MEMBERSHIP, MISPLACED = "membership", "lies_in"  # only with a peak, and only in an audit
_BLOCK = 4096  # rows, whose cells reuse the memory of the last ones
_DECIMALS = 4
_FORMULA = re.compile(r"[=@\t\r]|[+-](?!(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)")
_NEEDS_QUOTES = re.compile(r'["\r\n]')


def row_columns(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The file's columns, with groups as numbers. ABSENT and NaN are its empty cells."""
    columns = {"id": arrays["ids"], "group": arrays["labels"]}
    columns |= {key: arrays[key] for key in ("own_support", "unresolved", "strength", "left_out")}
    columns["map_x"], columns["map_y"] = arrays["map"]
    columns |= {f"level_{at}": labels for at, labels in enumerate(arrays["levels"])}
    if MEMBERSHIP in arrays:
        columns[MEMBERSHIP] = arrays[MEMBERSHIP]
    if MISPLACED in arrays:
        columns[MISPLACED] = np.where(arrays[MISPLACED] == NOISE, ABSENT, arrays[MISPLACED])
    return columns


def labels_csv(arrays: Mapping[str, Array], names: Sequence[str] = (), default: int = 0) -> str:
    """`names` are those of an audit's groups, which make up the `default` level."""
    columns = row_columns(arrays)
    # ABSENT is -2 and NOISE is -1, so they index the last two.
    numbers = np.array([*map(str, range(arrays["levels"].max() + 1)), "", str(NOISE)], object)
    groups = np.array([*map(text_cell, names), "", str(NOISE)], object) if names else numbers

    def cells(name: str, column: Array) -> list[str]:
        if column.dtype.kind == "f":
            return _decimals(column)
        if column.dtype.kind == "i":
            texts = groups if name in ("group", f"level_{default}", MISPLACED) else numbers
            return list(texts[column].tolist())
        plain: list[str] = column.tolist()
        return plain if "".join(plain).isalnum() else [text and text_cell(text) for text in plain]

    blocks = [",".join(columns)]
    for start in range(0, len(arrays["labels"]), _BLOCK):
        block = [cells(name, column[start : start + _BLOCK]) for name, column in columns.items()]
        blocks.append("\n".join(map(",".join, zip(*block, strict=True))))
    return "\n".join([*blocks, ""])


def text_cell(text: str, separator: str = ",") -> str:
    """`csv.writer` would leave a lone carriage return unquoted, and so start a new cell."""
    if _FORMULA.match(text):
        text = f"'{text}"  # a spreadsheet now shows it, and does not run it
    quoted = separator in text or _NEEDS_QUOTES.search(text)
    return '"{}"'.format(text.replace('"', '""')) if quoted else text


def as_written(numbers: Floats) -> Floats:
    return np.asarray(np.round(numbers.astype(float), _DECIMALS) + 0.0)


def _decimals(numbers: Floats) -> list[str]:
    """The JSON encoder formats them several times faster than Python does."""
    cells = msgspec.json.encode(as_written(numbers).tolist()).decode()[1:-1] + ","
    return cells.replace(".0,", ",").replace("null", "").split(",")[:-1]
