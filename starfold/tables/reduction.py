"""Principal components of the most variable genes, as single-cell work usually takes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from starfold.base import portable
from starfold.base.arrays import Array, Floats, Ints
from starfold.base.errors import InputError, listed
from starfold.tables.genes import LEVEL_BITS, Genes, Units

COMPONENTS = "gene_pca"
MOST_GENES = 2000
MOST_COMPONENTS = 30
_SPARE_AXES = 10  # so that the last components settle too
_ITERATIONS = 7
_BINS = 20
AXIS_BITS = 53 - LEVEL_BITS - 23  # a sum over 2**23 cells stays exact
_MOST_SIGMAS = 10  # at which a scaled gene is clipped, as in scanpy's tutorial
_PARTS = ("layer", "units", "genes", "means", "axes", "ceilings")


@dataclass(frozen=True, eq=False)
class Reduction:
    layer: str
    units: Units
    genes: list[str]
    means: Floats  # in steps
    axes: Floats  # components x genes, with each gene's scale in them
    ceilings: Floats  # in steps; a gene is clipped at its ceiling

    @classmethod
    def fit(cls, genes: Genes, cells: Array, excluded: set[str]) -> "Reduction":
        """On the cells in this mask."""
        from scipy.sparse import vstack

        cells = cells & (genes.depths != 0)
        units, count = genes.units(cells), max(int(cells.sum()), 1)
        sums, squares = np.zeros((2, len(genes.ids)))
        for some, block in genes.blocks(units):
            block = block[cells[some]]
            sums += np.bincount(block.indices, block.data, len(sums))
            squares += np.bincount(block.indices, np.square(block.data), len(sums))
        means = sums / count
        variances = squares / count - np.square(means)
        variances[[name in excluded for name in genes.ids]] = 0
        if len(chosen := _most_variable(means, variances)) < 2:
            raise InputError(f"under 2 genes of {genes.layer} vary among the cells that are used")
        matrix = vstack([block[cells[some]][:, chosen] for some, block in genes.blocks(units)])
        scales, ceilings = np.ones(len(chosen)), np.full(len(chosen), np.inf)
        if genes.are_counts:  # unscaled, the markers of a rare type add too little variance to show
            sigmas = np.sqrt(variances[chosen])
            scales = 1 / (sigmas * units.step)
            ceilings = np.ceil(means[chosen] + _MOST_SIGMAS * sigmas)
        matrix = _clipped(matrix.tocsr(), ceilings)
        means = np.bincount(matrix.indices, matrix.data, len(chosen)) / count
        names = [genes.ids[gene] for gene in chosen]
        _, axes = principal_axes(matrix, means, scales, MOST_COMPONENTS + _SPARE_AXES, _ITERATIONS)
        return cls(genes.layer, units, names, means, axes[:MOST_COMPONENTS] * scales, ceilings)

    def components(self, genes: Genes) -> dict[str, Floats]:
        """For the fitted cells or new ones. A cell with no counts is blank."""
        place = {name: position for position, name in enumerate(genes.ids)}
        if absent := [name for name in self.genes if name not in place]:
            raise InputError(f"the new cells lack the genes {listed(absent, 4)}; give them all")
        if self.units.depth and not genes.are_counts:
            raise InputError(f"the fitted {self.layer} held raw counts; give new cells as counts")
        places = [place[name] for name in self.genes]
        axes, step = portable.on_grid(self.axes.T, AXIS_BITS)
        blocks = (block[:, places] for _, block in genes.blocks(self.units))
        scores = np.vstack([_clipped(block, self.ceilings) @ axes for block in blocks])
        scores = (scores - _weighted_sums(axes, self.means)) * (step * self.units.step)
        scores[genes.depths == 0] = np.nan
        return {f"{COMPONENTS}[{i}]": cells for i, cells in enumerate(scores.T)}

    def arrays(self) -> dict[str, Array]:
        layer, genes = np.array([self.layer], object), np.array(self.genes, object)
        parts = layer, np.array(self.units, float), genes, self.means, self.axes, self.ceilings
        return {f"reduction.{name}": part for name, part in zip(_PARTS, parts, strict=True)}

    @classmethod
    def stored_in(cls, arrays: Mapping[str, Array]) -> "Reduction | None":
        if "reduction.axes" not in arrays:
            return None
        layer, units, genes, means, axes = (arrays[f"reduction.{name}"] for name in _PARTS[:-1])
        ceilings = arrays.get("reduction.ceilings", np.full(len(genes), np.inf))
        return cls(layer[0], Units(*units), genes.tolist(), means, axes, ceilings)


def _clipped(matrix: Any, ceilings: Floats) -> Any:
    """Clips each column of a CSR matrix in place."""
    np.minimum(matrix.data, ceilings[matrix.indices], out=matrix.data)
    return matrix


def _most_variable(means: Floats, variances: Floats) -> Ints:
    """By each gene's variance beside that of genes with a similar mean."""
    varying = np.flatnonzero(variances > 1e-9 * np.square(means))
    if len(varying) <= MOST_GENES:
        return varying
    excess = np.zeros(len(means))
    for similar in np.array_split(varying[np.argsort(means[varying], kind="stable")], _BINS):
        dispersions = variances[similar] / np.maximum(np.abs(means[similar]), 1e-9)
        spread = float(np.std(dispersions)) or 1
        excess[similar] = (dispersions - np.median(dispersions)) / spread
    return np.sort(varying[np.argsort(-excess[varying], kind="stable")[:MOST_GENES]])


def principal_axes(
    matrix: Any, means: Floats, scales: Floats, count: int, steps: int
) -> tuple[Floats, Floats]:
    """Sums of squares, and axes x columns. The matrix is centred and scaled only in products."""
    from starfold.base.eigen import leading_eigenpairs  # numba is slow to import

    def times_scatter(axes: Floats) -> Floats:
        whole, step = portable.on_grid((axes * scales).T, AXIS_BITS)
        scores, unit = portable.on_grid(matrix @ whole - _weighted_sums(whole, means), AXIS_BITS)
        scatter = matrix.T @ scores - means[:, None] * scores.sum(axis=0)
        return np.ascontiguousarray(scatter.T * (scales * step * unit))

    return leading_eigenpairs(times_scatter, count, len(means), steps)


def _weighted_sums(axes: Floats, means: Floats) -> Floats:
    sums: Floats = (np.ascontiguousarray(axes) * means[:, None]).sum(axis=0)
    return sums
