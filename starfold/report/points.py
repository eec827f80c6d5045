"""The points of a map: the rows themselves, or the cells of a slim record's grid."""

from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Floats, Ints, members
from starfold.record.figure_data import MOST_DRAWN, drawn_rows
from starfold.record.schema import Run


@dataclass(frozen=True)
class Points:
    places: Floats  # 2 x points
    labels: dict[int, Ints]  # by level; a slim record has only the default one
    support: Floats | None  # None if nothing was refitted
    rows: Ints | None  # each point's row of the input; None for cells
    of_rows: int  # how many rows could have been drawn

    @property
    def sampled(self) -> bool:
        return self.rows is not None and len(self.rows) < self.of_rows


def points_of(run: Run, most: int = MOST_DRAWN) -> Points:
    arrays, level = run.arrays, run.record.level
    if "map" not in arrays:
        cells, groups = arrays["figure.map.cell"].T.astype(np.float64), arrays["figure.map.group"]
        support = _if_defined(arrays.get("figure.map.support"))
        return Points(cells, {level: groups}, support, None, int(arrays["figure.map.rows"].sum()))
    levels = arrays["levels"]
    drawn = drawn_rows(levels[-1], run.record.seed, most)
    support = _if_defined(arrays.get("own_support"))
    return Points(
        arrays["map"][:, drawn].astype(np.float64),
        dict(enumerate(levels[:, drawn].astype(np.int64))),
        None if support is None else support[drawn],
        drawn,
        int(np.count_nonzero(levels[-1] != ABSENT)),
    )


def label_places(places: Floats, labels: Ints) -> Floats:
    """For each group, its point nearest to its median: a mean can lie on another group."""
    found = np.full((labels.max(initial=NOISE) + 1, 2), np.nan)
    for group, rows in members(labels).items():
        own = places[:, rows].T
        found[group] = own[np.square(own - np.median(own, axis=0)).sum(axis=1).argmin()]
    return found


def _if_defined(values: Array | None) -> Floats | None:
    return None if values is None or np.isnan(values).all() else values.astype(np.float64)
