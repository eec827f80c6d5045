"""A run's groups at every level, with the name and colour that each keeps wherever it is shown."""

from dataclasses import dataclass
from itertools import count

from starfold.record.schema import Record
from starfold.report import colours


@dataclass(frozen=True)
class Node:
    level: int
    group: int
    parent: int | None
    size: int
    status: str | None  # None in a record that was made before borders were tested
    name: str  # the user's own, or else its number
    colour: str

    @property
    def anchor(self) -> str:
        return f"group-{self.level}-{self.group}"

    @property
    def title(self) -> str:
        """For a sentence, where a bare number would not read as a name."""
        return f"group {self.name}" if self.name.lstrip("-").isdigit() else self.name


def levels_of(record: Record) -> list[list[Node]]:
    """Coarse to fine, each level's groups by number. A record without a tree has one level."""
    rows = [(0, group.label, None, group.size, None, None) for group in record.groups]
    tree = getattr(record, "tree", [])
    if tree:
        rows = [(b.level, b.group, b.parent, b.size, b.status, b.name) for b in tree]
    colour = _colours(record)
    levels: list[list[Node]] = [[] for _ in range(max((row[0] for row in rows), default=0) + 1)]
    for level, group, parent, size, status, name in sorted(rows, key=lambda row: row[:2]):
        shown = str(group) if name is None else name
        levels[level].append(Node(level, group, parent, size, status, shown, colour[level, group]))
    return levels


def default_level(record: Record) -> int:
    return int(getattr(record, "level", 0))


def _colours(record: Record) -> dict[tuple[int, int], str]:
    """A group shares its colour with its largest part, so a change of level moves few colours."""
    level = default_level(record)
    colour = {(level, group.label): colours.nth(group.label) for group in record.groups}
    unused = map(colours.nth, count(len(record.groups)))
    tree = getattr(record, "tree", [])
    for branch in sorted(tree, key=lambda each: (-each.level, -each.size)):
        if branch.level <= level:
            own = colour.get((branch.level, branch.group)) or next(unused)
            colour[branch.level, branch.group] = own
            if branch.parent is not None:
                colour.setdefault((branch.level - 1, branch.parent), own)
    passed_on = set()
    for branch in sorted(tree, key=lambda each: (each.level, -each.size)):
        if branch.level > level:
            parent = branch.level - 1, branch.parent
            inherited = None if parent in passed_on else colour.get(parent)
            colour[branch.level, branch.group] = inherited or next(unused)
            passed_on.add(parent)
    return colour
