"""The tests of one partition. They are all fixed before any is run, and form one family."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import Ints, majority_homes
from starfold.base.workers import Dispatcher
from starfold.borders.binomial import BorderTest
from starfold.borders.parameters import PARAMETERS
from starfold.borders.peaks import Peaks
from starfold.borders.sides import Sides, valley_tests
from starfold.borders.valley import LEAST_ROWS
from starfold.points.adjacency import (
    Join,
    Links,
    Pair,
    centres_of,
    count_links,
    join_order,
    ordered,
)
from starfold.points.sample import Sample


class Partition(NamedTuple):
    """Its p-values are adjusted."""

    borders: dict[Pair, BorderTest]  # between neighbouring groups
    cuts: dict[Pair, BorderTest]  # the joins that are separated, by their closest groups
    components: Ints  # for each group: its number once all the other joins are made
    n_tests: int
    valleys: dict[Sides, BorderTest]


def examine(
    sample: Sample,
    dispatcher: Dispatcher,
    labels: Ints,
    peaks: Peaks,
    within: Ints | None = None,
    known: Mapping[Sides, BorderTest] = {},
) -> Partition:
    """Test each border, and each step in joining the groups into one. `labels` has no noise.

    Given the coarser group that each lies `within`, test only the joins inside those.
    """
    alpha, sizes = sample.config.alpha, np.bincount(labels)
    neighbours = sample.geometry().neighbours.index[:, : PARAMETERS.neighbours]
    centres = centres_of(sample.points, labels)
    links = count_links(centres, neighbours, labels)
    peak_of = _peak_of_each_group(labels, peaks.labels)
    families = peak_of if within is None else within * (len(peaks.tests) + 1) + peak_of
    joins = join_order(links, sizes, families)
    if within is not None:
        joins = [join for join in joins if len(set(within[join.first + join.second])) == 1]
    pairs = sorted({*_neighbours(links), *(join.pair for join in joins)}) * (within is None)
    wanted = dict.fromkeys([*(((a,), (b,)) for a, b in pairs), *map(_sides, joins)])
    testable = [both for both in wanted if min(sizes[[*side]].sum() for side in both) >= LEAST_ROWS]

    def adjusted(both: Sides) -> BorderTest:
        test = valleys.get(both, BorderTest(1))
        a, b = (int(peak_of[[*side]].min()) for side in both)
        if test.p_value <= alpha or a == b:
            return test
        peak = max((peaks.tests[at - 1] for at in (a, b) if at), key=lambda each: each.p_value)
        counts = peak.counts if a and peak is peaks.tests[a - 1] else peak.counts[::-1]
        return peak._replace(separation=test.separation, counts=counts)

    untested = [both for both in testable if both not in known]
    valleys = dict(known) | valley_tests(
        sample, dispatcher, labels, centres, links, peak_of, untested, len(testable)
    )
    borders = {(a, b): adjusted(((a,), (b,))) for a, b in pairs}
    cuts, components = {}, np.arange(len(sizes))
    for join in joins:
        crossing, whole = _crossing(join, borders, sizes), adjusted(_sides(join))
        if whole.p_value <= alpha:
            cuts[join.pair] = _facing(whole, join.pair, join)
            # A valley between two sets of groups runs along each border that it crosses.
            for pair in (pair for pair in crossing if borders[pair].p_value > alpha):
                apart = borders[pair].separation
                borders[pair] = _facing(whole, pair, join)._replace(separation=apart)
        elif (weakest := max((borders[pair].p_value for pair in crossing), default=1)) <= alpha:
            cuts[join.pair] = borders[join.pair]._replace(p_value=weakest)
        else:
            # The two closest groups may be separated, when it is another border that fails.
            failed = [pair for pair in crossing if borders[pair].p_value > alpha]
            a, b = failed[0] if failed and join.pair not in failed else join.pair
            components[components == components[b]] = components[a]
    return Partition(borders, cuts, components, len(testable), valleys)


def _neighbours(links: Links) -> Iterator[Pair]:
    for group, own in links.items():
        least = min(PARAMETERS.least_contact * own.total(), max(own.values(), default=0))
        yield from (ordered(group, other) for other, count in own.items() if count >= least)


def _sides(join: Join) -> Sides:
    first, second = sorted((tuple(join.first), tuple(join.second)))
    return first, second


def _facing(test: BorderTest, pair: Pair, join: Join) -> BorderTest:
    """The test of a join, with its picture running from the pair's first group."""
    return test if pair[0] in _sides(join)[0] else test._replace(counts=test.counts[::-1])


def _crossing(join: Join, borders: dict[Pair, BorderTest], sizes: Ints) -> list[Pair]:
    """The borders between its two sides. Those of fragments count only if there are no others."""
    first, second = set(join.first), set(join.second)
    found = [pair for pair in borders if not (first.isdisjoint(pair) or second.isdisjoint(pair))]
    return [pair for pair in found if sizes[[*pair]].min() >= PARAMETERS.fragment_rows] or found


def _peak_of_each_group(labels: Ints, peaks: Ints) -> Ints:
    """The peak that holds most of a group, if the group holds most of it too; or else 0."""
    peak_of = np.maximum(majority_homes(labels, peaks), 0)
    return np.asarray(peak_of * (majority_homes(peaks, labels)[peak_of] == np.arange(len(peak_of))))
