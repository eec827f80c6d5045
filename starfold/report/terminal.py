"""The summary that a run prints."""

import textwrap

from starfold.catalogue.calibration import FAMILIES
from starfold.catalogue.flags import FLAGS
from starfold.catalogue.metrics import lookup
from starfold.record.schema import Group, Record
from starfold.report import verdict
from starfold.report.text import counted, label, measured, metric_value, number

WIDTH = 80
MOST_GROUPS = 12


def summary(record: Record) -> str:
    """Plain text that leads with the verdict."""
    lead = f"{verdict.headline(record)} ({label(record.table.name, 200)}: {record.verdict})."
    blocks = [
        [lead, *map(_wrapped, verdict.account(record))],
        _other_tests(record),
        _numbers(record),
        _groups(record.groups),
        _flags(record),
        [_wrapped(label(note, 400)) for note in verdict.disclosures(record)],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _wrapped(paragraph: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        paragraph, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
    )


def _other_tests(record: Record) -> list[str]:
    return [
        _wrapped(
            f"Apart from the verdict: {FAMILIES[test.family].question} {verdict.outcome(test)}"
        )
        for test in record.calibration[1:]
        if test.p is not None
    ]


def _numbers(record: Record) -> list[str]:
    lines = []
    for key in (*verdict.KEY_METRICS, "covariates.strongest"):
        if (value := record.metrics.get(key)) is not None:
            metric = lookup(key)
            band = metric.band(value, record.metrics) or ""
            lines.append(f"  {metric.title:<21}{metric_value(value, metric):>7}  {band}".rstrip())
    return lines


def _groups(groups: list[Group]) -> list[str]:
    if not groups:
        return []
    lines = [f"  {'Group':<5}{'Rows':>10}  {'Recurrence':<21}Set apart by (median; other rows)"]
    for group in groups[:MOST_GROUPS]:
        band = lookup("refits.recurrence_mean").band(group.recurrence) or ""
        recurrence = f"{number(group.recurrence)} {band}"
        lines.append(
            f"  {group.label:<5}{group.size:>10,}  {recurrence:<21}{_apart(group)}".rstrip()
        )
    if len(groups) > MOST_GROUPS:
        lines.append(f"  and {counted(len(groups) - MOST_GROUPS, 'smaller group')}")
    return lines


def _apart(group: Group) -> str:
    if not group.properties or (first := group.properties[0]).others_median is None:
        return ""
    own, others = first.median, first.others_median
    return f"{label(first.column, 20)} ({measured(own, others)}; {measured(others, own)})"


def _flags(record: Record) -> list[str]:
    flags = [FLAGS[name] for name in record.flags if name in FLAGS]
    lines = [
        _wrapped(f"{flag.name}: {flag.meaning} {flag.advice}", "! ", "  ")
        for flag in flags
        if flag.level == "warning"
    ]
    notes = ", ".join(flag.name for flag in flags if flag.level == "note")
    return [*lines, _wrapped(f"Notes: {notes}")] if notes else lines
