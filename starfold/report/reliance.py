"""The one list of groups to rely on, which the verdict, the advice and the tables all show."""

import re

from starfold.catalogue.metrics import lookup
from starfold.record.profiles import OTHER
from starfold.record.schema import Group, Record
from starfold.report.levels import Node, levels_of, titles
from starfold.report.text import label, listed, whole_percent

MARK = "*"
MOST_UNFOLDED = 12
_MOST_NAMED = 4
_BATCH = re.compile(r"(?i)(batch|plate|lane|donor|patient|sample)([\W_]?(id|no|name))?")
_NEARLY_ALL = 0.9
_LEAST_EXPECTED = 10  # rows of other batches, if the group were mixed like the other rows


def is_supported(record: Record) -> bool:
    return record.verdict == "groups_supported" and bool(record.groups)


def distinct(record: Record) -> list[Group]:
    return [group for group in record.groups if group.status == "distinct" and is_supported(record)]


def reliable(record: Record) -> list[Group]:
    """The groups that are distinct, come back well if refitted, and are not all one batch."""
    batched = batches(record)
    return [group for group in distinct(record) if comes_back(group) and group.label not in batched]


def marked(record: Record) -> set[int]:
    """The reliable groups, unless all are."""
    found = {group.label for group in reliable(record)}
    return found if len(found) < len(record.groups) else set()


def marked_first(record: Record) -> list[Node]:
    """The reported groups. Of a list that will be cut or folded, the marked ones come first."""
    nodes, first = levels_of(record)[record.level], marked(record)
    return sorted(nodes, key=lambda node: len(nodes) > MOST_UNFOLDED and node.group not in first)


def named(record: Record, groups: list[Group]) -> str:
    """The reliable groups, for a sentence."""
    if len(groups) > _MOST_NAMED:
        return f"the {len(groups):,} groups marked {MARK}"
    names = titles(record)
    return listed([names[group.label] for group in groups], _MOST_NAMED)


def comes_back(group: Group) -> bool:
    band = lookup("refits.recurrence_mean").band(group.recurrence)
    return band is None or band.level == "strong"


def batches(record: Record) -> dict[int, str]:
    """By group, the batch that nearly all its rows are of, though the other rows are not.

    A batch is a category of an `--against` column, or of one that is named like a batch.
    """
    found: dict[int, str] = {}
    for profile in record.profiles:
        if not profile.categories or not (profile.against or _BATCH.fullmatch(profile.column)):
            continue
        totals = [*map(sum, zip(*profile.counts, strict=True))]
        rows = sum(totals)
        for group, counts in zip(record.groups, profile.counts, strict=False):
            own = max(counts)
            place, outside = counts.index(own), rows - sum(counts)
            if own < _NEARLY_ALL * group.size or not outside or profile.categories[place] == OTHER:
                continue
            expected = group.size * (1 - (totals[place] - own) / outside)
            if expected >= max(_LEAST_EXPECTED, 5 * (group.size - own)):
                batch = f"{label(profile.column, 24)} = {label(profile.categories[place], 24)}"
                found.setdefault(group.label, f"{whole_percent(own / group.size)} {batch}")
    return found
