"""The rows that the explorer draws, packed as compact data for `explorer.js`."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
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
_CODES = 255  # a cell takes one byte, and the last code is a blank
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
    for kind, packed in _offers(run, points):
        spent += len(_encoded(packed)) + 1
        if spent > budget:
            break
        data[kind].append(packed)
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
        "axes": [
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


def _offers(run: Run, points: Points) -> Iterator[tuple[str, dict[str, Any]]]:
    """Columns to colour by, and axes. Those that the page speaks of get room first."""
    record = run.record
    classes = [column.name for column in record.table.columns if column.role == "known class"]
    telling = {*classes, *(profile.column for profile in record.profiles)}
    others = [replace(each, values=each.values[points.rows]) for each in other_columns(run.arrays)]
    features, groups = [], [*members(points.labels[record.level] - NOISE).values()][:300]
    if "drawn.rows" in run.arrays and not is_told_in_words(record):
        values = _of_drawn(run, "drawn.values", points)
        features = [*map(OtherColumn, run.arrays["drawn.features"], values)]
    for first, some in ((True, features), (False, others)):
        for column in others:
            if (column.name in telling) == first:
                section = "Known class" if column.name in classes else "Other columns"
                yield "columns", {"section": section, **_column(column)}
        for column in some:
            if first:
                yield "columns", {"section": "Features", **_column(column)}
            if column.categories is None and np.isfinite(column.values).any():
                yield "axes", _axis(record, column, groups)


def _axis(record: Record, column: OtherColumn, groups: list[Ints]) -> dict[str, Any]:
    """A skewed column is drawn as asinh(x / cofactor), and stray values at the axis's ends."""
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
    name, places = text.label(column.name, 60), _places(values, low, high)
    return {"name": name, "places": places, "ends": [low, high], "cofactor": cofactor}


def _places(values: Floats, low: float, high: float) -> str:
    shares = (values - low) / (high - low) if high > low else 0 * values + 0.5
    return _packed(np.nan_to_num(np.rint(shares.clip(0, 1) * _GRID), nan=_GRID + 1), "<u2")


def _column(column: OtherColumn) -> dict[str, Any]:
    """Each row gets a code, and each code its words and, for numbers, its place on the ramp."""
    values, name = column.values, text.label(column.name, 60)
    if column.categories is not None:
        names = text.labels(column.categories[:_CODES], 40)
        if len(column.categories) > _CODES:
            names[-1] = "(other)"
        places = values.astype(np.int64)  # they are stored in a type too narrow for _CODES
        codes = np.where(places < 0, _CODES, places.clip(max=_CODES - 1))
        return {"name": name, "codes": _packed(codes, "u1"), "words": names}
    known = np.isfinite(values)
    ordered = np.sort(values[known]).astype(np.float64)
    if not len(ordered):
        return {"name": name, "codes": _packed(np.full(len(values), _CODES), "u1"), "words": []}
    lows = np.unique(ordered)
    if len(lows) > _CODES:  # a code then stands for a range, and the ranges hold equal shares
        lows = np.unique(ordered[np.arange(_CODES) * len(ordered) // _CODES])
    highs = ordered[np.append(ordered.searchsorted(lows[1:]), len(ordered)) - 1]
    low, high = ordered[[len(ordered) // 50, -1 - len(ordered) // 50]].tolist()
    if low == high:
        low, high = ordered[[0, -1]].tolist()
    with np.errstate(over="ignore", invalid="ignore"):
        shades = np.nan_to_num(100 * ((lows / 2 + highs / 2 - low) / (high - low))).clip(0, 100)
    return {
        "name": name,
        "codes": _packed(np.where(known, lows.searchsorted(values, "right") - 1, _CODES), "u1"),
        "words": [
            f"{a:z.6g}" if a == b else f"{text.measured(a, b)} to {text.measured(b, a)}"
            for a, b in zip(lows.tolist(), highs.tolist(), strict=True)
        ],
        "shades": np.rint(shades).astype(int).tolist(),
        "ends": [
            "≤ " * bool(low > ordered[0]) + text.measured(low, high),
            "≥ " * bool(high < ordered[-1]) + text.measured(high, low),
        ],
    }


def _packed(values: Array, dtype: str) -> str:
    return b64encode(values.astype(dtype).tobytes()).decode()


def _encoded(data: object) -> bytes:
    """With no "<", nothing in it can end the script element that holds it."""
    return msgspec.json.encode(data).replace(b"<", b"\\u003c")
