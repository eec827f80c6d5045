"""What a run's figures need. The `figure.*` arrays are binned, and hold no row of the table."""

from collections.abc import Mapping, Sequence

import numpy as np

from starfold.base.arrays import ABSENT, NOISE, Array, Floats, Ints
from starfold.base.seeds import generator

MAP_CELLS = 128
COLUMN_BINS = 36
HEAT_CELLS = 120
ASSOCIATION_BINS = 20
MOST_DRAWN = 50_000
_WIDEST_VOID = 0.3
_DRAWN_OF_EACH = 50
_KEPT_CELLS = 600_000


def without_voids(layout: Floats) -> Floats:
    """The map with its empty stretches shortened, and the order along each axis kept.

    A layout flings a few stray rows far out, which would leave all others in one corner. The
    fewer rows lie beyond a gap, the narrower it may be.
    """
    rows = len(layout)
    beyond = np.minimum(np.arange(1, rows), np.arange(rows - 1, 0, -1))
    widest = _WIDEST_VOID * np.sqrt(beyond / rows)
    closed = np.empty_like(layout)
    for axis, places in enumerate(layout.T.astype(np.float64)):
        order = np.argsort(places)  # equal places stay equal, so their order is of no account
        gaps = np.diff(places[order])
        for _ in range(4):  # the span shrinks as the gaps do
            gaps = np.minimum(gaps, widest * gaps.cumsum()[-1])
        closed[order, axis] = np.r_[places[order[0]], gaps].cumsum()
    return closed


def drawn_rows(labels: Ints, seed: int, most: int = MOST_DRAWN) -> Ints:
    """The input rows that a map shows: all, or a seeded sample with some of every group.

    A smaller sample lies within a larger one.
    """
    rows = np.flatnonzero(labels != ABSENT)
    if len(rows) <= most:
        return rows
    rows = generator(seed, "drawn rows").permutation(rows)
    first_few = places_in_group(labels[rows]) < _DRAWN_OF_EACH
    return np.sort(np.concatenate([rows[first_few], rows[~first_few]])[:most])


def places_in_group(labels: Ints) -> Ints:
    """For each row, how many earlier rows have its label."""
    by_group = np.argsort(labels, kind="stable")
    ordered, places = labels[by_group], np.empty(len(labels), np.int64)
    places[by_group] = np.arange(len(labels)) - ordered.searchsorted(ordered)
    return places


