"""`labels.csv`: one line for each input row."""

import re
from collections.abc import Mapping

import numpy as np

from starfold.base.arrays import ABSENT, Array, Floats

SHARES = ("own_support", "unresolved", "strength")
_DECIMALS = 4
_FORMULA = re.compile(r"[=@\t\r]|[+-](?!(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def labels_csv(arrays: Mapping[str, Array]) -> str:
    labels = arrays["labels"]
    groups = np.array(["", *map(str, range(ABSENT + 1, int(labels.max()) + 1))], dtype=object)
    rows = zip(
        map(_cell, arrays["ids"].tolist()),
        groups[labels - ABSENT].tolist(),
        *(_decimals(arrays[name]) for name in SHARES),
        (reason and _cell(reason) for reason in arrays["left_out"].tolist()),
        strict=True,
    )
    header = ",".join(["id", "group", *SHARES, "left_out"])
    return "\n".join([header, *map(",".join, rows), ""])


def _cell(text: str) -> str:
    """`csv.writer` would leave a lone carriage return unquoted, and so start a new cell."""
    if _FORMULA.match(text):
        text = f"'{text}"  # a spreadsheet now shows it, and does not run it
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def _decimals(shares: Floats) -> list[str]:
    """Formats each distinct value once, which is several times faster for a long table."""
    distinct, which = np.unique(np.round(shares, _DECIMALS) + 0.0, return_inverse=True)
    cells = ["" if share != share else f"{share:g}" for share in distinct.tolist()]
    return list(np.array(cells, dtype=object)[which].tolist())
