"""Up to four nested partitions: joined where no border separates, and split where more hides."""

import numpy as np

from starfold.base.arrays import NOISE, Ints, largest_first
from starfold.base.workers import Dispatcher
from starfold.evidence.borders import LINKS, LOOKS, Finding, separating_chance, separation
from starfold.evidence.findings import Levels
from starfold.evidence.joins import Division, Neighbourhood, Pair, members, ordered, territories
from starfold.evidence.splits import split
from starfold.methods.contract import Clustering
from starfold.record.levels import Border, BorderStatus, Branch, GroupStatus
from starfold.samples.sample import Sample

HINT = 0.5  # a border with a greater chance than this shows no sign of a valley
PIECES = 24


def find_levels(sample: Sample, dispatcher: Dispatcher, clustering: Clustering) -> Levels:
    builder = _Builder(sample, dispatcher)
    labels = clustering.labels
    given, hinted, separated = builder.joined(builder.territories(labels))
    if not clustering.revisable:
        coarser = [separated, hinted]
    elif separated.n_groups > 1:
        coarser, given = [separated], hinted
    else:
        # The method has only sliced the table. A closer look may yet find groups in it.
        _, hinted, found = builder.joined(builder.split(np.zeros_like(labels)))
        coarser = [separated]
        if found.n_groups > 1:
            coarser, given, labels = [found], hinted, hinted.labels
    divisions = [*coarser, given]
    if separated.n_groups > 1 or not clustering.revisable or len(divisions[0].findings):
        divisions.append(builder.finer(given))
    return builder.levels(divisions, len(coarser), labels, clustering)


class _Builder:
    def __init__(self, sample: Sample, dispatcher: Dispatcher) -> None:
        self.sample, self.dispatcher = sample, dispatcher
        self.neighbours = sample.geometry().neighbours.index[:, :LINKS]
        self.separating = separating_chance(sample.config.alpha)

    def territories(self, labels: Ints) -> Ints:
        return territories(labels, self.neighbours)

    def split(self, labels: Ints) -> Ints:
        return split(self.sample, self.dispatcher, labels, PIECES)

    def neighbourhood(self, labels: Ints) -> Neighbourhood:
        labels = self.sample.shared(labels)
        return Neighbourhood(self.sample.points, self.neighbours, labels, len(self.sample))

    def joined(self, labels: Ints) -> tuple[Division, Division, Division]:
        """As given; with every border hinted at; and with every border separated."""
        groups = self.neighbourhood(labels)
        given, hinted, separated = map(groups.join_until, (np.inf, HINT, self.separating))
        return given, hinted, separated

    def finer(self, division: Division) -> Division:
        groups = self.neighbourhood(self.split(division.labels))
        return groups.join_until(self.separating, within=division.labels)

    def levels(
        self, divisions: list[Division], default: int, labels: Ints, clustering: Clustering
    ) -> Levels:
        """`labels` has the default level's noise, and its numbers unless they may change."""
        sample, weights = self.sample, self.sample.weights
        counts = [each.n_groups for each in divisions]
        kept = [
            at
            for at, count in enumerate(counts)
            if at == default or (count != counts[default] and count not in counts[:at])
        ]
        levels: list[Ints] = []
        tree: list[Branch] = []
        borders: list[Border] = []
        chances: dict[Pair, float] = {}
        above = None
        for level, at in enumerate(kept):
            territory, findings = divisions[at]
            rows = members(territory)
            own = np.where(labels >= 0, territory, NOISE)
            for group, inside in rows.items():
                if 2 * np.count_nonzero(labels[inside] < 0) > len(inside) and at > default:
                    own[inside] = group  # a part that was found among the noise
            if at != default or clustering.revisable:
                own = largest_first(own, weights)
            number = {group: int(own[inside].max()) for group, inside in rows.items()}
            parent = {
                g: None if above is None else int(above[inside[0]]) for g, inside in rows.items()
            }
            found, inherited, chances = [], chances, {}
            for (a, b), finding in findings.items():
                # Parts of two separated groups are separated too.
                chance = inherited.get(ordered(parent[a] or 0, parent[b] or 0), np.inf)
                if chance < min(finding.chance, self.separating):
                    finding = finding._replace(chance=chance, continuous=False)
                apart = separation(sample.points, rows[a], rows[b])
                found.append(self._border(level, number[a], number[b], finding, apart))
                chances[found[-1].a, found[-1].b] = finding.chance
            sizes = np.bincount(own - NOISE, weights)[1:].astype(int).tolist()
            for group in sorted(rows, key=number.__getitem__):
                its = [each for each in found if number[group] in (each.a, each.b)]
                p = max((each.p for each in its), default=None)
                size = sizes[number[group]]
                name = clustering.names[group] if clustering.names and at == default else None
                tree.append(
                    Branch(level, number[group], parent[group], size, _status(its), p, name)
                )
            borders += sorted(found, key=lambda each: (each.a, each.b))
            levels.append(own)
            above = np.array([number.get(g, NOISE) for g in range(NOISE, territory.max() + 1)])[
                territory - NOISE
            ]
        return Levels(np.array(levels, np.int32), kept.index(default), tree, borders)

    def _border(self, level: int, a: int, b: int, finding: Finding, apart: float) -> Border:
        status: BorderStatus = "continuous" if finding.continuous else "undecided"
        if finding.chance <= self.separating:
            status = "separated"
        counts = list(finding.counts if a < b else finding.counts[::-1]) or None
        p = min(float(f"{finding.chance * LOOKS:.3g}"), 1.0)
        return Border(level, min(a, b), max(a, b), apart, p, status, counts)


def _status(borders: list[Border]) -> GroupStatus:
    statuses = {each.status for each in borders}
    if "continuous" in statuses:
        return "slice"
    return "distinct" if statuses == {"separated"} else "undecided"
