"""A run's groups at every level, with the name and colour that each keeps wherever it is shown."""

from dataclasses import dataclass

from starfold.base.errors import InputError
from starfold.record.levels import Border, Branch
from starfold.record.profiles import Word
from starfold.record.schema import Record
from starfold.report import colours, text

# A status is told by its shape too, as in the page's style sheet.
SIGNS: dict[str | None, str] = {
    **dict.fromkeys(("distinct", "separated"), "●"),
    **dict.fromkeys(("slice", "continuous"), "◐"),
    "undecided": "○",
}
_WEAKEST_FIRST = ("continuous", "undecided", "separated")


@dataclass(frozen=True)
class Node:
    level: int
    group: int
    parent: int | None
    size: int
    status: str | None  # None in a record that was made before borders were tested
    name: str  # the user's own, or else its number
    colour: str
    word: str = ""  # a telling one, if it has only a number

    @property
    def tag(self) -> str:
        """For where a group stands without its description."""
        return f"{self.name} {self.word}" if self.word else self.name

    @property
    def anchor(self) -> str:
        return f"group-{self.level}-{self.group}"

    @property
    def title(self) -> str:
        """For a sentence, where a bare number would not read as a name."""
        return f"group {self.name}" if self.name.lstrip("-").isdigit() else self.name


def levels_of(record: Record) -> list[list[Node]]:
    """Coarse to fine, each level's groups by number. A record without a tree has one level."""
    tree = record.tree or [Branch(0, g.label, None, g.size, g.status, None) for g in record.groups]
    colour = _colours(tree, record.level)
    levels: list[list[Node]] = [[] for _ in range(1 + max((b.level for b in tree), default=0))]
    words = {(record.level, g.label): _rarest(g.words[:3]) for g in record.groups if g.words}
    for b in sorted(tree, key=lambda each: each.group):
        name = str(b.group) if b.name is None else b.name
        key, status = (b.level, b.group), b.status if record.tree else None
        word = words.get(key, "") if name.isdigit() else ""
        levels[b.level].append(Node(*key, b.parent, b.size, status, name, colour[key], word))
    return levels


def titles(record: Record, width: int = 30) -> list[str]:
    """Of the reported groups, cut for a sentence so that no two read the same."""
    return text.labels([node.title for node in levels_of(record)[record.level]], width)


def _rarest(words: list[Word]) -> str:
    """The one that is most the group's own, and so seldom "for" or "get"."""
    return max(words, key=lambda each: each.share**2 / (each.others_share + 0.01)).word


def most_listed(record: Record, level: int) -> int:
    """How many of a level's groups, and of its borders, get a line on a page."""
    return 300 if level == record.level else 100


def borders_of(record: Record, level: int) -> list[Border]:
    """Weakest first."""
    found = [border for border in record.borders if border.level == level]
    return sorted(found, key=lambda b: (_WEAKEST_FIRST.index(b.status), -b.p, b.separation))


def level_or_default(record: Record, level: int | None) -> int:
    """As an index of `result.levels`, so -1 is the finest."""
    levels = len(levels_of(record))
    if level is not None and level not in range(-levels, levels):
        raise InputError(f"there is no level {level!r}; this run has levels 0 to {levels - 1}")
    return record.level if level is None else int(level) % levels


def _colours(tree: list[Branch], level: int) -> dict[tuple[int, int], str]:
    """A group shares its colour with its largest part, so a change of level moves few colours."""
    lineages: dict[tuple[int, int], tuple[int, int]] = {}  # each is named by its coarsest group
    unclaimed: dict[tuple[int, int | None], tuple[int, int]] = {}
    for branch in sorted(tree, key=lambda each: (each.level, -each.size)):
        key = branch.level, branch.group
        lineages[key] = unclaimed[key] = unclaimed.pop((branch.level - 1, branch.parent), key)
    reported = [lineages[key] for key in sorted(lineages) if key[0] == level]
    in_turn = dict.fromkeys([*reported, *lineages.values()])
    colour = {lineage: colours.nth(index) for index, lineage in enumerate(in_turn)}
    return {key: colour[lineage] for key, lineage in lineages.items()}
