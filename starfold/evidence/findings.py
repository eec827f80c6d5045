"""What the method hands back. Rows here are the table's distinct rows."""

from dataclasses import dataclass

from starfold.base.arrays import Floats, Ints
from starfold.record.findings import Calibration, Metrics, Search


@dataclass(frozen=True)
class CoAssociation:
    within_association: float | None  # None without a pair of that kind
    between_association: float | None
    contrast: float | None


@dataclass(frozen=True)
class Consensus(CoAssociation):
    agreement: float
    labels: Ints  # the cut's group for each row, ABSENT outside its subset
    subsampled: bool
    n_rows: int
    bytes_used: int


@dataclass(frozen=True)
class Refits:
    labels: Ints  # refits x rows: NOISE, ABSENT where not drawn, else the refit's own group
    jaccard: Floats  # refits x groups: each group's best match, NaN if no member was drawn
    best_match: Ints  # refits x groups: the refit's group that gave it, NOISE if none
    own_support: Floats  # NaN for noise, and for a row that no refit drew
    unresolved: Floats


@dataclass(frozen=True, kw_only=True)
class Evidence:
    labels: Ints
    strengths: Floats
    map: Floats  # rows x 2, for the eye only
    search: Search | None
    method_metrics: Metrics
    refits: Refits
    refit_failures: int
    perturbed: bool  # by errors or a sampler, in the refits
    approximate: bool  # the neighbours
    consensus: Consensus
    calibration: list[Calibration]
