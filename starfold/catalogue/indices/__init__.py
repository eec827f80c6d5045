"""The partition indices."""

from starfold.catalogue.indices import coords, distance, external, scope

METRICS = (*external.METRICS, *scope.METRICS, *distance.METRICS, *coords.METRICS)
# By family and name, in the order of the columns that `eval partition` prints.
INDICES = {
    family: {metric.key.rpartition(".")[2]: metric for metric in module.METRICS}
    for family, module in (("external", external), ("distance", distance), ("coords", coords))
}
