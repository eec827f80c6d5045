"""The contents of `record.json` and `arrays.npz`."""

from dataclasses import dataclass, field
from typing import Literal

from starfold.base.arrays import Array
from starfold.base.config import Config
from starfold.record.findings import Calibration, ConsensusCheck, Metrics, Search, Verdict
from starfold.record.levels import Border, Branch, GroupStatus
from starfold.record.profiles import Markers, Profile, Word
from starfold.record.treatments import Cause, Treatment

FORMAT = 3
FIRM = 0.5  # own support: most refits keep the row with its group


@dataclass(frozen=True)
class Column:
    name: str
    role: Literal[
        "feature", "category", "id", "error", "known class", "audited", "covariate", "ignored"
    ]
    reason: str
    rows_lost: int = 0  # rows in which this column is blank or not finite


@dataclass(frozen=True)
class TableSummary:
    name: str
    checksum: str
    credit: str | None
    columns: list[Column]
    left_out: dict[str, int]  # rows, by reason
    where: str | None = None  # the user's cut

    def is_same(self, other: "TableSummary") -> bool:
        """Format 1 left out rows with blanks, so it lacks the part of a checksum after "+"."""
        shorter, longer = sorted((self.checksum, other.checksum), key=len)
        return shorter in (longer, longer.partition("+")[0])


@dataclass(frozen=True)
class Property:
    """One column within one group, in original units."""

    column: str
    median: float
    band: tuple[float, float] | None  # 5th to 95th percentile over the best-matching refit groups
    others_median: float | None
    effect: float | None  # Cliff's delta against all other rows: -1 all lower, 1 all higher


@dataclass(frozen=True)
class Group:
    label: int
    size: int  # input rows, repeats included
    recurrence: float | None  # None, like the next two, where nothing was refitted
    recurrence_band: tuple[float, float] | None
    own_support: float | None
    properties: list[Property]  # the columns that set the group apart most, strongest first
    typical_ids: list[str]  # empty in the slim form
    status: GroupStatus = "undecided"
    p: float | None = None  # that of its weakest border
    name: str | None = None  # the user's own, after an audit
    firm_rows: int | None = None  # those whose own support is at least FIRM, if refitted
    # From a column of sentences. The slim form has neither.
    words: list[Word] = field(default_factory=list)
    typical_texts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CrossTable:
    """Rows counted by group (noise last) and by known class."""

    classes: list[str]
    counts: list[list[int]]


@dataclass(frozen=True)
class Covariate:
    """How strongly the groups follow a column that was not a feature."""

    column: str
    kind: Literal["numeric", "categorical"]
    strength: float | None  # the share of variation that they have in common, 0 by chance


@dataclass(frozen=True)
class Provenance:
    command: str  # repeats the run
    started: str  # UTC, ISO 8601
    seconds: dict[str, float]  # by stage, and "total"
    jobs: int
    versions: dict[str, str]
    commit: str | None
    machine: str  # system and processor, never a host name


@dataclass(frozen=True, kw_only=True)
class Record:
    format: int = FORMAT
    verdict: Verdict
    metrics: Metrics
    flags: list[str]
    seed: int
    config: Config  # resolved: its scaling and metric are never None
    table: TableSummary
    treatments: list[Treatment] = field(default_factory=list)
    causes: list[Cause] = field(default_factory=list)
    method: Literal["search", "estimator", "labels"] = "search"
    clusterer: str | None  # the user's own, when `validate` made the run
    search: Search | None  # None for the other methods
    calibration: list[Calibration]  # empty when off
    consensus: ConsensusCheck | None = None  # None where nothing was refitted
    groups: list[Group]  # of the default level
    level: int = 0  # the default one
    tree: list[Branch] = field(default_factory=list)  # empty, like borders, from format 1
    borders: list[Border] = field(default_factory=list)
    cross_table: CrossTable | None = None
    covariates: list[Covariate] = field(default_factory=list)
    profiles: list[Profile] = field(default_factory=list)  # strongest first
    markers: list[Markers] = field(default_factory=list)
    provenance: Provenance
    fingerprint: str = ""  # equal for two runs of the same input, configuration and seed

    @property
    def group_names(self) -> list[str]:
        """Those of an audit's groups; none for any other run."""
        return [group.name for group in self.groups if group.name is not None]


@dataclass(frozen=True)
class Run:
    """A record with its arrays. The slim form has only `labels`, `levels` and `figure.*`."""

    record: Record
    arrays: dict[str, Array]
