"""The summary that a run prints."""

import textwrap
from pathlib import Path

from starfold.catalogue.metrics import lookup
from starfold.record.schema import Record
from starfold.report import advice, reliance, verdict
from starfold.report.descriptions import describe
from starfold.report.levels import borders_of, levels_of
from starfold.report.text import (
    columns,
    counted,
    grid,
    label,
    labels,
    listed,
    metric_value,
    p_value,
    spreads,
)

WIDTH = 80
MOST_BORDERS = 5


def summary(record: Record, folder: Path | None = None) -> str:
    """Plain text that leads with the verdict, and ends with what to do next."""
    lead = f"{verdict.headline(record)} ({label(record.table.name, 200)}: {record.verdict})."
    steps = [
        wrapped(f"{step.action} {step.detail}", "- ", "  ")
        + f"\n  {step.command}" * bool(step.command)
        for step in advice.next_steps(record, folder)
    ]
    blocks = [
        [lead, wrapped(" ".join(verdict.account(record)))],
        _groups(record),
        _borders(record),
        _levels(record),
        _numbers(record),
        [wrapped(label(note, 400)) for note in verdict.disclosures(record)],
        _flags(record),
        ["Next:", *steps],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def wrapped(paragraph: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        paragraph, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def as_columns(table: dict[str, list[str]], right: tuple[str, ...]) -> list[str]:
    """Columns by their headings. An empty one is left out."""
    filled = ([heading, *cells] for heading, cells in table.items() if any(cells))
    return grid(zip(*filled, strict=True), right)


def _groups(record: Record) -> list[str]:
    if not record.groups:
        return []
    nodes = reliance.marked_first(record)[: reliance.MOST_UNFOLDED]
    groups = [record.groups[node.group] for node in nodes]
    marked = reliance.marked(record)
    table = {
        "Group": labels([node.name for node in nodes], 20),
        "Rows": [f"{group.size:,}" for group in groups],
        "Status": [(node.status or "") + reliance.MARK * (node.group in marked) for node in nodes],
        "Recurrence": ["" if g.recurrence is None else f"{g.recurrence:.2f}" for g in groups],
    }
    right = "Rows", "Recurrence"
    room = WIDTH - 2 - max(map(columns, as_columns(table, right)))
    table["Set apart by"] = []
    for group in groups:
        words = [phrase.words for phrase in describe(record, group, 24)]
        while len(words) > 1 and columns("; ".join(words)) > room:
            words.pop()
        said = "; ".join(words)
        while ", " in said and columns(said) > room:  # a list loses whole words
            said = said.rpartition(", ")[0]
        table["Set apart by"].append(label(said, room))
    more = len(record.groups) - len(groups)
    head, *rows = as_columns(table, right)
    lines, batches = [head], reliance.batches(record)
    for row, group in zip(rows, groups, strict=True):
        lines += [row, *([f"      ! {batches[group.label]}"] if group.label in batches else [])]
        lines += [f'      "{label(each, WIDTH - 8)}"' for each in group.typical_texts[:2]]
    lines += [f"  and {counted(more, 'more group')}"] * (more > 0)
    return lines + [f"  {reliance.MARK} a group to rely on"] * bool(marked)


def _borders(record: Record) -> list[str]:
    every = borders_of(record, record.level)
    if not every:
        return []
    shown = every[:MOST_BORDERS]
    names = labels([node.tag for node in levels_of(record)[record.level]], 20)
    heading = "Border" if shown == every else f"Weakest of {len(every):,} borders"
    table: dict[str, list[str]] = {
        heading: [f"{names[border.a]} | {names[border.b]}" for border in shown],
        "Status": [border.status for border in shown],
        "Separation": [spreads(border.separation) for border in shown],
        "p": [p_value(border.p) for border in shown],
    }
    return as_columns(table, ("Separation", "p"))


def _levels(record: Record) -> list[str]:
    levels = levels_of(record)
    sizes = listed([f"{len(level):,}" for level in levels], 4)
    said = f"From level 0, the levels have {sizes} groups. This is level {record.level}."
    return [wrapped(said)] if len(levels) > 1 else []


def _numbers(record: Record) -> list[str]:
    """A band's name would read as praise, so it is given only to supported groups."""
    lines = []
    for key in (*verdict.KEY_METRICS, "covariates.strongest"):
        if (value := record.metrics.get(key)) is not None:
            metric = lookup(key)
            band = metric.band(value, record.metrics)
            name = band.name if band and advice.tone(record, band) != "plain" else ""
            lines.append(f"  {metric.title:<21}{metric_value(value, metric):>7}  {name}".rstrip())
    return lines


def _flags(record: Record) -> list[str]:
    lines = [
        wrapped(f"{each.name}: {each.meaning} {each.advice}", "! ", "  ")
        for each in advice.cautions(record)
    ]
    notes = ", ".join(each.name for each in advice.notes(record))
    return [*lines, wrapped(f"Notes: {notes}")] if notes else lines
