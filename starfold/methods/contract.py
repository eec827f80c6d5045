"""What a method is. The evidence stages know no more of one than this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from starfold.base.arrays import Floats, Ints
from starfold.base.workers import Dispatcher
from starfold.engine.geometry import Geometry
from starfold.engine.hierarchy import Cut
from starfold.points.sample import Sample
from starfold.record.findings import Metrics, Search


class Fitter(Protocol):
    """A method whose settings are fixed."""

    @property
    def n_neighbors(self) -> int:
        """How many neighbours of each row a fit reads from the geometry."""

    @property
    def n_partitions(self) -> int:
        """One, unless a fit is cut in several ways to be scored at each."""

    def fit(self, sample: Sample, geometry: Geometry, seed: int) -> Ints:
        """Labels for `sample.values[geometry.rows]`, as partitions x rows; -1 is noise."""


class Replay(NamedTuple):
    """A method's own test statistic: on the table, and the way to get it on a copy."""

    statistic: float
    repeat: Callable[[Sample], float]


@dataclass(frozen=True)
class Clustering:
    labels: Ints  # for the sample's rows
    fitter: Fitter | None  # repeats the method on a subset, if it can be repeated
    fitted_rows: int | None = None  # if a fit takes only the first rows, and the rest follow them
    finer: Ints | None = None  # the smallest groups that repeat, if the method knows
    revisable: bool = False  # whether peaks may become groups
    input_labels: Ints | None = None  # for the input's rows, where identical ones can differ
    names: Sequence[str] = ()  # of the groups
    # For so many rows: what the calibration scores, if not the fitter.
    panel: Callable[[int, int], Fitter] | None = None  # given its rows, and those of a group
    replay: Replay | None = None  # takes the panel's place
    strengths: Floats | None = None  # how firmly each row is held, if the method knows
    cut: Cut = (5, "eom")  # how finely the consensus of the refits is cut
    search: Search | None = None
    metrics: Metrics = field(default_factory=dict)


class Method(Protocol):
    def tune(self, sample: Sample, dispatcher: Dispatcher) -> Clustering:
        """Choose the settings for these rows, and label them."""
