"""From tested partitions to the levels, groups and borders of a record."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import NOISE, Ints, largest_first, majority_homes
from starfold.borders.binomial import BorderTest
from starfold.borders.parameters import PARAMETERS
from starfold.points.adjacency import Pair, ordered
from starfold.record.levels import Border, BorderStatus, Branch, GroupStatus


class Level(NamedTuple):
    labels: Ints
    assigned: Ints  # for each row, noise too: the group that it counted with
    components: Ints  # for each row: the same for groups that no separated join holds apart
    tests: dict[Pair, BorderTest]

    def renamed(self, names: Ints) -> "Level":
        """With a new number for each group. Groups of one number become one."""
        names = np.append(names, NOISE)
        tests = {(int(names[a]), int(names[b])): test for (a, b), test in self.tests.items()}
        return Level(names[self.labels], names[self.assigned], self.components, tests)

    def largest_first(self, weights: Ints) -> "Level":
        names = np.zeros(max(self.labels.max(), self.assigned.max()) + 2, np.int32)
        names[self.labels] = largest_first(self.labels, weights)
        return self.renamed(names[:-1])

    def borders(self, at: int, alpha: float) -> list[Border]:
        found = []
        for (a, b), test in self.tests.items():
            status: BorderStatus = "continuous" if test.continuous else "undecided"
            status = "separated" if test.p_value <= alpha else status
            counts = list(test.counts if a < b else test.counts[::-1]) or None
            apart, p_value = test.separation, test.p_value
            found.append(Border(at, *ordered(a, b), apart, p_value, status, counts, test.kind))
        return sorted(found, key=lambda each: (each.a, each.b))

    def branches(
        self, at: int, above: "Level", borders: list[Border], weights: Ints, names: Sequence[str]
    ) -> Iterator[Branch]:
        sizes = np.bincount(self.labels - NOISE, weights)[1:].astype(int).tolist()
        parents = majority_homes(self.labels, above.labels)  # none, if it was found in the noise
        for group, (status, p) in enumerate(self._statuses(borders, len(sizes))):
            parent = int(parents[group]) if at and parents[group] >= 0 else None
            name = names[group] if names else None
            yield Branch(at, group, parent, sizes[group], status, p, name)

    def _statuses(
        self, borders: list[Border], n_groups: int
    ) -> Iterator[tuple[GroupStatus, float | None]]:
        """Each group's status and p. A fragment has no say in those of a larger neighbour."""
        is_large = np.bincount(self.assigned, minlength=n_groups) >= PARAMETERS.fragment_rows
        component = np.full(len(is_large), NOISE)
        component[self.assigned] = self.components
        counted = defaultdict(list)
        for border in borders:
            for own, other in ((border.a, border.b), (border.b, border.a)):
                if is_large[other] or not is_large[own] or border.status == "separated":
                    counted[own].append(border)
        for group in range(n_groups):
            statuses = {border.status for border in counted[group]}
            # Fragments can still link it to another large group.
            alone = np.count_nonzero(is_large & (component == component[group])) <= is_large[group]
            status: GroupStatus = "distinct" if statuses == {"separated"} and alone else "undecided"
            p = max((border.p for border in counted[group]), default=None)
            yield "slice" if "continuous" in statuses else status, p
