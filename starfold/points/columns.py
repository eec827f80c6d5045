"""Each column's transform under adaptive scaling, so that its recording makes no groups."""

import math
from typing import NamedTuple

import numpy as np

from starfold.base import portable
from starfold.base.arrays import Floats
from starfold.points.arcsinh import arcsinh, log_cofactor, noise_cofactor
from starfold.points.order import bulk, quantile, winsorised
from starfold.points.ties import Ties, find_ties

LARGEST = 1e100  # in a column's own units; its square must not overflow
_LEAST_WEIGHT = 0.1
_FULL_AGREEMENT = 0.3  # a correlation
_MANY_COLUMNS = 10
_MOST_GAP_WEIGHT = 2.0
_MOST_PARTNERS = 1_000
_MOST_CELLS = 1_000  # of one column


class ColumnTransform(NamedTuple):
    """The steps that `Scaler` applies to one column, in order. The last four only describe it."""

    cut: float = math.inf  # an angle at or past the cut loses one period
    period: float = 0.0
    origin: float = 0.0
    unit: float = 1.0
    logged: bool = False  # by an arcsinh, with `unit` as the cofactor
    cells: Floats = np.empty((0, 6))  # for each tie, its `edges`, `places` and `spreads` in `Ties`
    middle: float = 0.0
    sigma: float = 1.0
    weight: float = 1.0
    blur: float = 0.0  # the share of its variance that comes from spreading the ties
    few: bool = False  # it has few values, which were given equal steps
    coded: bool = False  # it holds flags or codes
    pile: float = math.nan  # the commonest value that was given more room than its step


def fit_columns(values: Floats, angles: tuple[int, ...]) -> list[ColumnTransform]:
    """`values` may hold NaN. `angles` are the columns that are named like a longitude."""
    columns = np.array(values.T, order="C")
    columns.sort(axis=1)
    among_many = len(columns) >= _MANY_COLUMNS
    return [_fit_column(column, at in angles, among_many) for at, column in enumerate(columns)]


def _fit_column(column: Floats, is_angle: bool, among_many: bool) -> ColumnTransform:
    recorded = column[: np.searchsorted(column, np.nan)]
    cut, period = _seam(recorded) if is_angle else (math.inf, 0.0)
    if period:
        recorded = np.sort(np.where(recorded >= cut, recorded - period, recorded))
    with np.errstate(over="ignore"):
        cofactor = None if is_angle else noise_cofactor(recorded)
        # A far minority sets neither the transform nor the scale, or it would flatten the rest.
        usual = slice(None) if cofactor else bulk(recorded)
        cofactor = cofactor or (None if is_angle else log_cofactor(recorded[usual]))
        # Working from the median keeps a small spread on a huge offset.
        origin = 0.0 if cofactor else quantile(recorded, 0.5)
        reach = np.abs(winsorised(recorded[usual])[[0, -1]] - origin).max()
        unit = cofactor or float(reach or np.abs(recorded[[0, -1]] - origin).max()) or 1.0
        line = np.clip((recorded - origin) / unit, -LARGEST, LARGEST)
    line = arcsinh(line) if cofactor else line

    transform, blur = ColumnTransform(cut, period, origin, unit, bool(cofactor)), 0.0
    if ties := find_ties(line):
        line, cells, blur = _spread_evenly(ties)
        transform = transform._replace(cells=cells, few=ties.few, coded=ties.coded)
        if ties.piled.any() and not ties.few:
            last = ties.counts.cumsum()[(ties.counts * ties.piled).argmax()] - 1
            transform = transform._replace(pile=float(recorded[last]))
    line = line[usual]
    clipped, low, high = winsorised(line), quantile(line, 0.05), quantile(line, 0.95)
    # The 5th and 95th percentiles bound the effect of outliers that winsorising leaves.
    middle = min(max(float(clipped.mean()), low), high)
    sigma = min(float(clipped.std()), (high - low) / 2 or math.inf) or 1.0
    # Spread ties and drawn blanks are noise, so the weight is that of the remaining variance.
    blur = min(blur / (sigma * sigma), 1)
    weight = max(math.sqrt((1 - blur) * len(recorded) / len(column)), _LEAST_WEIGHT)
    if among_many:
        weight *= _gap_weight(line[len(line) // 20 : len(line) - len(line) // 20])
    return transform._replace(middle=middle, sigma=sigma, weight=weight, blur=blur)


def _gap_weight(ascending: Floats) -> float:
    """Above 1 for a column with a gap, which inflates its variance and so shrinks its scaled gap.

    The best split in two leaves a quarter of a uniform column's variance within the parts, and
    more of a peaked one's. A column with less is scaled up until it has a quarter.
    """
    centred, below = ascending - ascending.mean(), np.arange(1, len(ascending))
    total = float(np.square(centred).mean())
    between = np.square(centred.cumsum()[:-1]) / (below * below[::-1])
    kept = 1 - float(between.max(initial=0)) / (total or 1)
    return min(max(math.sqrt(0.25 / max(kept, 1e-9)), 1), _MOST_GAP_WEIGHT)


def unchanged(column: Floats) -> ColumnTransform:
    """For a column that is already on its scale. Only its far tails are drawn in."""
    sigma = max(float(np.nanstd(column)), 1.0)
    return ColumnTransform(sigma=sigma, weight=sigma)


def weights_of_codes(centres: Floats) -> Floats:
    """Weights for flags and codes, by each one's strongest correlation with another.

    One alone shows no groups. `centres` are those columns, scaled and with no tie spread.
    """
    table = np.nan_to_num(centres).astype(np.float64)
    table -= table.mean(axis=0)
    table /= np.sqrt(np.square(table).sum(axis=0)).clip(1e-30)
    partners = np.arange(0, table.shape[1], -(-table.shape[1] // _MOST_PARTNERS))
    agreement = np.abs(portable.product(table.T, table[:, partners]))
    agreement[partners, np.arange(len(partners))] = 0
    beyond_chance = agreement.max(axis=1) - 3 / math.sqrt(len(table))
    return np.asarray(np.clip(beyond_chance / _FULL_AGREEMENT, _LEAST_WEIGHT, 1))


def _spread_evenly(ties: Ties) -> tuple[Floats, Floats, float]:
    """The column once its ties are spread, their cells, and the variance that this adds."""
    counts, widths = ties.counts, ties.spreads[:, 1] - ties.spreads[:, 0]
    rows = int(counts.sum())
    within = np.arange(rows) + 0.5 - (counts.cumsum() - counts).repeat(counts)
    line = ties.spreads[:, 0].repeat(counts) + within * (widths / counts).repeat(counts)
    spread = ties.few | (counts > max(1, rows // _MOST_CELLS))
    blur = float(winsorised(np.sort(np.square(widths * spread).repeat(counts))).mean()) / 12
    return np.sort(line), np.column_stack([ties.edges, ties.places, ties.spreads])[spread], blur


def _seam(ascending: Floats) -> tuple[float, float]:
    """The cut and period of an angle that wraps round. The cut is where the circle is emptiest."""
    low, high = float(ascending[0]), float(ascending[-1])
    period = math.tau if high - low <= math.tau and high <= math.tau else 360.0
    window = math.isqrt(len(ascending))
    spans = np.r_[ascending[window:], ascending[:window] + period] - ascending
    widest = int(spans[:-window].argmax()) if len(spans) > window else 0
    if high - low > period or spans[widest] <= 2 * spans[-window:].max():
        return math.inf, 0.0
    inside = ascending[widest : widest + window + 1]
    at = int(np.diff(inside).argmax())
    return float(inside[at] + inside[at + 1]) / 2, period
