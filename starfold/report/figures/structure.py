"""Figures of the groups: how they nest, what lies between them, and what sets them apart."""

from collections import defaultdict
from itertools import zip_longest

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba

from starfold.base.errors import InputError
from starfold.record.schema import Record, Run
from starfold.report import text
from starfold.report.colours import BLUE, GREY, RED, STATUS
from starfold.report.drawing import PLAIN, Style, key, name_ticks
from starfold.report.figures.evidence import colour_bar
from starfold.report.levels import SIGNS, Node, borders_of, level_or_default, levels_of, most_listed

MOST_BORDERS = 20
MOST_GROUPS = 20
MOST_COLUMNS = 12
MOST_GENES = 30
MOST_LINKS = 1_200
_LINE_POINTS = 10
_SIGNED = LinearSegmentedColormap.from_list(
    "starfold_signed",
    [(0, to_rgba(BLUE, 0.8)), (0.5, to_rgba(BLUE, 0)), (0.5, to_rgba(RED, 0)), (1, (RED, 0.8))],
)


def tree(run: Run, ax: Axes, on_page: bool = False) -> None:
    """On a page, each box links to its group's row."""
    levels = levels_of(run.record)
    spans = _spans(levels)
    nodes = sorted(spans, key=lambda node: -node.size)[: MOST_LINKS if on_page else None]
    nodes.sort(key=lambda node: (node.level, spans[node]))
    width, height = np.array(ax.bbox.size) * 72 / ax.figure.dpi
    gap, strip = 0.75 / height, 4 * len(levels) / width

    def boxes(across: float, alpha: float) -> PolyCollection:
        corners = []
        for node in nodes:
            (top, bottom), left = spans[node], node.level
            inset = min(gap, (bottom - top) / 6)
            top, bottom, right = top + inset, bottom - inset, left + across
            corners.append([(left, top), (right, top), (right, bottom), (left, bottom)])
        colours = [to_rgba(node.colour, alpha) for node in nodes]
        return PolyCollection(corners, facecolors=colours, linewidths=0)

    bodies = boxes(0.97, 0.25)
    if on_page:
        listed = (node.group < most_listed(run.record, node.level) for node in nodes)
        bodies.set_urls(
            [f"#{n.anchor}" if has else None for n, has in zip(nodes, listed, strict=True)]
        )
    ax.add_collection(boxes(strip, 1), autolim=False)
    ax.add_collection(bodies, autolim=False)
    room = int(width / len(levels) / 5) - 4  # in letters
    for level in levels:
        names = text.labels([node.tag for node in level], max(room, 6))
        for node, name in zip(level, names, strict=True):
            top, bottom = spans[node]
            if (bottom - top) * height >= _LINE_POINTS:
                counted = f"{name} ({node.size:,})"
                words = counted if text.columns(counted) <= room else name
                words = f"{SIGNS.get(node.status, '')} {words}".strip()
                place = node.level + 1.8 * strip, (top + bottom) / 2
                ax.text(*place, words, va="center", size=8, in_layout=False, **PLAIN)
    heading: Style = {"transform": ax.get_xaxis_transform(), "va": "bottom"}
    for level_number in range(len(levels)):
        weight = "bold" if level_number == run.record.level else "normal"
        ax.text(level_number, 1 + 4 * gap, f"Level {level_number}", weight=weight, **heading)
    ax.set(xlim=(0, len(levels)), ylim=(1, 0), xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    if not on_page:
        signs = "   ".join(f"{SIGNS[name]} {name}" for name in ("distinct", "slice", "undecided"))
        ax.set_xlabel(f"{signs}   (rows)", size="small")
        ax.set_title("How the groups nest, coarse to fine", pad=20)


def _spans(levels: list[list[Node]]) -> dict[Node, tuple[float, float]]:
    """Each box's top and bottom, from 0 to 1. Half of the room follows size, and half is even."""
    children: dict[tuple[int, int | None], list[Node]] = defaultdict(list)
    nodes = [node for level in levels for node in level]
    for node in nodes:
        children[node.level - 1, node.parent].append(node)
    leaves = [node for node in nodes if (node.level, node.group) not in children]
    rows = sum(leaf.size for leaf in leaves)
    spans: dict[Node, tuple[float, float]] = {}

    def place(node: Node, top: float) -> float:
        bottom = top
        for child in children.get((node.level, node.group), []):
            bottom = place(child, bottom)
        if bottom == top:
            bottom += (1 / len(leaves) + node.size / rows) / 2
        spans[node] = top, bottom
        return bottom

    reached = 0.0
    for node in nodes:
        if node not in spans:
            reached = place(node, reached)
    return spans


def bordered_level(record: Record) -> int:
    """The reported level, unless that is one group: its borders are then those inside it."""
    return record.level if borders_of(record, record.level) else record.borders[0].level


def borders(run: Run, ax: Axes, level: int | None = None) -> None:
    level = bordered_level(run.record) if level is None else level_or_default(run.record, level)
    nodes, every = levels_of(run.record)[level], borders_of(run.record, level)
    if not every:
        raise InputError(f"level {level} has no borders, since it has fewer than two groups")
    shown = every[:MOST_BORDERS]
    names = text.labels([node.tag for node in nodes], 20)
    outlines, colours = [], []
    beside: Style = {"transform": ax.get_yaxis_transform(), "va": "center", "size": "small"}
    for row, border in enumerate(shown):
        if border.valley and max(border.valley):
            heights = np.repeat(border.valley, 2) / max(border.valley)
            steps = np.repeat(np.linspace(0, 1, len(border.valley) + 1), 2)
            outlines.append(np.column_stack([steps, row + 0.42 - 0.84 * np.pad(heights, 1)]))
            colours.append(STATUS[border.status])
        numbers = f"separation {text.spreads(border.separation)}, p = {text.p_value(border.p)}"
        ax.text(1.03, row, f"{SIGNS[border.status]} {border.status}: {numbers}", **beside)
    ax.add_collection(PolyCollection(outlines, facecolors=colours, linewidths=0), autolim=False)
    ax.set_yticks(range(len(shown)), [f"{names[b.a]} | {names[b.b]}" for b in shown], **PLAIN)
    ax.set(xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5), xticks=[], ylabel="Groups")
    ax.set_xlabel("Rows, from the first group to the second")
    ax.tick_params(length=0)
    ax.spines["left"].set_visible(False)
    some = f": the weakest {len(shown)} of {len(every)}" if shown != every else ""
    ax.set_title(f"Borders of level {level}{some}")


