"""What the method hands back. Rows here are the table's distinct rows."""

from dataclasses import dataclass

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.record.findings import Calibration, ConsensusCheck, Metrics, Search
from starfold.record.levels import Border, Branch


@dataclass(frozen=True)
class Consensus(ConsensusCheck):
    labels: Ints  # the cut's group for each row, ABSENT outside its subset


@dataclass(frozen=True)
class Levels:
    labels: Ints  # levels x rows, coarse to fine
    default: int
    tree: list[Branch]
    borders: list[Border]


@dataclass(frozen=True)
class Refits:
    labels: Ints  # refits x rows: NOISE, ABSENT where not drawn, else the refit's own group
    jaccard: Floats  # refits x groups: each group's best match, NaN if no member was drawn
    best_match: Ints  # refits x groups: the refit's group that gave it, NOISE if none
    own_support: Floats  # NaN for noise, and for a row that no refit drew
    unresolved: Floats


@dataclass(frozen=True, kw_only=True)
class Evidence:
    levels: Levels
    input_labels: Ints | None  # the default level's, if the method labelled the input's rows
    strengths: Floats
    map: Floats  # rows x 2, for the eye only
    search: Search | None
    method_metrics: Metrics
    refits: Refits
    refit_failures: int
    perturbed: bool  # by errors or a sampler, in the refits
    approximate: bool  # the neighbours
    consensus: Consensus | None  # None if the method cannot refit
    calibration: list[Calibration]

    @property
    def labels(self) -> Ints:
        return np.asarray(self.levels.labels[self.levels.default])
