"""The rows that the explorer draws, packed as compact data for `explorer.js`."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Floats, Ints, members
from starfold.record.figure_data import MOST_DRAWN
from starfold.record.profiles import OtherColumn, other_columns
from starfold.record.schema import Record, Run
from starfold.report import colours, text
from starfold.report.descriptions import is_told_in_words
from starfold.report.levels import Node, levels_of
from starfold.report.points import Points, points_of
from starfold.report.reliance import marked

MOST_NAMED_GROUPS = 1_000  # of a level; the rest show their numbers
LONGEST_ID = 200
_CODES = 255  # a category takes one byte, and the last code is a blank
_GRID = 2**16 - 2  # a place on an axis takes two
_MOST_TO_OPEN_ON = 3  # features
_SHARE_FOR_COLUMNS = 0.3  # of the budget, at least


def explorer_data(run: Run, budget: int) -> str:
    """JSON of at most `budget` bytes. Long texts cost rows, and many columns their last ones."""
    levels, most = levels_of(run.record), MOST_DRAWN
    while True:
        points = points_of(run, most)
        data = _rows(run, points, levels)
        data["left_out"] = _left_out(run, most // 2)
        excess = len(_encoded(data)) / (budget * (1 - _SHARE_FOR_COLUMNS))
        if excess <= 1 or most <= 1:
            break
        most = max(int(len(data["ids"]) / excess * 0.95), 1)
    spent = len(_encoded(data))
    for column in _columns(run, points):
        spent += len(_encoded(column)) + 1
        if spent > budget:
            break
        data["columns"].append(column)
    return _encoded(data).decode()


def _rows(run: Run, points: Points, levels: list[list[Node]]) -> dict[str, Any]:
    record, features = run.record, int(run.record.metrics["table.columns"] or 0)
    ids = run.arrays["ids"][points.rows].tolist()
    support = None if points.support is None else np.floor(100 * points.support + 1e-4)
    return {
        "rows": points.of_rows,
        "ids": [*map(_id, ids)],
        "texts": _of_drawn(run, "drawn.texts", points).tolist()
        if "drawn.texts" in run.arrays
        else None,
        "map": [
            {"name": f"Map {name}", "places": _places(places, places.min(), places.max())}
            for name, places in zip("xy", points.places, strict=True)
        ],
        "opening": [text.label(name, 60) for name in run.arrays["figure.copies.columns"].tolist()]
        if features <= _MOST_TO_OPEN_ON
        else [],
        "support": None if support is None else _packed(np.nan_to_num(support, nan=_CODES), "u1"),
        "level": record.level,
        "marked": sorted(marked(record)),
        "levels": [_level(nodes, points.labels[level]) for level, nodes in enumerate(levels)],
        "grey": colours.GREY,
        "ramp": colours.RAMP,
        "palette": [colours.nth(index) for index in range(_CODES)],
        "columns": [],
        "offered": len(other_columns(run.arrays)) + features * (not is_told_in_words(record)),
    }


def _id(name: str) -> str:
    return name if len(name) <= LONGEST_ID else text.label(name, LONGEST_ID)


def _left_out(run: Run, most: int) -> dict[str, list[str]]:
    """Ids by the reason for which their rows were left out."""
    ids = defaultdict(list)
    for row in np.flatnonzero(run.arrays["labels"] == ABSENT)[:most].tolist():
        ids[text.label(run.arrays["left_out"][row], 100)].append(_id(run.arrays["ids"][row]))
    return ids


def _of_drawn(run: Run, name: str, points: Points) -> Array:
    assert points.rows is not None
    return run.arrays[name][..., run.arrays["drawn.rows"].searchsorted(points.rows)]


def _level(nodes: list[Node], labels: Ints) -> dict[str, Any]:
    named = sorted(nodes, key=lambda node: -node.size)[:MOST_NAMED_GROUPS]
    names = text.labels([node.tag for node in named], 18)
    return {
        "labels": _packed(labels, "<i2" if len(nodes) < 2**15 else "<i4"),
        "count": len(nodes),
        "groups": [
            {
                "group": node.group,
                "short": short,
                "title": text.label(node.title, 60),
                "colour": node.colour,
            }
            for node, short in zip(named, names, strict=True)
        ],
    }


def _columns(run: Run, points: Points) -> Iterator[dict[str, Any]]:
    """Columns to colour by or plot. Those that the page speaks of get room first."""
    record = run.record
    classes = [column.name for column in record.table.columns if column.role == "known class"]
    profiled = {*classes, *(profile.column for profile in record.profiles)}
    offered = []
    for column in other_columns(run.arrays):
        section = "Known class" if column.name in classes else "Other columns"
        offered.append((section, replace(column, values=column.values[points.rows])))
    first = [(section, column) for section, column in offered if column.name in profiled]
    last = [(section, column) for section, column in offered if column.name not in profiled]
    if "drawn.rows" in run.arrays and not is_told_in_words(record):
        names, values = run.arrays["drawn.features"], _of_drawn(run, "drawn.values", points)
        first += [("Features", feature) for feature in map(OtherColumn, names, values)]
    groups = [*members(points.labels[record.level] - NOISE).values()][:300]
    for section, column in first + last:
        heading = {"section": section, "name": text.label(column.name, 60)}
        if column.categories is not None:
            yield heading | _categories(column.categories, column.values)
        elif np.isfinite(column.values).any():
            yield heading | _numbers(record, column, groups)


def _categories(categories: Sequence[str], codes: Array) -> dict[str, Any]:
    words = text.labels(categories[:_CODES], 40)
    if len(categories) > _CODES:
        words[-1] = "(other)"
    codes = codes.astype(np.int64)  # they are stored in a type too narrow for _CODES
    codes = np.where(codes < 0, _CODES, codes.clip(max=_CODES - 1))
    return {"codes": _packed(codes, "u1"), "words": words}


def _numbers(record: Record, column: OtherColumn, groups: list[Ints]) -> dict[str, Any]:
    """Places on an axis. A skewed column gets asinh(x / cofactor), and stray values the ends."""
    values, cofactor = column.values.astype(np.float64), None
    for each in record.treatments:
        if each.column == column.name and each.kind in ("log", "arcsinh"):
            cofactor = each.value or float(values[values > 0].min(initial=np.finfo(float).max))
    if cofactor:
        values = np.arcsinh(values / cofactor)
    known = np.isfinite(values)
    # A small group may lie wholly in a tail.
    medians = [
        np.sort(values[own])[len(own) // 2] for rows in groups if len(own := rows[known[rows]])
    ]
    ends = np.r_[np.quantile(values[known], [0.01, 0.99]), medians]
    reach = np.ptp(ends) / 4 or np.inf
    low = float(max(ends.min() - reach, values[known].min()))
    high = float(min(ends.max() + reach, values[known].max()))
    return {
        "places": _places(values, low, high),
        "ends": [low, high],
        "strays": [bool((values < low).any()), bool((values > high).any())],
        "cofactor": cofactor,
    }


def _places(values: Floats, low: float, high: float) -> str:
    shares = (values - low) / (high - low) if high > low else 0 * values + 0.5
    return _packed(np.nan_to_num(np.rint(shares.clip(0, 1) * _GRID), nan=_GRID + 1), "<u2")


def _packed(values: Array, dtype: str) -> str:
    return b64encode(values.astype(dtype).tobytes()).decode()


def _encoded(data: object) -> bytes:
    """With no "<", nothing in it can end the script element that holds it."""
    return msgspec.json.encode(data).replace(b"<", b"\\u003c")
