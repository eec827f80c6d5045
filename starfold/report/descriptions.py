"""What each group is, in the user's own terms: classes, categories, genes and columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from starfold.record.schema import Group, Record
from starfold.report.levels import Node
from starfold.report.text import label, labels, listed, measured, whole_percent

MOST_CLASSES = 30
MOST_CROSSED_GROUPS = 30
_TELLING_EFFECT = 0.3  # Cliff's delta


@dataclass(frozen=True)
class Phrase:
    words: str
    aside: str = ""  # the figures or the source, for where there is room


def describe(record: Record, group: Group, width: int = 60) -> list[Phrase]:
    """What made the group comes first. Genes or words stand in for components."""
    traits, columns = _traits(record, group, width), _columns(group, width)
    if genes := marker_genes(record, group.label):
        return [Phrase(", ".join(labels(genes[:4], width)), "genes"), *traits]
    words = labels([each.word for each in group.words[:4]], width)
    worded = [Phrase(", ".join(words))] if words else []
    if is_told_in_words(record):
        return worded + traits
    if shaping := _categories(record, group, width):
        return shaping + columns + worded + traits
    return traits + columns if _are_components(record) else columns + worded + traits


def is_told_in_words(record: Record) -> bool:
    """Whether words take the place of the features."""
    return _are_components(record) and any(group.words for group in record.groups)


def _are_components(record: Record) -> bool:
    """Whether a single feature means nothing to a reader."""
    return record.config.scaling == "none"


def marker_genes(record: Record, group: int, versus: int | None = None) -> list[str]:
    found = (m.genes for m in record.markers if m.group == group and m.versus == versus)
    return [gene.name for gene in next(found, [])]


def _categories(record: Record, group: Group, width: int) -> list[Phrase]:
    """Of the columns that shaped the groups, those in which this one differs most."""
    shaping = _category_columns(record)
    found = [
        (trait.others_share - trait.share, profile.column, trait)
        for profile in record.profiles
        for trait in profile.traits
        if trait.group == group.label and profile.column in shaping
    ]
    return [
        Phrase(
            f"{label(column, width)} = {label(trait.category, width)}",
            f"{whole_percent(trait.share)} against {whole_percent(trait.others_share)}",
        )
        for _, column, trait in sorted(found, key=lambda each: each[:2])[:3]
    ]


def _category_columns(record: Record) -> set[str]:
    return {column.name for column in record.table.columns if column.role == "category"}


def _traits(record: Record, group: Group, width: int) -> list[Phrase]:
    traits = {}
    if cross := record.cross_table:
        counts = cross.counts[group.label]
        if 2 * max(counts) > group.size:
            names = (column.name for column in record.table.columns if column.role == "known class")
            commonest = cross.classes[counts.index(max(counts))]
            traits[next(names, "class")] = max(counts) / group.size, commonest
    shaping = _category_columns(record)
    for profile in record.profiles:
        for trait in profile.traits:
            if trait.group == group.label and profile.column not in shaping:
                traits.setdefault(profile.column, (trait.share, trait.category))
    phrases = []
    for column, (share, category) in [*traits.items()][:2]:
        name, value = label(column, width), label(category, width)
        # "98% 3" and "98% yes" say nothing without their column.
        if len(value) < 4 or value.lower() in ("true", "false", value.upper()):
            phrases.append(Phrase(f"{whole_percent(share)} {name} = {value}"))
        else:
            phrases.append(Phrase(f"{whole_percent(share)} {value}", name))
    return phrases


def _columns(group: Group, width: int) -> list[Phrase]:
    telling = [p for p in group.properties if abs(p.effect or 0) >= _TELLING_EFFECT][:2]
    phrases = []
    for each, name in zip(telling, labels([p.column for p in telling], width), strict=True):
        own, others = each.median, each.others_median
        assert others is not None and each.effect is not None
        side = "high" if each.effect > 0 else "low"
        medians = f"{measured(own, others)} against {measured(others, own)}"
        phrases.append(Phrase(f"{side} {name}", medians))
    return phrases


def relatives(levels: list[list[Node]], node: Node, reported: int) -> str:
    """The reported groups that a coarser group joins, or the one that holds a finer group."""

    def ancestor(start: Node, level: int) -> Node | None:
        while start.level > level and start.parent is not None:
            start = levels[start.level - 1][start.parent]
        return start if start.level == level else None

    if node.level > reported:
        whole = ancestor(node, reported)
        return (
            f"{label(whole.title)} of level {reported}" if whole else "rows that were in no group"
        )
    parts = [label(each.tag) for each in levels[reported] if ancestor(each, node.level) is node]
    return f"{listed(parts, 12)} of level {reported}" if parts else ""


def crossed(names: list[str], counts: list[list[int]], nodes: list[Node]) -> dict[str, Any]:
    """A table of rows by group (noise last) and category, cut to the first and commonest."""
    cells = np.array(counts)
    shown = cells[[*(node.group for node in nodes), -1][:MOST_CROSSED_GROUPS]]
    leading = np.isin(np.arange(len(names)), shown.argmax(axis=1))
    kept = np.sort(np.lexsort((-shown.sum(axis=0), ~leading))[:MOST_CLASSES])
    if len(names) > MOST_CLASSES:  # each class near its group, or the few filled cells scatter
        kept = kept[np.argsort(shown[:, kept].argmax(axis=0), kind="stable")]
    rows: list[Node | None] = [*nodes[:MOST_CROSSED_GROUPS], *[None] * bool(cells[-1].any())]
    lines = [cells[node.group if node else -1] for node in rows]
    return {
        "headings": labels([names[index] for index in kept], 26),
        "rows": [
            (node, line[kept].tolist(), node.size if node else int(line.sum()))
            for node, line in zip(rows, lines, strict=True)
        ],
        "whole": len(kept) == len(names) and len(nodes) <= MOST_CROSSED_GROUPS,
    }
