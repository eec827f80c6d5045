"""The peak test: is a small group far denser than all that surrounds it?"""

import math
from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

import numpy as np

from starfold.base import portable
from starfold.base.arrays import Floats, Ints
from starfold.base.threads import side_by_side
from starfold.borders.binomial import PICTURE_STEPS, BorderTest, binomial_p, binomial_z, rounded
from starfold.borders.membership import memberships
from starfold.borders.parameters import PARAMETERS
from starfold.engine.components import leading_components
from starfold.engine.neighbours import nearest_neighbours, query_neighbours, squared_distances

_K, _WIDER = PARAMETERS.neighbours, PARAMETERS.surroundings
_WORTH_COUNTING = 2  # standard errors, among the choosing rows


class Peaks(NamedTuple):
    labels: Ints  # 0 in the field, and the peaks from 1
    membership: Floats  # each row's probability of being in a peak
    tests: list[BorderTest]  # for each peak


class Candidate(NamedTuple):
    """A ball, and the two regions that it is set against."""

    centre: Floats
    radius: float
    references: Floats  # the centres of the densest disjoint balls of its size around it
    shell: tuple[float, float]  # its inner and outer radius
    volume: float  # of the shell, in balls
    fall: float  # of the density from ball to shell, were this the centre of one population

    def counts(self, points: Floats) -> tuple[tuple[int, int, float], ...]:
        """The arguments of two binomial tests."""
        away, (inner, outer) = _distances(points, self.centre), self.shell
        inside = int(np.count_nonzero(away <= self.radius))
        around = sum(_held(points, each, self.radius) for each in self.references)
        in_shell = int(np.count_nonzero((away > inner) & (away <= outer)))
        return (
            (around, inside, len(self.references) / PARAMETERS.peak_contrast),
            (in_shell, inside, self.volume / self.fall / PARAMETERS.peak_contrast),
        )


def find_peaks(points: Floats, level: float) -> Peaks:
    """The peaks whose p-value is at most `level`, among rows that are in random order.

    Null hypothesis: a ball is not half as dense again as the densest balls around it, or not half
    as dense again as the fall of density in two shells around it predicts for their centre.
    Statistic: half of the rows choose the regions, and the other half is counted in them for two
    exact binomial tests, of which the larger p counts. Then the halves swap. Each p is multiplied
    by the number of candidates of its half and by two, and divided by the peaks' share of alpha.
    Assumption: the rows are independent.

    >>> rng = np.random.default_rng(0)
    >>> points = rng.normal(size=(2000, 3)) * np.where(rng.random((2000, 1)) < 0.05, 0.03, 1)
    >>> len(find_peaks(points, 0.05).tests)
    1
    """
    if points.shape[1] > PARAMETERS.peak_dimensions:
        points = leading_components(points, PARAMETERS.peak_dimensions)
    halves = [np.ascontiguousarray(points[at::2], np.float32) for at in (0, 1)]

    def test(turn: int) -> list[tuple[float, Candidate]]:
        chosen = [*_candidates(halves[turn][: PARAMETERS.peak_rows])]
        factor, others = 2 * len(chosen) / PARAMETERS.side_share, halves[1 - turn]
        return [(rounded(factor * max(starmap(binomial_p, c.counts(others)))), c) for c in chosen]

    tested = [each for found in side_by_side(test, (0, 1)) for each in found]
    peaks = Peaks(np.zeros(len(points), np.int32), np.zeros(len(points)), [])
    for p_value, candidate in sorted(tested, key=lambda each: each[0]):
        away = _distances(points, candidate.centre)
        if p_value > level or peaks.labels[away.argmin()]:
            continue
        near, membership = away <= candidate.shell[1], np.zeros(len(points))
        offsets = (points[near] - candidate.centre) / candidate.radius
        field_rows = max(int((away[near] > candidate.shell[0]).sum()), 1) / candidate.volume
        membership[near] = memberships(offsets, field_rows) * (peaks.labels[near] == 0)
        inside = 2 * membership > 1
        if 0 < np.count_nonzero(inside) <= PARAMETERS.peak_share * len(points):
            peaks.tests.append(BorderTest(p_value, "peak", counts=_picture(points, candidate)))
            peaks.labels[inside] = len(peaks.tests)
            np.maximum(peaks.membership, membership, out=peaks.membership)
    return peaks


