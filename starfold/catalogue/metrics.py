"""Every metric, by key and in the order in which reports show them."""

from collections.abc import Iterable

from starfold.catalogue import calibration, consensus, indices, refits, search, table
from starfold.catalogue.types import Metric

METRICS = {
    metric.key: metric
    for module in (calibration, search, refits, consensus, table, indices)
    for metric in module.METRICS
}

# A metric belongs to the first section whose prefixes match its key.
_SECTIONS = {
    "The groups found": ("groups.",),
    "Calibration: does the table have groups?": ("calibration.",),
    "Search: how good is the setting?": ("search.", "neighbours."),
    "Refits: do the groups come back?": ("refits.",),
    "Consensus: do pairs of rows stay together?": ("consensus.",),
    "Against known classes": ("truth.", "indices.external."),
    "Against other columns": ("covariates.",),
    "Indices of compactness and separation": ("indices.",),
    "The table": ("table.",),
}


def lookup(key: str) -> Metric:
    """Raises KeyError if the key is not catalogued."""
    return METRICS[key]


def by_section(keys: Iterable[str] = METRICS) -> dict[str, list[Metric]]:
    """The catalogued metrics among `keys`, under their sections' titles."""
    wanted = set(keys)
    sections: dict[str, list[Metric]] = {title: [] for title in _SECTIONS}
    for key, metric in METRICS.items():
        if key in wanted:
            title = next(title for title, starts in _SECTIONS.items() if key.startswith(starts))
            sections[title].append(metric)
    return {title: metrics for title, metrics in sections.items() if metrics}
