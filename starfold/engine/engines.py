"""The two engines, behind one interface."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from starfold.base import seeds
from starfold.base.arrays import NOISE, Floats, Ints
from starfold.base.errors import import_extra
from starfold.engine import hierarchy
from starfold.engine.geometry import Geometry
from starfold.engine.graph import attractions
from starfold.engine.hierarchy import Cut
from starfold.engine.layout import optimise

_START_JITTER = 0.1


class UmapSettings(NamedTuple):
    """UMAP's parameters, under its own names and with its defaults."""

    n_neighbors: int = 15  # counts the row itself
    min_dist: float = 0.1
    n_components: int = 2
    repulsion_strength: float = 1.0


class Engine(Protocol):
    def layout(self, geometry: Geometry, umap: UmapSettings, seed: int) -> Floats:
        """UMAP positions, rows x n_components."""

    def cuts(self, layout: Floats, min_samples: int, cuts: Sequence[Cut]) -> Ints:
        """HDBSCAN labels, cuts x rows."""

    def strengths(self, layout: Floats, min_samples: int, cut: Cut) -> tuple[Ints, Floats]:
        """HDBSCAN labels and membership strengths."""


class FastEngine:
    def layout(self, geometry: Geometry, umap: UmapSettings, seed: int) -> Floats:
        n_neighbors, min_dist, n_components, repulsion = umap
        noise = seeds.generator(seed, "start").random((n_components, len(geometry)), np.float32)
        start = (noise - np.float32(0.5)) * np.float32(_START_JITTER)
        start[: len(geometry.components)] += geometry.components[:n_components]
        index, distance, _ = geometry.neighbours
        slots = attractions(index, distance, n_neighbors - 1, seed)
        return optimise(start, slots, min_dist, repulsion, seed)

    def cuts(self, layout: Floats, min_samples: int, cuts: Sequence[Cut]) -> Ints:
        return hierarchy.cut_layout(layout, min_samples, cuts)

    def strengths(self, layout: Floats, min_samples: int, cut: Cut) -> tuple[Ints, Floats]:
        return hierarchy.cut_with_strengths(layout, min_samples, cut)


class ReferenceEngine:
    """umap-learn's classic optimiser and the hdbscan package."""

    def __init__(self) -> None:
        for module in ("umap", "hdbscan"):
            import_extra(module, "reference", "the umap-learn engine")

    def layout(self, geometry: Geometry, umap: UmapSettings, seed: int) -> Floats:
        from umap import UMAP

        index, distance = (each[:, : umap.n_neighbors - 1] for each in geometry.neighbours[:2])
        index = np.c_[np.arange(len(index), dtype=np.int32), index]
        model = UMAP(
            **umap._replace(n_neighbors=index.shape[1])._asdict(),
            precomputed_knn=(index, np.pad(distance, ((0, 0), (1, 0)))),
            compatibility_layout=True,
            random_state=seed,
            n_jobs=1,
        )
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return np.asarray(model.fit_transform(geometry.points))

    def cuts(self, layout: Floats, min_samples: int, cuts: Sequence[Cut]) -> Ints:
        from hdbscan.hdbscan_ import _tree_to_labels

        tree = self._fit(layout, min_samples, cuts[0]).single_linkage_tree_.to_numpy()
        labels = np.full((len(cuts), len(layout)), NOISE, np.int32)
        for row, (size, method) in zip(labels, cuts, strict=True):
            row[:] = _tree_to_labels(layout, tree, size, method)[0]
        return labels

    def strengths(self, layout: Floats, min_samples: int, cut: Cut) -> tuple[Ints, Floats]:
        model = self._fit(layout, min_samples, cut)
        return model.labels_.astype(np.int32), model.probabilities_

    def _fit(self, layout: Floats, min_samples: int, cut: Cut) -> Any:
        from hdbscan import HDBSCAN

        size, method = cut
        model = HDBSCAN(
            size,
            min_samples,
            cluster_selection_method=method,
            approx_min_span_tree=False,
            core_dist_n_jobs=1,
        )
        return model.fit(layout)


ENGINES: dict[str, type[Engine]] = {"fast": FastEngine, "umap-learn": ReferenceEngine}