def _candidates(points: Floats) -> Iterator[Candidate]:
    """Each scale has half the rows of the last, so that its neighbourhoods hold twice as many."""
    thinned, size = points, _K
    while len(thinned) > _WIDER * _K:
        index, distance, _ = nearest_neighbours(thinned, _K)
        radius = distance[:, -1]
        # The references are moved as the centres are, or every thin curve would have a peak.
        moved = thinned[index].mean(axis=1)
        densest = np.flatnonzero((radius <= radius[index].min(axis=1)) & (radius > 0))
        sparser, failures = thinned[: len(thinned) // _WIDER], 0
        wider = query_neighbours(sparser, moved[densest], _K).distance[:, -1]
        for row in densest[np.argsort(radius[densest] / wider, kind="stable")]:
            found = _candidate(points, moved[row], size, moved, radius)
            if found and min(starmap(binomial_z, found.counts(points))) > _WORTH_COUNTING:
                yield found
            elif (failures := failures + 1) == PARAMETERS.most_failures:
                break
        thinned, size = thinned[: len(thinned) // 2], 2 * size


def _candidate(
    points: Floats, centre: Floats, size: int, moved: Floats, radii: Floats
) -> Candidate | None:
    """A ball of `size` rows. Its surroundings start at twice its radius."""
    centre = points[_nearest(_distances(points, centre), size)].mean(axis=0)
    away = np.sort(_distances(points, centre))
    radius = float(away[size])
    start = int(np.searchsorted(away, 2 * radius))
    count = min(_K * size, (len(points) - start) * (_WIDER - 1) // _WIDER)
    ends = start + np.array([0, count // _WIDER, count])
    if count < _K or not 0 < radius < away[ends[0]] < away[ends[1]] < away[ends[2]]:
        return None
    volumes = np.diff(portable.power(away[ends] / radius, len(centre)))
    near, far = np.diff(ends) / volumes
    near *= 1 + 2 / size  # or a shell that is thin by chance would make a peak of a cusp
    # The fall from the outer shell to the inner goes on inwards, as a power of the rows enclosed.
    enclosed, further = ends[:-1] + ends[1:]
    exponent = math.log(enclosed / size, further / enclosed) * math.log(max(near / far, 1))
    fall = rounded(math.exp(min(exponent, len(points).bit_length())))  # more could never pass

    shell, away = (away[ends[0]], away[ends[1]]), _distances(moved, centre)
    ring = np.flatnonzero(away > 2 * radius)
    ring = ring[_nearest(away[ring], _WIDER * _K)]
    ring, references = ring[_nearest(radii[ring], _WIDER * _K // 2)], []
    while len(ring):
        references.append(moved[ring[radii[ring].argmin()]])
        ring = ring[_distances(moved[ring], references[-1]) > 2 * radius]
    found = Candidate(centre, radius, np.array(references), shell, volumes[0], fall)
    return found if references else None


def _distances(points: Floats, centre: Floats) -> Floats:
    return np.asarray(np.sqrt(squared_distances(points, centre)))


def _nearest(distances: Floats, count: int) -> Ints:
    farthest = np.partition(distances, count)[count] if count < len(distances) else np.inf
    return np.flatnonzero(distances <= farthest)


def _held(points: Floats, centre: Floats, radius: float) -> int:
    return int(np.count_nonzero(squared_distances(points, centre) <= radius * radius))


def _picture(points: Floats, candidate: Candidate) -> tuple[int, ...]:
    """The rows in the ball, as it moves from the centre through the densest reference."""
    way = candidate.references[0] - candidate.centre
    places = candidate.centre + np.outer(np.linspace(0, 2, PICTURE_STEPS), way).astype(np.float32)
    return tuple(_held(points, place, candidate.radius) for place in places)
