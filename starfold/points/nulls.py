"""Null samples: structureless copies of a sample's search rows."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from starfold.base.arrays import Floats
from starfold.base.config import CopyFamily
from starfold.points.copies import CopyModel
from starfold.points.dependence import gaussian_factor
from starfold.points.sample import Sample
from starfold.points.scaling import Scaler


class Copy(NamedTuple):
    family: CopyFamily
    name: str


def null_sample(sample: Sample, copy: Copy | None) -> Sample:
    """With None, the search rows themselves."""
    if copy is None:
        return sample.search_rows
    model = sample.memo.get(copy.family, lambda: _model(sample, copy.family))
    placed = model.draw_distinct(sample.generator("copy", *copy))
    if _copies_components(sample, copy.family):
        points = placed.astype(np.float32)
        drawn = Sample(points, np.arange(len(points)), sample.config, sample.seed, short_lived=True)
        plain = Scaler(np.zeros(points.shape[1]), np.ones(points.shape[1]), "euclidean")
        return replace(drawn, fitted=plain, in_own_units=points.copy)
    in_own_units = partial(_unscaled, sample.search_rows, placed)
    return replace(sample.on_same_axes(placed, in_own_units), short_lived=True)


def cached_null_sample(sample: Sample, copy: Copy | None) -> Sample:
    """For a copy that several tasks use."""
    return sample.memo.get(("copy", copy), lambda: null_sample(sample, copy))


def _copies_components(sample: Sample, family: CopyFamily) -> bool:
    """Components are uncorrelated already, so it is the columns that are made independent."""
    by_column = sample.copies_columns or family == "independent_marginals"
    return sample.components is not None and not by_column


def _model(sample: Sample, family: CopyFamily) -> CopyModel:
    rows = sample.search_rows
    values = (rows.points if _copies_components(sample, family) else rows.placed).astype(float)
    if family == "independent_marginals":
        return CopyModel.fit(values, family)
    return CopyModel.fit(values, family, sample.memo.get("factor", lambda: gaussian_factor(values)))


def _unscaled(sample: Sample, placed: Floats) -> Floats:
    """`placed` in each column's own units, interpolated between the sample's rows."""

    sources = [sample.scaler.repeats.get(at, at) for at in range(placed.shape[1])]

    def scale(at: int, source: int) -> tuple[Floats, Floats]:
        order = np.argsort(sample.scaler.unwrapped(sample.values[:, source], source), kind="stable")
        return np.sort(sample.placed[:, source]), sample.values[order, at]

    scales = sample.memo.get("scales", lambda: [scale(*each) for each in enumerate(sources)])
    columns = placed.T[sources].astype(float)
    for column, known in zip(columns, scales, strict=True):
        order = np.argsort(column)  # sorted values are looked up several times faster
        column[order] = np.interp(column[order], *known)
    return np.ascontiguousarray(columns.T)
