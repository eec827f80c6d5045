"""Tolerances, measured from how far a case's runs spread over seeds."""

from collections.abc import Sequence
from decimal import ROUND_UP, Context
from itertools import combinations

from starfold.bench.differences import band_name, label_distance
from starfold.bench.entries import Tolerances
from starfold.record.schema import Run

# The next run often falls outside the range of a few, and a check tries scores of numbers at once.
_SAFETY = 2
_TWO_DIGITS = Context(prec=2, rounding=ROUND_UP)


def measure_tolerances(runs: Sequence[Run]) -> Tolerances:
    """Tolerances under which any of these runs would pass against any other."""
    records = [run.record for run in runs]
    metrics, bands = {}, []
    for key in records[0].metrics:
        values = [value for each in records if (value := each.metrics.get(key)) is not None]
        if len(set(values)) > 1:
            metrics[key] = _margin(max(values) - min(values))
            if len({band_name(key, each.metrics) for each in records} - {""}) > 1:
                bands.append(key)
    flags = [set(each.flags) for each in records]
    labels = combinations((run.arrays["labels"] for run in runs), 2)
    return Tolerances(
        labels=_margin(max(label_distance(a, b) for a, b in labels)),
        flags=sorted(set.union(*flags) - set.intersection(*flags)),
        bands=bands,
        metrics=metrics,
    )


def _margin(spread: float) -> float:
    return float(_TWO_DIGITS.create_decimal(f"{_SAFETY * spread:.12g}"))
