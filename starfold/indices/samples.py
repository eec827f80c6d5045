"""Named samples, and what an input says about them."""

import unicodedata
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from starfold.base.arrays import Floats, Ints
from starfold.base.errors import InputError, listed

Noise = Literal["exclude", "singletons", "cluster"]


@dataclass(frozen=True, kw_only=True)
class Samples:
    source: str  # a file or an argument, as messages name it
    names: Sequence[Hashable]  # distinct; a range where the samples have only positions
    lines: Sequence[int] | None = None  # of each sample in the file

    def __post_init__(self) -> None:
        if isinstance(self.names, range) or len(self._positions) == len(self.names):
            return
        seen: dict[Hashable, int] = {}
        for at, name in enumerate(self.names):
            if (first := seen.setdefault(_composed(name), at)) != at:
                before = f" (first on line {self.lines[first]})" if self.lines else ""
                raise InputError(
                    f"{self.where(at)}: sample {quote(name)} is repeated{before}; give each once"
                )

    def where(self, position: int) -> str:
        return self.source if self.lines is None else f"{self.source}, line {self.lines[position]}"

    def locate(self, wanted: "Samples") -> Ints:
        """The position here of each wanted sample, or -1."""
        if wanted.names == self.names:
            return np.arange(len(self.names))
        return np.array([self._positions.get(_composed(name), -1) for name in wanted.names])

    def refuse_absence(self, positions: Ints, other: "Samples") -> None:
        """Stop if there are any `positions`, which are those of samples that `other` lacks."""
        if len(positions):
            names = listed((str(self.names[at])[:80] for at in positions), 5)
            raise InputError(
                f"{self.where(positions[0])}: {other.source} lacks {len(positions):,} of its "
                f"{len(self.names):,} samples ({names}); names must match exactly, case included"
            )

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return dict(zip(map(_composed, self.names), range(len(self.names)), strict=True))


@dataclass(frozen=True, kw_only=True)
class Partition(Samples):
    labels: Ints  # cluster numbers, NOISE or ABSENT
    clusters: Sequence[str] = ()  # by number, as a file names them
    group: str | None = None  # its name in a batch
    default_noise: Noise | None = None


@dataclass(frozen=True, kw_only=True)
class Coordinates(Samples):
    points: Floats


def _composed(name: Hashable) -> Hashable:
    """macOS writes an accent apart from its letter."""
    return unicodedata.normalize("NFC", name) if isinstance(name, str) else name


def quote(name: object) -> str:
    text = str(name)
    return repr(text if len(text) <= 80 else text[:77] + "...")
