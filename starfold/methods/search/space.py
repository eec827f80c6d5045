"""The settings that the search may try."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from starfold.base.arrays import Ints
from starfold.engine.components import LAYOUT_DIMENSIONS
from starfold.engine.engines import ENGINES, UmapSettings
from starfold.engine.geometry import Geometry
from starfold.engine.hierarchy import Cut
from starfold.points.sample import MOST_NEIGHBOURS, SUBSET_SHARE, Sample
from starfold.record.findings import Setting

N_DESIGN_TRIALS = 17  # the libraries' defaults, then a Sobol design
_N_SIZES = 16
_LEAST_SIZE = 5
_MOST_MIN_SAMPLES = 200  # keeps core distances affordable on the largest tables

# Proposals snap to these grids, so the last digits of Optuna's arithmetic cannot matter.
GRIDS: dict[str, dict[str, tuple[Any, ...]]] = {
    # These layouts are cut at every size, so their neighbourhoods must suit the smallest groups.
    "typical": {
        "n_neighbors": (8, 11, 15),
        "min_dist": (0.0, 0.01),
        "n_components": (3, 4),
        "repulsion_strength": (0.25, 0.5, 1.0),
        "min_samples": (5,),
    },
    "gap": {
        "n_neighbors": (8, 11, 15, 21, 30, 42, 58, MOST_NEIGHBOURS),
        "min_dist": (0.0, 0.03, 0.1, 0.25),
        "n_components": (2, 3),
        "repulsion_strength": (0.1, 0.25, 0.5, 1.0),
        "min_samples": (5, 10, 20, 40),
    },
}
AXES = tuple(GRIDS["gap"])


@dataclass(frozen=True)
class Sweep:
    """The search's fitter: one layout and its spanning tree, with the cuts to take from it."""

    umap: UmapSettings | None  # None takes the leading principal components as they are
    min_samples: int
    cuts: tuple[Cut, ...]

    @property
    def n_neighbors(self) -> int:
        return (self.umap or UmapSettings()).n_neighbors

    @property
    def n_partitions(self) -> int:
        return len(self.cuts)

    def fit(self, sample: Sample, geometry: Geometry, seed: int) -> Ints:
        engine = ENGINES[sample.config.engine]()
        if self.umap is None:
            layout = np.ascontiguousarray(geometry.components[:LAYOUT_DIMENSIONS].T)
        else:
            layout = engine.layout(geometry, self.umap, seed)
        return engine.cuts(layout, self.min_samples, self.cuts)

    @classmethod
    def of(cls, setting: Setting) -> "Sweep":
        cut = setting.min_cluster_size, setting.selection_method
        return cls(umap_of(setting), setting.min_samples, (cut,))

    @classmethod
    def at(cls, position: dict[str, float], choice: str, rows: int) -> "Sweep":
        """The sweep at a position in the unit cube."""
        grids = GRIDS[choice].items()
        values = {name: grid[int(position[name] * len(grid))] for name, grid in grids}
        min_samples = values.pop("min_samples")
        return cls.swept(UmapSettings(**values), min_samples, rows)

    @classmethod
    def swept(cls, umap: UmapSettings, min_samples: int, rows: int) -> "Sweep":
        """A sweep cut along the whole ladder. In a small table its neighbourhoods stay local."""
        umap = umap._replace(n_neighbors=min(umap.n_neighbors, max(8, rows // 8)))
        return cls(umap, min(min_samples, max(3, rows // 15)), ladder(rows))

    def aimed_at(self, group_rows: float) -> "Sweep":
        """A sweep fine enough to keep a group of this many rows apart, even inside a larger one."""
        drawn = group_rows * SUBSET_SHARE
        neighbours = min(self.n_neighbors, max(8, round(drawn / 4)))
        sizes = sorted({max(3, round(drawn * share)) for share in (0.3, 0.4)})
        return Sweep(
            (self.umap or UmapSettings())._replace(n_neighbors=neighbours, n_components=3),
            min(self.min_samples, max(3, round(drawn / 8))),
            tuple((size, "leaf") for size in sizes),
        )

    def for_halves(self, rows: int) -> "Sweep":
        """Cut along a whole ladder, on half of so many rows."""
        umap = self.umap and self.umap._replace(
            n_neighbors=min(self.n_neighbors, max(6, rows // 24))
        )
        return Sweep(umap, self.min_samples, _half_ladder(rows))

    def resized(self, factor: float) -> "Sweep":
        return replace(self, cuts=tuple((max(round(n * factor), 3), how) for n, how in self.cuts))

    def at_cut(self, cut: int) -> "Sweep":
        return replace(self, cuts=(self.cuts[cut],))

    def setting(self, cut: int) -> Setting:
        size, method = self.cuts[cut]
        return Setting(
            **(self.umap or UmapSettings())._asdict(),
            min_cluster_size=size,
            min_samples=self.min_samples,
            selection_method=method,
        )


def umap_of(setting: Setting) -> UmapSettings:
    return UmapSettings(*(getattr(setting, name) for name in UmapSettings._fields))


def without_layout(rows: int) -> list[Sweep]:
    """For half of so many rows, in a table so flat that UMAP could only tear it."""
    return [Sweep(None, min_samples, _half_ladder(rows)) for min_samples in (8, 5, 3)]


DEFAULT = Setting(15, 0.1, 2, 5, 5, "eom")


def panel(rows: int, group_rows: int) -> Sweep:
    """The layout and its cuts which the calibration scores on a table and on its copies.

    Weak repulsion pinches the neck between two groups, and a larger min_dist keeps a smooth cloud
    from tearing. Its neighbourhoods shrink to fit small groups.
    """
    n_neighbors = min(30, max(group_rows, 8))
    return Sweep.swept(UmapSettings(n_neighbors, 0.25, 2, 0.25), n_neighbors * 2 // 3, rows)


def scaled(setting: Setting, factor: float, sample: Sample) -> Setting:
    """The setting for `factor` times as many rows of `sample`.

    The longer a table, the less a row's neighbourhood needs to hold for its groups to stay whole.
    """
    most = _MOST_MIN_SAMPLES * sample.most_neighbours // MOST_NEIGHBOURS
    return replace(
        setting,
        min_cluster_size=round(setting.min_cluster_size * factor),
        n_neighbors=min(setting.n_neighbors, sample.most_neighbours),
        min_samples=min(round(setting.min_samples * factor), max(most, setting.min_samples)),
    )


def ladder(rows: int, least: int = _LEAST_SIZE) -> tuple[Cut, ...]:
    """Both selection methods at sizes that rise by equal factors to a quarter of the rows."""
    span = max(rows / 4 / least, 1)
    sizes = {round(least * span ** (step / (_N_SIZES - 1))) for step in range(_N_SIZES)}
    return tuple((size, method) for size in sorted(sizes) for method in ("eom", "leaf"))


def _half_ladder(rows: int) -> tuple[Cut, ...]:
    """Excess of mass keeps a large group whole beside a small one, at any of a few sizes."""
    cuts = ladder(rows // 2, max(3, rows // 1500))
    return cuts[1::2] + cuts[::6]


def sobol_design(rng: np.random.Generator) -> list[dict[str, float]]:
    """The first 16 Sobol points in the unit cube, each axis scrambled by a random digital shift.

    scipy.stats has this too, but takes longer to import than a small table takes to search.
    """
    directions = ((8, 4, 2, 1), (8, 12, 10, 15), (8, 12, 6, 9), (8, 12, 2, 5), (8, 4, 2, 11))
    points = rng.integers(16, size=(1, len(directions)))
    for numbers in np.transpose(directions):
        points = np.r_[points, points ^ numbers]
    return [dict(zip(AXES, point, strict=True)) for point in ((points + 0.5) / 16).tolist()]
