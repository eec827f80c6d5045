"""Every choice that changes a run's result."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec
import numpy as np

from starfold.base.errors import InputError, nearest

CopyFamily = Literal["unimodal_copula", "gaussian_copula", "independent_marginals"]
Scaling = Literal["adaptive", "standard", "robust", "none"]
Distance = Literal["euclidean", "cosine", "precomputed"]

BYTES_PER_PAIR = 16
N_FITS = 30  # that the default method pools into its groups
_LAYOUT_ROWS = 1000

_LEAST = {
    "min_rows": 5,
    "max_dimensions": 2,
    "n_trials": 1,
    "n_null_rescore": 0,
    "n_refits": 2,
    "n_null_max": 1,
    "consensus_check_rows": 2,
    "consensus_budget_bytes": 4 * BYTES_PER_PAIR,
    "sample_rows": 100,
    "target_group_size": 10,
    "n_groups": 2,
}


def _described(kind: Any) -> str:
    if get_origin(kind) is tuple:
        return f"a list of {_described(get_args(kind)[0])}"
    words = {int: "a whole number", float: "a number", bool: "true or false", type(None): "None"}
    return " or ".join(map(_described, get_args(kind))) or words.get(kind, repr(kind))


@dataclass(frozen=True, kw_only=True)
class Config:
    """The method's options. `docs/configuration.md` explains each."""

    engine: Literal["fast", "umap-learn"] = "fast"
    # None lets the table decide: embeddings and principal components are not rescaled.
    scaling: Scaling | None = None
    metric: Distance | None = None
    max_dimensions: int = 64
    min_rows: int = 50

    n_trials: int | None = None  # None lets `choice` decide
    gap_family: CopyFamily | None = "unimodal_copula"
    n_null_rescore: int = 3
    choice: Literal["typical", "gap"] = "typical"
    target_group_size: int | None = None
    n_groups: int | None = None
    sample_rows: int = 5_000

    n_refits: int = 32
    consensus_cut: Literal["average", "hdbscan"] = "average"
    consensus_budget_bytes: int = 512 * 2**20
    consensus_check_rows: int = 2048

    calibrate: bool = True
    null_families: tuple[CopyFamily, ...] = ("unimodal_copula", "gaussian_copula")
    null_procedure: Literal["panel", "design", "full_search"] = "panel"
    n_null_max: int = 19
    alpha: float = 0.05

    def __post_init__(self) -> None:
        for name, kind in get_type_hints(Config).items():
            value = getattr(self, name)
            try:
                plain = value.item() if isinstance(value, np.generic) else value
                object.__setattr__(self, name, msgspec.convert(plain, kind))
            except msgspec.ValidationError as error:
                raise InputError(f"{name} cannot be {value!r}; give {_described(kind)}") from error
        for name, least in _LEAST.items():
            if getattr(self, name) is not None and getattr(self, name) < least:
                raise InputError(f"{name} is {getattr(self, name)}; it must be at least {least}")
        if not 0 < self.alpha < 1:
            raise InputError(f"alpha is {self.alpha}; it must lie between 0 and 1")
        if self.metric == "precomputed" and self.scaling not in (None, "none"):
            raise InputError("scaling would change precomputed distances; leave it out")
        if self.n_groups and self.choice == "gap":
            raise InputError('choice="gap" finds its own number of groups; leave out n_groups')
        if not self.null_families:
            raise InputError("null_families is empty; name a family, or set calibrate to false")
        if self.consensus_check_rows > self.consensus_max_rows:
            raise InputError(
                f"consensus_check_rows is {self.consensus_check_rows}, but consensus_budget_bytes "
                f"allows {self.consensus_max_rows} rows; lower the first or raise the second"
            )

    @property
    def most_trials(self) -> int:
        """The default rule searches a narrower range than the published one."""
        return self.n_trials or (48 if self.choice == "gap" else 9)

    @property
    def fit_rows(self) -> int:
        """The published rule's one fit takes more, so that its smallest group has 50 rows."""
        return self.sample_rows * (8 if self.choice == "gap" else 1)

    def trial_rows(self, rows: int) -> int:
        """Of so many. The default rule takes only layouts from trials, and few rows rank those."""
        takes_sizes = self.choice == "gap" or self.target_group_size
        return min(rows, self.sample_rows, rows if takes_sizes else _LAYOUT_ROWS)

    @property
    def search_family(self) -> CopyFamily | None:
        """The family that gaps are taken over; None when settings are ranked by score alone."""
        return self.gap_family if self.n_null_rescore else None

    @property
    def revises(self) -> bool:
        """Whether peaks may change the search's labels: not if a rule or size was asked."""
        return self.choice == "typical" and not (self.target_group_size or self.n_groups)

    @property
    def consensus_max_rows(self) -> int:
        """The most rows whose dense consensus cut fits the memory budget."""
        return math.isqrt(self.consensus_budget_bytes // BYTES_PER_PAIR)

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Config":
        """Build from parsed TOML. That format has no null, so gap_family = "none" stands for it."""
        known = [field.name for field in fields(cls)]
        for name in values:
            if name not in known:
                raise InputError(
                    f"there is no option {name!r}; the nearest are {nearest(name, known)}"
                )
        if values.get("gap_family") == "none":
            values = {**values, "gap_family": None}
        return cls(**values)
