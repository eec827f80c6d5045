"""Thresholds that both apply and print themselves, so the two cannot differ."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Values = Mapping[str, float | None]

_COMPARE = {
    "<": operator.lt,
    "≤": operator.le,
    "=": operator.eq,
    "≥": operator.ge,
    ">": operator.gt,
}


@dataclass(frozen=True)
class Limit:
    """A comparison with a number, or with another metric given by its key."""

    sign: Literal["<", "≤", "=", "≥", ">"]
    bound: float | str

    def admits(self, value: float | None, metrics: Values) -> bool:
        """An undefined number meets no limit."""
        bound = metrics.get(self.bound) if isinstance(self.bound, str) else self.bound
        return value is not None and bound is not None and bool(_COMPARE[self.sign](value, bound))

    def __str__(self) -> str:
        return f"{self.sign} {self.bound}"


@dataclass(frozen=True)
class Condition:
    """A limit on the metric `key`."""

    key: str
    limit: Limit

    def holds(self, metrics: Values) -> bool:
        return self.limit.admits(metrics.get(self.key), metrics)

    def __str__(self) -> str:
        return f"{self.key} {self.limit}"
