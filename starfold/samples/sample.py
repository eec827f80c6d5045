"""Some rows of a table, with all that methods and evidence ask of them."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from starfold.base import seeds
from starfold.base.arrays import Floats, Ints
from starfold.base.config import Config, CopyFamily
from starfold.base.errors import InputError
from starfold.engine.geometry import Geometry
from starfold.samples.copies import CopyModel
from starfold.samples.dependence import gaussian_factor
from starfold.samples.scaling import Scaler
from starfold.samples.score import NEIGHBOURS, Subset

Value = TypeVar("Value")
Sampler = Callable[[Floats, np.random.Generator], Floats]

N_SUBSETS = 3
SUBSET_SHARE = 0.8
MOST_NEIGHBOURS = 80


class Copy(NamedTuple):
    family: CopyFamily
    name: str


class _Memo:
    """Computes each value once, however many threads ask. Another process starts with none."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, threading.Lock] = {}
        self._values: dict[Hashable, Any] = {}

    def get(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                self._values[key] = compute()
            value: Value = self._values[key]
            return value

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return _Memo, ()


@dataclass(frozen=True, eq=False)
class Sample:
    """A table, a copy of one or a part of one. Each task of a run shares the first."""

    values: Floats  # distinct rows in their own units, in random order
    input_rows: Ints  # for each row as it was given, its row of `values`
    config: Config
    seed: int
    errors: Floats | None = None
    sampler: Sampler | None = None
    memo: _Memo = field(default_factory=_Memo, init=False)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def weights(self) -> Ints:
        """How many input rows each row stands for."""
        return np.bincount(self.input_rows, minlength=len(self))

    @property
    def points(self) -> Floats:
        """The rows in the space where distances are measured."""
        scaling, metric = self.config.scaling, self.config.metric
        return self.memo.get(
            "points", lambda: Scaler.fit(self.values, scaling, metric).transform(self.values)
        )

    @property
    def head(self) -> "Sample":
        """The rows that the search and the calibration use."""
        most = self.config.sample_rows
        if len(self) <= most:
            return self
        return self.memo.get("head", lambda: self.part(np.arange(most)))

    def copy(self, copy: Copy | None) -> "Sample":
        """A structureless copy of the head, or with None the head itself."""
        if copy is None:
            return self.head
        model = self.memo.get(copy.family, lambda: self._copy_model(copy.family))
        return self._holding(model.draw_distinct(self.generator("copy", *copy)))

    def redrawn(self, index: int) -> "Sample":
        """The rows as they could also have been measured; the sample itself if it is exact."""
        rng = self.generator("errors", index)
        if self.sampler is not None:
            values = np.asarray(self.sampler(self.values.copy(), rng), np.float64)
            if values.shape != self.values.shape or not np.isfinite(values).all():
                raise InputError(f"the sampler must return finite numbers, {self.values.shape}")
            return self._holding(values)
        if self.errors is not None:
            # The rounding drops the last digits of the rare draws that pass through libm.
            noise = rng.standard_normal(self.values.shape).round(4)
            return self._holding(self.values + self.errors * noise)
        return self

    def part(self, rows: Ints) -> "Sample":
        return self._holding(self.values[rows])

    def named(self, *names: str | int) -> "Sample":
        """The same rows, with seeds of their own."""
        return replace(self, seed=seeds.derive(self.seed, *names))

    def generator(self, *names: str | int) -> np.random.Generator:
        return seeds.generator(self.seed, *names)

    def fit_seed(self, *names: str | int) -> int:
        return seeds.derive(self.seed, "fit", *names)

    def geometry(self, n_neighbors: int = MOST_NEIGHBOURS) -> Geometry:
        depth = max(n_neighbors, NEIGHBOURS)
        return self.memo.get(
            ("geometry", depth), lambda: Geometry.of(self.points, depth, SUBSET_SHARE, self.seed)
        )

    def draw(self, *names: str | int) -> Ints:
        """The rows of one random subset."""
        order = self.generator("subset", *names).permutation(len(self))
        return np.sort(order[: round(SUBSET_SHARE * len(self))])

    def subsets(self, stage: str, n_neighbors: int) -> list[Subset]:
        """The subsets that a score compares."""

        def draw_all() -> list[Subset]:
            draws = (self.draw(stage, index) for index in range(N_SUBSETS))
            return [Subset.of(self.geometry(n_neighbors), drawn, n_neighbors) for drawn in draws]

        return self.memo.get(("subsets", stage, n_neighbors), draw_all)

    def kept_copy(self, copy: Copy | None) -> "Sample":
        """As `copy`, for one that several tasks use."""
        return self.memo.get(("copy", copy), lambda: self.copy(copy))

    def _holding(self, values: Floats) -> "Sample":
        return Sample(values, np.arange(len(values)), self.config, self.seed)

    def _copy_model(self, family: CopyFamily) -> CopyModel:
        values = self.head.values
        if family == "independent_marginals":
            return CopyModel.fit(values, family)
        factor = self.memo.get("factor", lambda: gaussian_factor(values))
        return CopyModel.fit(values, family, factor)
