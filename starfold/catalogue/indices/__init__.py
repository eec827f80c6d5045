"""The partition indices."""

from starfold.catalogue.indices import coords, distance, external, scope

METRICS = (*external.METRICS, *scope.METRICS, *distance.METRICS, *coords.METRICS)
