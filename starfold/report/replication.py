"""A replication as a summary, a page and two tables. The sentences are in `replication/`."""

from collections.abc import Mapping
from dataclasses import replace
from html import unescape
from itertools import islice
from typing import Any

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array
from starfold.record.labels import text_cell
from starfold.record.replication import ReplicationRecord
from starfold.record.schema import Record
from starfold.report import colours
from starfold.report.descriptions import Phrase, describe
from starfold.report.environment import render
from starfold.report.levels import Node, levels_of
from starfold.report.points import name_places
from starfold.report.terminal import as_columns, wrapped
from starfold.report.text import label, labels, p_value, percent

SHIFT_COLUMNS = ("group", "column", "before", "after", "effect", "p")
_MOST_LINES = 20  # of groups, in the terminal
_MOST_DOTS = 4000  # of each sample
_MOST_NAMED = 30  # on a map
_MAP_SIZE = 1000, 750
_FONT_SIZE = 32  # in the same units, as in the style sheet


def new_descriptions(run: Record, found: ReplicationRecord) -> list[list[Phrase]]:
    groups = found.new_groups
    as_run = replace(
        run, groups=groups, markers=found.markers, profiles=found.profiles, cross_table=None
    )
    return [describe(as_run, group) for group in groups]


def said(phrases: list[Phrase]) -> str:
    return "; ".join(phrase.words for phrase in phrases)


def _context(run: Record, found: ReplicationRecord) -> dict[str, Any]:
    """The new groups are numbered on from the run's. Groups with news come first."""
    nodes = levels_of(run)[run.level] if run.groups else []
    new = [
        Node(0, at, None, g.size, None, f"new {g.label}", colours.nth(at))
        for at, g in enumerate(found.new_groups, len(nodes))
    ]
    described = [*(describe(run, group) for group in run.groups), *new_descriptions(run, found)]
    shown = [shift for shift in found.shifts if shift.p <= found.alpha]
    is_blind = found.comparison.least_p > found.alpha
    if not shown and found.comparison.unit:  # too few units can still show where to look
        shown = [shift for shift in found.shifts if abs(shift.effect) >= 0.5]
    return {
        "run": run,
        "found": found,
        "sides": labels(found.comparison.sides, 30),
        "nodes": nodes + new,
        "new_nodes": new,
        "described": [said(phrases) for phrases in described],
        "phrases": described,
        "groups": sorted(
            found.groups,
            key=lambda g: (
                g.status != "not_replicated",
                g.p_share > found.alpha,
                g.status != "replicated",
            ),
        ),
        "shifts": sorted(shown, key=lambda shift: (shift.p if is_blind else 0, -abs(shift.effect))),
        "is_blind": is_blind,
    }


def summary(run: Record, found: ReplicationRecord) -> str:
    context = _context(run, found)
    lines = unescape(render("replication/summary.html", **context)).splitlines()
    groups, nodes = context["groups"][:_MOST_LINES], context["nodes"]
    table = {
        "Group": labels([nodes[g.group].tag for g in groups], 20),
        "Status": [g.status for g in groups],
        "p": [p_value(g.p) for g in groups],
        "Share before": [percent(g.share_before) for g in groups],
        "Share": [percent(g.share) for g in groups],
        "p of share": [p_value(g.p_share) for g in groups],
    }
    rows = as_columns(table, (*table,)[2:])
    rows += [f"  and {len(found.groups) - len(groups):,} more"] * (len(found.groups) > len(groups))
    blocks = [wrapped(label(line, 2000)) for line in lines if line.strip()]
    return "\n\n".join([*blocks, "\n".join(rows)]).rstrip()


def render_page(run: Record, found: ReplicationRecord, arrays: Mapping[str, Array]) -> str:
    context, layout = _context(run, found), arrays["map"]
    places = (layout - layout.min(axis=0)) / np.ptp(layout, axis=0).clip(1e-9) * _MAP_SIZE
    halves = np.split(places.round().astype(int), [len(arrays["map.old"])])
    maps = [
        _dots(half[:_MOST_DOTS], arrays[f"map.{name}"][:_MOST_DOTS], context["nodes"])
        for half, name in zip(halves, ("old", "new"), strict=True)
    ]
    return render("replication/page.html", maps=maps, **context)


def _dots(places: Array, groups: Array, nodes: list[Node]) -> dict[str, Any]:
    """An SVG path for each group, and where the names go that do not cover one another."""
    paths = [
        (
            colours.GREY if group == NOISE else nodes[group].colour,
            "".join(f"M{x} {y}h0" for x, y in places[groups == group].tolist()),
        )
        for group in np.unique(groups).tolist()
    ]
    new_first = sorted(nodes, key=lambda node: not node.name.startswith("new "))
    names = {node.group: label(node.name, 10) for node in new_first}
    named = islice(name_places(places.T, groups, names, _FONT_SIZE), _MOST_NAMED)
    return {"paths": paths, "names": [(names[group], x, y) for group, x, y in named]}


def _names(run: Record) -> list[str]:
    return [text_cell(str(g.label) if g.name is None else g.name) for g in run.groups]


def labels_csv(run: Record, arrays: Mapping[str, Array]) -> str:
    names = np.array([*_names(run), "", str(NOISE)], object)[arrays["labels"]]
    new = np.where(arrays["labels"] == ABSENT, "", arrays["new_labels"].astype(str))
    rows = zip(map(text_cell, arrays["ids"].tolist()), names.tolist(), new.tolist(), strict=True)
    return "\n".join(["id,group,new_group", *map(",".join, rows), ""])


def shifts_csv(run: Record, arrays: Mapping[str, Array]) -> str:
    names, columns = _names(run), (arrays[f"shifts.{name}"].tolist() for name in SHIFT_COLUMNS)
    rows = (
        f"{names[group]},{text_cell(column)},{before:.10g},{after:.10g},{effect:.4g},{p:g}"
        for group, column, before, after, effect, p in zip(*columns, strict=True)
    )
    return "\n".join([",".join(SHIFT_COLUMNS), *rows, ""])
