"""Named samples, and what an input says about them."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.errors import InputError

Noise = Literal["exclude", "singletons", "cluster"]


@dataclass(frozen=True, kw_only=True)
class Samples:
    source: str  # a file or an argument, as messages name it
    names: Sequence[Hashable]  # distinct; a range where the samples have only positions
    lines: Sequence[int] | None = None  # of each sample in the file

    def __post_init__(self) -> None:
        if isinstance(self.names, range) or len(set(self.names)) == len(self.names):
            return
        seen: dict[Hashable, int] = {}
        again = next(i for i, name in enumerate(self.names) if seen.setdefault(name, i) != i)
        name = self.names[again]
        first = f" (first on line {self.lines[seen[name]]})" if self.lines else ""
        raise InputError(
            f"{self.where(again)}: sample {quote(name)} is repeated{first}; give each sample once"
        )

    def where(self, position: int) -> str:
        return self.source if self.lines is None else f"{self.source}, line {self.lines[position]}"

    def locate(self, wanted: "Samples") -> Ints:
        """The position here of each wanted sample, or -1."""
        if wanted.names == self.names:
            return np.arange(len(self.names))
        found = np.array([self._positions.get(name, -1) for name in wanted.names], dtype=np.int64)
        if (found < 0).any():  # macOS writes an accent apart from its letter
            unmatched = np.setdiff1d(np.arange(len(self.names)), found).tolist()
            free = {_composed(self.names[at]): at for at in unmatched}
            for at in np.flatnonzero(found < 0).tolist():
                found[at] = free.pop(_composed(wanted.names[at]), -1)
        return found

    def refuse_absence(self, positions: Ints, other: "Samples") -> None:
        """Stop if there are any `positions`, which are those of samples that `other` lacks."""
        if len(positions):
            raise InputError(
                f"{self.where(positions[0])}: {other.source} lacks {len(positions):,} of its "
                f"{len(self.names):,} samples ({some(self.names[i] for i in positions[:6])}); "
                "names must match exactly, letter case included"
            )

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {name: position for position, name in enumerate(self.names)}


@dataclass(frozen=True, kw_only=True)
class Partition(Samples):
    labels: Ints  # cluster numbers, NOISE or ABSENT
    clusters: Sequence[str] = ()  # by number, as a file names them
    group: str | None = None  # its name in a batch
    default_noise: Noise | None = None

    def where(self, position: int) -> str:
        return super().where(position) + self._in_group

    @property
    def title(self) -> str:
        return self.source + self._in_group

    @property
    def _in_group(self) -> str:
        return "" if self.group is None else f", group {self.group!r}"


@dataclass(frozen=True, kw_only=True)
class Coordinates(Samples):
    points: Floats


def _composed(name: Hashable) -> Hashable:
    return unicodedata.normalize("NFC", name) if isinstance(name, str) else name


def some(names: Iterable[object]) -> str:
    """Up to five names for a message."""
    quoted = [quote(name) for name in names]
    return ", ".join(quoted[:5] + ["..."] * (len(quoted) > 5))


def quote(name: object) -> str:
    text = str(name)
    return repr(text if len(text) <= 80 else text[:77] + "...")
