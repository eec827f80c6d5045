"""What every task of a run shares: the table, how to fit it, and work that is done only once."""

import threading
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from starfold.base import seeds
from starfold.base.arrays import NOISE, Floats, Ints
from starfold.base.config import Config, CopyFamily
from starfold.engine.engines import ENGINES, Engine
from starfold.engine.geometry import Geometry
from starfold.methods.estimator import fit_clusterer
from starfold.methods.search.space import MOST_NEIGHBOURS, SUBSET_SHARE, Sweep
from starfold.samples.copies import CopyModel
from starfold.samples.dependence import gaussian_factor
from starfold.samples.scaling import Scaler
from starfold.samples.score import NEIGHBOURS, Subset, SubsetFit

Value = TypeVar("Value")
Sampler = Callable[[Floats, np.random.Generator], Floats]

N_SUBSETS = 3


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
class Workspace:
    values: Floats  # distinct rows, in random order
    config: Config
    seed: int
    clusterer: Any = None
    errors: Floats | None = None
    sampler: Sampler | None = None
    memo: _Memo = field(default_factory=_Memo, init=False)

    @property
    def engine(self) -> Engine:
        return ENGINES[self.config.engine]()

    @property
    def sample(self) -> Floats:
        """The rows that the search and the calibration use."""
        return self.values[: self.config.sample_rows]

    def rows_of(self, copy: Copy | None) -> Floats:
        """A copy of the sample, or with None the sample itself."""
        if copy is None:
            return self.sample
        model = self.memo.get(copy.family, lambda: self._copy_model(copy.family))
        return model.draw_distinct(seeds.generator(self.seed, "copy", *copy))

    def _copy_model(self, family: CopyFamily) -> CopyModel:
        if family == "independent_marginals":
            return CopyModel.fit(self.sample, family)
        factor = self.memo.get("factor", lambda: gaussian_factor(self.sample))
        return CopyModel.fit(self.sample, family, factor)

    def scaled(self, values: Floats) -> Floats:
        return Scaler.fit(values, self.config.scaling, self.config.metric).transform(values)

    def cloud(self, values: Floats, n_neighbors: int, share: float = SUBSET_SHARE) -> Geometry:
        cloud = Geometry.of(self.scaled(values), max(n_neighbors, NEIGHBOURS), share, self.seed)
        # A user's clusterer or pipeline expects the table in its own units.
        return cloud if self.clusterer is None else replace(cloud, table=values)

    def whole_cloud(self) -> Geometry:
        depth = MOST_NEIGHBOURS if self.clusterer is None else NEIGHBOURS
        return self.memo.get("whole", lambda: self.cloud(self.values, depth))

    def draw(self, rows: int, *names: str | int) -> Ints:
        order = seeds.generator(self.seed, "subset", *names).permutation(rows)
        return np.sort(order[: round(SUBSET_SHARE * rows)])

    def subsets(self, copy: Copy | None, stage: str, n_neighbors: int) -> list[Subset]:
        cloud = self.cloud(self.rows_of(copy), n_neighbors)
        draws = (self.draw(len(cloud), stage, index) for index in range(N_SUBSETS))
        return [Subset.of(cloud, drawn, n_neighbors) for drawn in draws]

    def kept_subsets(self, copy: Copy | None, stage: str, n_neighbors: int) -> list[Subset]:
        key = copy, stage, n_neighbors
        return self.memo.get(key, lambda: self.subsets(*key))

    def layout(self, cloud: Geometry, probe: Sweep, *names: str | int) -> Floats:
        return self.engine.layout(cloud, probe.shape, seeds.derive(self.seed, "fit", *names))

    def label(self, cloud: Geometry, probe: Sweep, *names: str | int) -> Ints:
        """One fit, as cuts x rows."""
        if self.clusterer is not None:
            seed = seeds.derive(self.seed, "fit", *names)
            return fit_clusterer(self.clusterer, cloud.points, seed)[None]
        return self.engine.cuts(self.layout(cloud, probe, *names), probe.min_samples, probe.cuts)

    def try_label(self, cloud: Geometry, probe: Sweep, *names: str | int) -> tuple[Ints, bool]:
        """The labels, and whether the fit failed, in which case they are all noise."""
        try:
            return self.label(cloud, probe, *names), False
        except (ValueError, ArithmeticError, RuntimeError):
            return np.full((len(probe.cuts), len(cloud)), NOISE, np.int32), True

    def fits(self, subsets: list[Subset], probe: Sweep, *names: str | int) -> Iterator[SubsetFit]:
        for index, subset in enumerate(subsets):
            yield SubsetFit.of(subset, *self.try_label(subset.cloud, probe, *names, index))
