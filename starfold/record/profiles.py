"""What the table's other columns, and its genes, say of the groups."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from starfold.base.arrays import Array

OTHER = "(other)"  # the rare categories of a column, pooled
LEAST_NAMED = 10  # rows; a rarer category explains nothing, and may be someone's name
_NAMES = "columns.names"


@dataclass(frozen=True)
class Trait:
    """Most of a group is of one category, and far fewer of the other rows are."""

    group: int
    category: str
    share: float  # of all the group's rows, blank ones included
    others_share: float


@dataclass(frozen=True)
class Profile:
    """A column that was no feature, by group. Lists by group end with the noise."""

    column: str
    kind: Literal["numeric", "categorical"]
    strength: float | None  # as a covariate's
    against: bool  # the groups should not follow it
    categories: list[str] = field(default_factory=list)
    counts: list[list[int]] = field(default_factory=list)  # by group, then by category
    traits: list[Trait] = field(default_factory=list)
    quartiles: list[tuple[float, float, float] | None] = field(default_factory=list)  # by group


@dataclass(frozen=True)
class Gene:
    name: str
    effect: float  # Cohen's d, above 0
    mean: float  # counts are first normalised for depth, and logged
    others_mean: float
    share: float  # of the cells in which it is above 0
    others_share: float


@dataclass(frozen=True)
class Markers:
    """The genes that are higher in a group, strongest first."""

    group: int
    versus: int | None  # the group across a border, or None for all other rows
    genes: list[Gene]


@dataclass(frozen=True)
class Word:
    """A word or phrase that marks a group's texts, or a column of a sparse matrix."""

    word: str  # in lower case, if from a text
    share: float  # of the group's rows, whose text holds it
    others_share: float


@dataclass(frozen=True, eq=False)
class OtherColumn:
    """A column that was no feature, with one entry for each input row."""

    name: str
    values: Array  # numbers with NaN for blanks, or places among `categories` with -1
    categories: list[str] | None = None


def column_arrays(columns: Iterable[OtherColumn]) -> dict[str, Array]:
    """Keyed by position, since a column's name may not suit a member of an archive."""
    arrays, names = {}, []
    for position, column in enumerate(columns):
        names.append(column.name)
        arrays[f"columns.{position}"] = column.values
        if column.categories is not None:
            arrays[f"columns.{position}.categories"] = np.array(column.categories, object)
    return arrays | {_NAMES: np.array(names, object)} if names else {}


def other_columns(arrays: Mapping[str, Array]) -> list[OtherColumn]:
    """Those of a full run. The slim form has none."""
    columns = []
    for position, name in enumerate(arrays.get(_NAMES, ())):
        categories = arrays.get(f"columns.{position}.categories")
        listed = None if categories is None else categories.tolist()
        columns.append(OtherColumn(name, arrays[f"columns.{position}"], listed))
    return columns
