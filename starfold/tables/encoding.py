"""What turned an input that is no table of numbers into components, kept to repeat on new rows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np

from starfold.base.arrays import Array, Floats
from starfold.tables.cells import Kind, RawColumn

MOST_COMPONENTS = 64  # the default `max_dimensions`, so that nothing reduces them again


@dataclass(frozen=True, eq=False)
class Encoding(ABC):
    NAME: ClassVar[str]  # of its components, and of its arrays in a run

    @abstractmethod
    def components(self, data: Any) -> Floats:
        """Rows x components, with NaN for a row that has no place. No row affects another."""

    def columns(self, data: Any, kind: Kind, origin: str | None = None) -> list[RawColumn]:
        return [
            RawColumn(f"{self.NAME}[{at}]", cells, kind, self.NAME, origin=origin)
            for at, cells in enumerate(self.components(data).T)
        ]

    def arrays(self) -> dict[str, Array]:
        return {f"{self.NAME}.{name}": np.asarray(part) for name, part in vars(self).items()}

    @classmethod
    def stored_in(cls, arrays: Mapping[str, Array]) -> Self | None:
        keys = [f"{cls.NAME}.{field.name}" for field in fields(cls)]
        return cls(*(arrays[key] for key in keys if key in arrays)) if keys[0] in arrays else None
