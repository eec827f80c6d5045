"""The settings that the search may try."""

from dataclasses import dataclass

from starfold.engine.engines import Cut
from starfold.record.findings import Setting

SUBSET_SHARE = 0.8
MOST_NEIGHBOURS = 80
N_DESIGN_TRIALS = 17  # the libraries' defaults, then a Sobol design
_N_SIZES = 16
_LEAST_SIZE = 5

# Proposals are positions on these grids, so the last digits of Optuna's arithmetic cannot matter.
GRIDS: dict[str, tuple[float, ...]] = {
    "n_neighbors": (10, 14, 18, 24, 32, 44, 60, MOST_NEIGHBOURS),
    "min_dist": (0.0, 0.02, 0.05, 0.1),
    "n_components": (2, 3, 4, 6),
    "min_samples": (4, 7, 12, 20),
}


@dataclass(frozen=True)
class Probe:
    """One layout and its spanning tree, with the cuts to take from it."""

    n_neighbors: int
    min_dist: float
    n_components: int
    min_samples: int
    cuts: tuple[Cut, ...]

    @classmethod
    def of(cls, setting: Setting) -> "Probe":
        cut = setting.min_cluster_size, setting.selection_method
        shape = setting.n_neighbors, setting.min_dist, setting.n_components
        return cls(*shape, setting.min_samples, (cut,))

    @classmethod
    def at(cls, position: dict[str, int], rows: int) -> "Probe":
        k, min_dist, dimensions, samples = (GRIDS[name][position[name]] for name in GRIDS)
        return cls(int(k), min_dist, int(dimensions), int(samples), ladder(rows))

    def setting(self, cut: int) -> Setting:
        size, method = self.cuts[cut]
        shape = self.n_neighbors, self.min_dist, self.n_components
        return Setting(*shape, size, self.min_samples, method)


DEFAULT = Setting(15, 0.1, 2, 5, 5, "eom")


def ladder(rows: int) -> tuple[Cut, ...]:
    """Both selection methods at sizes that rise by equal factors to a quarter of the rows."""
    span = max(rows / 4 / _LEAST_SIZE, 1)
    sizes = {round(_LEAST_SIZE * span ** (step / (_N_SIZES - 1))) for step in range(_N_SIZES)}
    return tuple((size, method) for size in sorted(sizes) for method in ("eom", "leaf"))


def sobol_design(shifts: list[int]) -> list[dict[str, int]]:
    """The first 16 Sobol points as grid positions, each axis scrambled by a four-bit shift.

    scipy.stats has this too, but takes longer to import than a small table takes to search.
    """
    directions = ((8, 4, 2, 1), (8, 12, 10, 15), (8, 12, 6, 9), (8, 12, 2, 5))
    design = []
    for point in range(16):
        position = {}
        for (name, grid), numbers, sixteenths in zip(
            GRIDS.items(), directions, shifts, strict=True
        ):
            for bit, number in enumerate(numbers):
                sixteenths ^= number * (point >> bit & 1)
            position[name] = sixteenths * len(grid) // 16
        design.append(position)
    return design