def feature_arrays(
    values: Floats, features: Sequence[str], row_of: Ints, drawn: Ints, first: Sequence[str]
) -> dict[str, Array]:
    """The features of the drawn rows, to colour the map by. A slim record leaves them out.

    Of a large table only some are kept, beginning with those named in `first`.
    """
    place = {name: column for column, name in enumerate(features)}
    names = [*dict.fromkeys([*first, *features])][: _KEPT_CELLS // len(drawn)]
    kept = sorted(place[name] for name in names)
    return {
        "drawn.rows": drawn,
        "drawn.features": np.array([features[column] for column in kept], object),
        "drawn.values": np.ascontiguousarray(values[row_of[drawn, None], kept].T),
    }


def map_arrays(layout: Floats, labels: Ints, own_support: Floats) -> dict[str, Array]:
    """One entry for each group in each cell of a grid: its rows and their mean own support."""
    low, span = layout.min(axis=0), np.ptp(layout, axis=0)
    cells = np.rint((layout - low) / np.where(span > 0, span, 1) * (MAP_CELLS - 1)).astype(np.int64)
    shape = (int(labels.max()) + 2, MAP_CELLS, MAP_CELLS)
    keys = np.ravel_multi_index((labels + 1, cells[:, 0], cells[:, 1]), shape)
    used, entry, rows = np.unique(keys, return_inverse=True, return_counts=True)
    group, x, y = np.unravel_index(used, shape)
    support = _means(entry, own_support, len(used))
    return {
        "figure.map.cell": np.column_stack([x, y]).astype(np.uint8),
        "figure.map.group": (group - 1).astype(np.int32),
        "figure.map.rows": rows.astype(np.int32),
        "figure.map.support": support.astype(np.float16),
    }


def _means(bins: Ints, values: Floats, count: int) -> Floats:
    """The mean of the defined values in each bin; NaN where there is none."""
    defined = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        sums = np.bincount(bins[defined], values[defined], count)
        return sums / np.bincount(bins[defined], minlength=count)


def density_arrays(
    values: Floats, features: Sequence[str], copies: Mapping[str, Floats]
) -> dict[str, Array]:
    """Joint histograms of two columns, in the table and in one copy from each family."""
    edges = [_edges(column) for column in values.T]
    tables = {"table": values, **copies}
    counts = [np.histogramdd(table, edges)[0] for table in tables.values()]
    return {
        "figure.copies.columns": np.array(features),
        "figure.copies.names": np.array(list(tables)),
        "figure.copies.limits": np.array([(each[0], each[-1]) for each in edges]),
        "figure.copies.counts": np.array(counts, dtype=np.int32),
    }


def telling_pair(values: Floats, labels: Ints) -> list[int]:
    """The column that the groups divide most, and the best other that does not just repeat it."""
    rows, groups = values - values[0], labels + 1
    columns = (rows - rows.mean(axis=0)).T
    # Two steps, so that squares neither overflow nor vanish.
    columns /= np.abs(columns).max(axis=1, keepdims=True).clip(1e-300)
    columns /= np.sqrt(np.square(columns).sum(axis=1, keepdims=True)).clip(1)
    sizes = np.bincount(groups).clip(1)
    explained = np.array([(np.bincount(groups, column) ** 2 / sizes).sum() for column in columns])
    first = int(explained.round(9).argmax())
    merit = explained * (1 - np.square((columns * columns[first]).sum(axis=1)))
    merit[first] = -1
    return sorted([first, int(merit.round(9).argmax())])


def _edges(column: Floats) -> Floats:
    """Even bins over all but the far tails; whole numbers get bins of whole width.

    The ends are round numbers, since exact ones would give away two rows' cells.
    """
    low, high = np.quantile(column, [0.002, 0.998], method="nearest")
    if low == high:
        low, high = column.min(), column.max()
    if np.all(column == np.rint(column)):
        width = (high - low) // COLUMN_BINS + 1
        low -= low % width
        return np.asarray(low - 0.5 + width * np.arange((high - low) // width + 2))
    margin = (high - low) / COLUMN_BINS
    step = 10 ** np.floor(np.log10(margin))
    start, stop = (float(step * np.rint(end / step)) for end in (low - margin, high + margin))
    return np.linspace(start, stop, COLUMN_BINS + 1)


def association_arrays(association: Floats, labels: Ints) -> dict[str, Array]:
    """Histograms of the pairs within and between groups, and the matrix averaged in blocks.

    `association` is the matrix of a sample of rows, whose groups are `labels`.
    """
    assigned = labels != NOISE
    pairs = np.triu(assigned[:, None] & assigned, k=1)
    same = labels[:, None] == labels
    histograms = [
        np.histogram(association[pairs & kind], ASSOCIATION_BINS, (0, 1))[0]
        for kind in (same, ~same)
    ]
    # By group with noise last; within a group, the rows held most firmly come first.
    order = np.lexsort((-(association * same).sum(axis=1), labels, ~assigned))
    order = order[labels[order] < HEAT_CELLS]
    # Each group gets equally many blocks, so that a small one can be seen and named.
    _, group, counts = np.unique(labels[order], return_inverse=True, return_counts=True)
    blocks = places_in_group(group) * max(HEAT_CELLS // len(counts), 1) // counts[group]
    starts = np.flatnonzero(np.diff(group * HEAT_CELLS + blocks, prepend=-1))
    sizes = np.diff(starts, append=len(order))
    sums = np.add.reduceat(np.add.reduceat(association[order][:, order], starts), starts, axis=1)
    return {
        "figure.association.pairs": np.array(histograms, dtype=np.int32),
        "figure.association.percent": np.rint(100 * sums / np.outer(sizes, sizes)).astype(np.uint8),
        "figure.association.group": labels[order][starts].astype(np.int32),
    }
