"""The default rule: how finely each part of the table is divided."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from starfold.base import portable
from starfold.base.arrays import NOISE, Floats, Ints, members
from starfold.base.errors import InputError
from starfold.engine.projections import SLICED
from starfold.methods.search.consensus import Partition
from starfold.points.extend import propagated


class Rule(NamedTuple):
    """What the parts of a group must show to replace it."""

    least_quality: float = 0.85
    least_share: float = 1.2  # of a small group's own score; far less of a large one's
    as_good: float = 0.9  # of the best score: among such partitions, the finest is taken
    favours_small: bool = True
    rare: float = 6  # recurrence times separation, at which one part leaves an undivided group
    most_slices: float = 8  # any cloud can be sliced ever more finely, to no purpose

    def weight(self, share: Floats) -> Floats:
        """Of a group with this share of the rows. One that holds nearly all says nothing."""
        if not self.favours_small:
            return np.asarray(1 - portable.power(share, 4))
        return np.asarray((1 - share * share) / np.sqrt(np.sqrt(np.sqrt(share))))

    @property
    def finer(self) -> "Rule":
        return self._replace(least_quality=self.least_quality / 2.5, least_share=0, rare=2.5)


DEFAULT = Rule()
FLAT = Rule(least_quality=2, favours_small=False)  # where even slices come back

_TOUCHING, _APART = 1.5, 5  # separations, between which a group's quality grows
_SLICES_WORTH = 0.7  # or they would outscore a small group that stands apart from a large one
_RARE_SHARE = 2 / 3  # of its host; a larger group is the host itself, at another cut
_ISOLATED = 20  # the separation of a group that touches no other


class Group(NamedTuple):
    partition: int
    label: int
    rows: Ints


def quality(partition: Partition) -> Floats:
    """A group is good if it comes back, and lies apart from its closest neighbour."""
    apart = np.minimum(partition.separation, _APART) - _TOUCHING
    return np.asarray(portable.power(partition.recurrence, 3) * apart)


def choose(partitions: Sequence[Partition], rule: Rule, start: Sequence[Group] = ()) -> list[Group]:
    """Divide the table, or the groups of `start`, and then each part that the rule lets.

    A later group overrides an earlier one where they overlap.
    """
    everyone = np.arange(len(partitions[0].labels))
    sizes = [np.bincount(each.labels) for each in partitions]
    qualities = [quality(each) for each in partitions]
    separations = [each.separation.clip(max=_APART) for each in partitions]
    scores = [q * rule.weight(n / len(everyone)) for q, n in zip(qualities, sizes, strict=True)]

    def best_parts(rows: Ints) -> tuple[float, float, list[Group]]:
        """With their mean score and quality over these rows."""
        options: list[tuple[int, float, float, int, list[int]]] = []
        for at, partition in enumerate(partitions):
            held = np.bincount(partition.labels[rows], minlength=len(sizes[at]))
            parts = np.flatnonzero(2 * held > sizes[at])
            score, mean, apart = (
                (of * held)[parts].sum() / len(rows)
                for of in (scores[at], qualities[at], separations[at])
            )
            if len(parts) > 1 and (apart > SLICED or len(parts) <= rule.most_slices):
                score *= 1 if apart > SLICED else _SLICES_WORTH
                options.append((len(parts), score, mean, at, parts.tolist()))
        if not options:
            return -np.inf, -np.inf, []
        best = max(option[1] for option in options)
        _, score, mean, at, labels = max(
            o for o in options if o[1] >= min(best, rule.as_good * best)
        )
        own = partitions[at].labels[rows]
        return score, mean, [Group(at, label, rows[own == label]) for label in labels]

    def divided(group: Group) -> Iterator[Group]:
        score, mean, parts = best_parts(group.rows)
        rest = 1 - len(group.rows) / len(everyone)
        own = scores[group.partition][group.label] * rest * rest * rest
        if mean < rule.least_quality or score < rule.least_share * own:
            yield group
        else:
            for part in parts:
                yield from divided(part)

    start = start or best_parts(everyone)[-1]
    groups = [part for group in start for part in divided(group)] or [Group(0, 0, everyone)]
    return [*groups, *_rare(partitions, rule, groups)]


def _rare(partitions: Sequence[Partition], rule: Rule, groups: list[Group]) -> Iterator[Group]:
    """Small groups that stand far apart, whose host is not worth dividing as a whole."""
    found = [
        Group(at, label, rows)
        for at, partition in enumerate(partitions)
        for label, rows in members(partition.labels).items()
        if partition.recurrence[label] * min(partition.separation[label], _ISOLATED) > rule.rare
    ]
    labels = painted(groups, len(partitions[0].labels)) - NOISE
    for group in sorted(found, key=lambda each: -len(each.rows)):
        host = np.bincount(labels[group.rows]).argmax()
        if not host or len(group.rows) < _RARE_SHARE * np.count_nonzero(labels == host):
            labels[group.rows] = labels.max() + 1
            yield group


def painted(groups: Sequence[Group], rows: int) -> Ints:
    """Each row's place in `groups`, or NOISE."""
    labels = np.full(rows, NOISE, np.int32)
    for at, group in enumerate(groups):
        labels[group.rows] = at
    return labels


def settled(groups: Sequence[Group], neighbours: Ints) -> list[Group]:
    """Without overlaps, and with the rows that fell between them."""
    rows = members(propagated(painted(groups, len(neighbours)), neighbours))
    return [groups[at]._replace(rows=own) for at, own in rows.items()]


def at_least(n_groups: int, partitions: Sequence[Partition], *levels: list[Group]) -> list[Group]:
    """The first of the `levels` with so many groups, or else the coarsest such consensus."""
    cuts = (
        [Group(at, *each) for each in members(partition.labels).items()]
        for at, partition in enumerate(partitions)
    )
    options = [*levels, *sorted(cuts, key=len)]
    if (most := max(map(len, options))) < n_groups:
        raise InputError(
            f"the table divides into at most {most} groups; ask for fewer than {n_groups}"
        )
    return next(each for each in options if len(each) >= n_groups)
