"""Every metric, by key and in the order in which reports show them."""

from collections.abc import Container
from dataclasses import dataclass

from starfold.catalogue import borders, calibration, consensus, indices, refits, search, table
from starfold.catalogue.types import Metric

METRICS: dict[str, Metric] = {
    metric.key: metric
    for module in (table, borders, calibration, search, refits, consensus, indices)
    for metric in module.METRICS
}


@dataclass(frozen=True)
class Section:
    short: str
    title: str
    prefixes: tuple[str, ...]  # a metric belongs to the first section that matches its key
    figures: tuple[str, ...] = ()  # beside its metrics, in a run's report and on their own pages

    @property
    def topic(self) -> str:
        return self.prefixes[0].removesuffix(".")


SECTIONS = (
    Section("Groups", "What was found", ("groups.",), ("map",)),
    Section("Borders", "Do the rows thin out between the groups?", ("borders.", "levels.")),
    Section(
        "Calibration",
        "Does the table beat copies without groups?",
        ("calibration.",),
        ("calibration", "copies"),
    ),
    Section("Score", "How good is the fit?", ("search.", "neighbours."), ("trials",)),
    Section("Refits", "Do the groups come back?", ("refits.",), ("recurrence", "support")),
    Section(
        "Consensus", "Do pairs of rows stay together?", ("consensus.",), ("association", "heat_map")
    ),
    Section("Classes", "Against known classes", ("truth.", "indices.external.")),
    Section("Covariates", "Against other columns", ("covariates.",)),
    Section("Indices", "Compactness and separation", ("indices.",)),
    Section("Table", "The table", ("table.",)),
)


def lookup(key: str) -> Metric:
    """Raises KeyError if the key is not catalogued."""
    return METRICS[key]


def by_section(keys: Container[str] = METRICS) -> dict[Section, list[Metric]]:
    """The catalogued metrics among `keys`, in their sections."""
    found: dict[Section, list[Metric]] = {section: [] for section in SECTIONS}
    for key, metric in METRICS.items():
        if key in keys:
            found[next(each for each in SECTIONS if key.startswith(each.prefixes))].append(metric)
    return {section: metrics for section, metrics in found.items() if metrics}
