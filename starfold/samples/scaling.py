"""From original units to the space in which distances are measured."""

from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import Floats
from starfold.base.config import Distance, Scaling

_SIGMAS_BETWEEN_QUARTILES = 1.349
_FARTHEST = 1e15  # under robust scaling, an outlier beyond this would overflow a float32 distance


@dataclass(frozen=True)
class Scaler:
    centre: Floats
    spread: Floats
    metric: Distance

    @classmethod
    def fit(cls, values: Floats, scaling: Scaling | None, metric: Distance | None) -> "Scaler":
        # Working from one of the values, in units of the range, keeps a small spread on a huge
        # offset, and keeps squares from overflowing.
        origin, unit = values[0], np.ptp(values, axis=0)
        unit[unit == 0] = 1
        shifted = (values - origin) / unit
        centre, spread = origin + shifted.mean(axis=0) * unit, shifted.std(axis=0) * unit
        if scaling == "robust":
            low, centre, high = np.percentile(values, (25, 50, 75), axis=0)
            spread = np.where(high > low, (high - low) / _SIGMAS_BETWEEN_QUARTILES, spread)
        elif scaling == "none":
            # One unit for all columns changes no neighbour, and keeps float32 in range.
            spread = np.full_like(spread, spread.max())
            centre = np.zeros_like(centre) if metric == "cosine" else centre
        return cls(centre, np.where(spread > 0, spread, 1), metric or "euclidean")

    def transform(self, values: Floats) -> Floats:
        points = np.clip((values - self.centre) / self.spread, -_FARTHEST, _FARTHEST)
        if self.metric == "cosine":  # among unit rows, Euclidean distance ranks as cosine does
            lengths = np.sqrt((points * points).sum(axis=1, keepdims=True))
            points /= np.where(lengths > 0, lengths, 1)
        return np.ascontiguousarray(points, np.float32)
