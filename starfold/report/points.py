"""The points of a map: the rows themselves, or the cells of a slim record's grid."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import ABSENT, Array, Floats, Ints
from starfold.record.figure_data import MOST_DRAWN, drawn_rows
from starfold.record.schema import Run
from starfold.report.text import columns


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


def name_places(
    places: Floats, labels: Ints, names: dict[int, str], font_size: float
) -> Iterator[tuple[int, float, float]]:
    """Each group and the place for its name, in the units of `places` and `font_size`.

    A name sits on its group, or just off one that it would hide. It is left out if it would cover
    an earlier name.
    """
    taken: list[tuple[float, float, float]] = []
    for group, name in names.items():
        if not len(own := places[:, labels == group].T):
            continue
        # The point nearest to the median: a mean can lie on another group.
        x, y = own[np.square(own - np.median(own, axis=0)).sum(axis=1).argmin()]
        reach = np.median(np.abs(own - (x, y)).max(axis=1))
        if reach < 0.5 * font_size:
            y += reach + 0.9 * font_size
        half = font_size * (0.32 * columns(name) + 0.25)  # of its width
        if all(abs(x - u) >= half + w or abs(y - v) >= 1.45 * font_size for u, v, w in taken):
            taken.append((x, y, half))
            yield group, x, y


def _if_defined(values: Array | None) -> Floats | None:
    return None if values is None or np.isnan(values).all() else values.astype(np.float64)
