"""The partition indices."""

from starfold.catalogue.types import Metric

METRICS: tuple[Metric, ...] = ()
