"""The scaling and the metric that suit a table, unless the configuration says otherwise."""

import re

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.config import Distance, Scaling
from starfold.tables.cells import Kind, RawColumn

_LEAST_EMBEDDING = 32  # fewer columns of unit length are directions
_LEAST_COMPONENTS = 5
_ANGLE_NAME = re.compile(
    r"(?i)_?(.+[\W_])?(ra|(ra|[ge]?lon|long|longitude|lng|l|lii|phi|azimuth)([\W_].*|deg|j?2000)?"
    r"|angle|heading|bearing|direction|hue)"
)


def angles(features: list[RawColumn]) -> tuple[int, ...]:
    return tuple(at for at, column in enumerate(features) if _ANGLE_NAME.fullmatch(column.name))


def scaling_and_metric(
    features: list[RawColumn], values: Floats, row_of: Ints
) -> tuple[Scaling, Distance]:
    """An array or a CSV does not say what it holds, so the values are asked too."""
    kinds = {column.kind for column in features}
    if kinds == {Kind.COMPONENTS}:
        return "none", "euclidean"
    with np.errstate(all="ignore"):
        if kinds == {Kind.EMBEDDING} or _has_unit_rows(values):
            return "none", "cosine"
        components = _are_components(values, np.bincount(row_of[row_of >= 0]))
    return "none" if components else "adaptive", "euclidean"


def _has_unit_rows(values: Floats) -> bool:
    if values.shape[1] < _LEAST_EMBEDDING:
        return False
    excess = np.abs(np.einsum("ij,ij->i", values, values) - 1)
    return bool(np.fmax.reduce(excess) < 0.01 and np.fmin.reduce(values, axis=None) < 0)


def _are_components(values: Floats, repeats: Ints) -> bool:
    """Falling variance, with each column centred and orthogonal to the next far beyond chance."""
    if values.shape[1] < _LEAST_COMPONENTS:
        return False
    if (blank := np.isnan(values)).any():
        values = np.where(blank, 0, values)
    norms = np.sqrt(np.einsum("i,ij,ij->j", repeats, values, values))
    if not (np.all(norms[1:] < 1.01 * norms[:-1]) and norms[0] > 1.01 * norms[-1]):
        return False
    means = np.einsum("i,ij->j", repeats, values) / np.sqrt(repeats.sum()) / norms
    cosines = np.einsum("i,ij,ij->j", repeats, values[:, 1:], values[:, :-1])
    cosines /= norms[1:] * norms[:-1]
    chance = 1 / np.sqrt(repeats.sum())
    return bool(max(np.median(np.abs(means)), np.median(np.abs(cosines))) < chance / 50)