def telling_columns(record: Record) -> list[str]:
    """Each group's most telling column, then each one's second, and so on."""
    ranked = [[p.column for p in g.properties if p.effect is not None] for g in record.groups]
    in_turn = (name for names in zip_longest(*ranked[:MOST_GROUPS]) for name in names)
    return [name for name in dict.fromkeys(in_turn) if name is not None][:MOST_COLUMNS]


def profiles(run: Run, ax: Axes) -> None:
    groups, columns = run.record.groups[:MOST_GROUPS], telling_columns(run.record)
    effects, medians = np.full((2, len(columns), len(groups)), np.nan)
    spans = np.zeros(len(columns))
    for place, group in enumerate(groups):
        for each in group.properties:
            if each.column in columns and each.others_median is not None:
                row = columns.index(each.column)
                effects[row, place], medians[row, place] = each.effect, each.median
                spans[row] = max(spans[row], abs(each.median - each.others_median))
    unknown = np.isnan(effects)
    spans[(np.nan_to_num(medians) % 1 == 0).all(axis=1)] = 100  # whole numbers get no decimals
    numbers = {
        (row, place): text.to_scale(medians[row, place], spans[row])
        for row, place in np.argwhere(~unknown).tolist()
    }
    room = 72 * ax.bbox.width / ax.figure.dpi / len(groups) / 5.2  # in digits
    numbers = numbers if max(map(len, numbers.values())) < room else {}
    for (row, place), median in numbers.items():
        ax.text(place, row, median, ha="center", va="center", size=8, in_layout=False)
    image = ax.imshow(
        np.nan_to_num(effects), _SIGNED, vmin=-1, vmax=1, aspect="auto", interpolation="none"
    )
    if unknown.any():
        ax.plot(*np.nonzero(unknown.T), ".", color=GREY, ms=2, label="not among its most telling")
    count = len(run.record.groups)
    some = f" (the first {len(groups)} of {count:,})" * (count > len(groups))
    some += ", with its medians" * bool(numbers)
    ax.set(title="What sets each group apart", xlabel=f"Group{some}")
    nodes = levels_of(run.record)[run.record.level]
    name_ticks(ax, "x", [node.name for node in nodes[:MOST_GROUPS]])
    name_ticks(ax, "y", columns)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    colour_bar(ax, image, "Cliff's delta", {-1: "below the rest", 1: "above the rest"})
    key(ax)


def marker_rows(record: Record) -> list[tuple[int, str, float, float]]:
    """A few genes of each group: the group, the gene, and its shares inside and outside."""
    lists = [each for each in record.markers if each.versus is None and each.genes][:MOST_GENES]
    most = min(MOST_GENES // max(len(lists), 1), 5)
    return [
        (each.group, gene.name, gene.share, gene.others_share)
        for each in lists
        for gene in sorted(each.genes, key=lambda gene: gene.others_share - gene.share)[:most]
    ]


def genes(run: Run, ax: Axes) -> None:
    nodes = levels_of(run.record)[run.record.level]
    groups, names, own, others = zip(*marker_rows(run.record), strict=True)
    rows, colours = np.arange(len(groups)), [nodes[group].colour for group in groups]
    inside, outside = 100 * np.array(own), 100 * np.array(others)
    ax.hlines(rows, outside, inside, colours, linewidth=1)
    ax.plot(outside, rows, "|", color=GREY, ms=7, mew=1.5, label="other cells")
    ax.scatter(inside, rows, 22, colours, label="the group's cells", zorder=3, clip_on=False)
    titles = text.labels([node.title for node in nodes], 20)
    beside: Style = {"transform": ax.get_yaxis_transform(), "va": "center", "size": "small"}
    for group in dict.fromkeys(groups):
        ax.text(1.04, groups.index(group), titles[group], **beside, **PLAIN)
    name_ticks(ax, "y", names, width=14)
    ax.tick_params("y", length=0, labelsize="small")
    ax.set(title="Genes that are higher in each group", xlabel="% of cells with the gene")
    ax.set(xlim=(-2, 102), xticks=(0, 50, 100), ylim=(len(rows) - 0.4, -0.6))
    key(ax)
