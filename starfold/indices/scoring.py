"""Match partitions with a target, apply the noise policy, and compute the target's indices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Ints, compact
from starfold.base.errors import InputError
from starfold.indices.clusters import is_degenerate
from starfold.indices.coordinates import MAX_CLUSTERS, coordinate_indices
from starfold.indices.distance import DistanceIndices, refuse_too_many
from starfold.indices.external import external_indices
from starfold.indices.matrix import Matrix
from starfold.indices.samples import Coordinates, Noise, Partition, quote
from starfold.indices.tree import Tree

Target = Partition | Matrix | Tree | Coordinates


@dataclass(frozen=True)
class Score:
    group: str | None
    samples: int
    clusters: int
    degenerate: bool  # one cluster or only singletons
    values: dict[str, float]  # the indices, then `coverage` if noise is excluded


@dataclass(frozen=True)
class Evaluation:
    family: str  # "external", "distance" or "coords"
    scores: list[Score]

    @property
    def is_batch(self) -> bool:
        return self.scores[0].group is not None


@dataclass(frozen=True)
class _Match:
    """The samples of one partition that are scored, in the target's order."""

    partition: Partition
    positions: Ints  # in the target
    labels: Ints
    coverage: float


def score_partitions(
    partitions: Sequence[Partition], target: Target, noise: Noise | None, no_singletons: bool
) -> Evaluation:
    """Every partition is checked before any is scored."""
    inputs = list(partitions)
    if isinstance(target, Partition):
        inputs.append(target)
        classes = _apply_noise(target, noise)
        if no_singletons:
            classes = _without_singletons(classes)
        matches = [_match(partition, target, noise, classes) for partition in partitions]
        family = "external"
        indices = [external_indices(match.labels, classes[match.positions]) for match in matches]
    else:
        matches = [_match(partition, target, noise) for partition in partitions]
        if isinstance(target, Coordinates):
            family, indices = "coords", _by_coordinates(matches, target)
        else:
            family, indices = "distance", _by_distances(matches, target)

    excludes = any((noise or partition.default_noise) == "exclude" for partition in inputs)
    scores = [
        Score(
            group=match.partition.group,
            samples=len(match.labels),
            clusters=int(match.labels.max()) + 1,
            degenerate=is_degenerate(match.labels),
            values=values | ({"coverage": match.coverage} if excludes else {}),
        )
        for match, values in zip(matches, indices, strict=True)
    ]
    return Evaluation(family, scores)


def _apply_noise(partition: Partition, noise: Noise | None) -> Ints:
    """The labels, in which NOISE remains only if it is to be excluded."""
    labels = partition.labels.copy()
    noisy = np.flatnonzero(labels == NOISE)
    policy = noise or partition.default_noise
    if len(noisy) and policy is None:
        raise InputError(
            f"{partition.where(noisy[0])}: the label -1, like "
            "a missing one, usually means noise; say how to score it with --noise "
            "(in Python, noise=) exclude, singletons or cluster"
        )
    if policy != "exclude":
        labels[noisy] = labels.max(initial=0) + 1 + np.arange(len(noisy)) * (policy != "cluster")
    return labels


def _without_singletons(classes: Ints) -> Ints:
    sizes = np.bincount(classes[classes >= 0], minlength=1)
    return np.where((classes >= 0) & (sizes[classes.clip(0)] == 1), ABSENT, classes)


def _match(
    partition: Partition, target: Target, noise: Noise | None, classes: Ints | None = None
) -> _Match:
    """A sample that is ABSENT on either side need not be on the other, and counts nowhere."""
    labels = _apply_noise(partition, noise)
    positions = target.locate(partition)
    present = labels != ABSENT
    partition.refuse_absence(np.flatnonzero(present & (positions < 0)), target)
    scored = labels >= 0
    if classes is not None:
        unmatched = classes != ABSENT
        unmatched[positions[positions >= 0]] = False
        target.refuse_absence(np.flatnonzero(unmatched), partition)
        present &= classes[positions] != ABSENT
        scored &= classes[positions] >= 0
    if not scored.any():
        cause = "every sample is noise" if present.any() else "every sample was removed"
        raise InputError(f"{partition.source}: no samples are left to score, because {cause}")
    rows = np.flatnonzero(scored)
    rows = rows[np.argsort(positions[rows], kind="stable")]
    coverage = len(rows) / int(present.sum())
    return _Match(partition, positions[rows], compact(labels[rows]), coverage)


def _by_coordinates(matches: list[_Match], target: Coordinates) -> list[dict[str, float]]:
    finite = np.asarray(np.isfinite(target.points).all(axis=1))
    for match in matches:
        if match.labels.max() >= MAX_CLUSTERS:
            raise InputError(
                f"{match.partition.source}: {match.labels.max() + 1:,} clusters, but coordinate "
                f"indices take at most {MAX_CLUSTERS:,}; leave out noise and singletons"
            )
        for position in match.positions[~finite[match.positions]][:1]:
            name = quote(target.names[position])
            raise InputError(f"{target.where(position)}: sample {name} is not finite; leave it out")
    return [coordinate_indices(target.points[match.positions], match.labels) for match in matches]


def _by_distances(matches: list[_Match], target: Matrix | Tree) -> list[dict[str, float]]:
    sharing = defaultdict(list)  # partitions of the same samples share one sort
    for number, match in enumerate(matches):
        refuse_too_many(len(match.labels), match.partition.source)
        sharing[match.positions.tobytes()].append(number)
    found: dict[int, dict[str, float]] = {}
    for numbers in sharing.values():
        positions = matches[numbers[0]].positions
        indices = DistanceIndices(target.among(positions))
        by_name = np.argsort(np.array([target.names[i] for i in positions], dtype=object))
        found |= {number: indices(matches[number].labels, by_name) for number in numbers}
        del indices  # the next sort needs its memory
    return [found[number] for number in range(len(matches))]
