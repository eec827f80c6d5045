"""How strongly the groups follow a column that was not a feature."""

import math

import numpy as np

from starfold.base.arrays import Array, Ints, cross_cells
from starfold.describe.ranks import centred_ranks
from starfold.record.schema import Covariate


def covariate(name: str, column: Array, labels: Ints) -> Covariate:
    """Rows that are noise, or that lack a value, take no part."""
    numeric = column.dtype.kind == "f"
    usable = (labels >= 0) & (~np.isnan(column) if numeric else column != "")
    groups = np.unique(labels[usable], return_inverse=True)[1]
    kinds, codes = categories(column[usable])
    strength = None
    if len(kinds) > 1 and 0 < groups.max() < len(groups) - 1:
        share = _explained_ranks(codes, groups) if numeric else _cramers_square(codes, groups)
        strength = min(max(share, 0.0), 1.0)
    return Covariate(name, "numeric" if numeric else "categorical", strength)


def categories(column: Array) -> tuple[list[str], Ints]:
    """The distinct values in order, and each row's place among them."""
    if column.dtype.kind == "f":
        distinct, codes = np.unique(column, return_inverse=True)
        return distinct.tolist(), codes
    # Hashing text is many times faster than sorting it.
    texts = column.tolist()
    place = {text: code for code, text in enumerate(sorted(set(texts), key=_two_before_ten))}
    return list(place), np.fromiter(map(place.__getitem__, texts), np.int64, len(texts))


def _two_before_ten(text: str) -> tuple[float, str]:
    return len(text) if text.isdigit() else math.inf, text


def _explained_ranks(codes: Ints, groups: Ints) -> float:
    """The share of the ranks' variance that lies between groups, less what chance gives."""
    counts, sizes = np.bincount(codes), np.bincount(groups)
    ranks = centred_ranks(np.arange(len(counts)), counts)
    between = _sum(np.square(np.bincount(groups, ranks[codes])) / sizes)
    unexplained = 1 - between / _sum(counts * np.square(ranks))
    return 1 - unexplained * (len(groups) - 1) / (len(groups) - len(sizes))


def _cramers_square(codes: Ints, groups: Ints) -> float:
    """Cramér's V squared, with Bergsma's correction: near 1 if either side fixes the other."""
    counts, sizes = np.bincount(codes), np.bincount(groups)
    code, group, together, _ = cross_cells(codes, groups)
    phi_square = _sum(np.square(together) / (counts[code] * sizes[group])) - 1
    freedoms = len(counts) - 1, len(sizes) - 1
    chance = math.prod(freedoms) / (len(groups) - 1)
    room = min(freedom - freedom**2 / (len(groups) - 1) for freedom in freedoms)
    return (phi_square - chance) / room if room > 0 else 0.0


def _sum(terms: Array) -> float:
    return math.fsum(terms.tolist())
