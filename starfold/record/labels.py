"""`labels.csv`: one line for each input row."""

import re
from collections.abc import Mapping, Sequence

import msgspec
import numpy as np

from starfold.base.arrays import ABSENT, Array, Floats

SHARES = ("own_support", "unresolved", "strength")
MAP = ("map_x", "map_y")
MEMBERSHIP, MISPLACED = "membership", "lies_in"  # only with a peak, and only in an audit
_DECIMALS = 4
_FORMULA = re.compile(r"[=@\t\r]|[+-](?!(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)")
_NEEDS_QUOTES = re.compile(r'["\r\n]')


def labels_csv(arrays: Mapping[str, Array], names: Sequence[str] = (), default: int = 0) -> str:
    """`names` are those of an audit's groups, which make up the `default` level."""
    labels, levels = arrays["labels"], arrays["levels"]
    numbers = np.array(["", *map(str, range(ABSENT + 1, int(levels.max()) + 1))], dtype=object)
    groups = np.array([*numbers[:2], *map(text_cell, names)], object) if names else numbers
    ids, inside = arrays["ids"].tolist(), np.array(["", "", *groups[2:]], object)
    rows = zip(
        ids if "".join(ids).isalnum() else map(text_cell, ids),
        groups[labels - ABSENT].tolist(),
        *(_decimals(arrays[name]) for name in SHARES),
        [reason and text_cell(reason) for reason in arrays["left_out"].tolist()],
        *(_decimals(axis) for axis in arrays["map"]),
        *(
            (groups if at == default else numbers)[level - ABSENT].tolist()
            for at, level in enumerate(levels)
        ),
        *([_decimals(arrays[MEMBERSHIP])] if MEMBERSHIP in arrays else []),
        *([inside[arrays[MISPLACED] - ABSENT].tolist()] if MISPLACED in arrays else []),
        strict=True,
    )
    columns = [f"level_{at}" for at in range(len(levels))]
    columns += [name for name in (MEMBERSHIP, MISPLACED) if name in arrays]
    header = ",".join(["id", "group", *SHARES, "left_out", *MAP, *columns])
    return "\n".join([header, *map(",".join, rows), ""])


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
