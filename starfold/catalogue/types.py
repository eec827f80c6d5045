"""What the catalogue knows about a metric.

In every text, `backticks` mark code and a blank line starts a paragraph.
"""

from dataclasses import dataclass, replace
from typing import Literal

from starfold.base.config import Config
from starfold.catalogue.rules import Values, holds

_DEFAULT_LEVEL = {"calibration.alpha": Config.alpha}


@dataclass(frozen=True)
class Band:
    name: str
    level: Literal["strong", "middling", "weak"]
    rule: str  # such as "≥ 0.5 and < 0.9"
    reading: str
    decision: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Example:
    """A small case. The site runs `code`, a whole script, and shows it with what it prints."""

    story: str
    code: str


@dataclass(frozen=True)
class Reference:
    citation: str
    doi: str | None = None


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A number in a record. Reports show the first block of fields, and its page all of them."""

    key: str
    title: str
    question: str
    range: str = "0 or more"
    better: Literal["higher", "lower"] | None = None
    kind: Literal["number", "count", "share", "yes/no"] = "number"
    bands: tuple[Band, ...] = ()
    reading: str = ""  # where there are no bands: a sentence about its {value}, or its {percent}

    bands_source: str = "The bands are rules of thumb."
    explanation: str = ""
    example: Example | None = None
    formula: str = ""  # LaTeX, one equation to a line
    notation: str = ""  # what the formula's symbols mean, and its boundary rules
    misleads: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()

    def band(self, value: float | None, metrics: Values = _DEFAULT_LEVEL) -> Band | None:
        """The value's band. Give the run's `metrics` to hold a p-value to the run's own alpha."""
        return next((band for band in self.bands if holds(band.rule, metrics, value)), None)


def three_bands(
    low: float,
    high: float,
    *,
    strong: tuple[str, str],
    middling: tuple[str, str],
    weak: tuple[str, str],
    better: Literal["higher", "lower"] = "higher",
) -> tuple[Band, ...]:
    """Bands cut at two marks, which belong to the middle one. Each has (reading, decision)."""
    best, worst = (f"> {high}", f"< {low}") if better == "higher" else (f"< {low}", f"> {high}")
    return (
        Band("strong", "strong", best, *strong),
        Band("middling", "middling", f"≥ {low} and ≤ {high}", *middling),
        Band("weak", "weak", worst, *weak),
    )


def p_bands(*, strong: tuple[str, str], weak: tuple[str, str]) -> tuple[Band, ...]:
    """Bands cut at the run's own alpha. Each has (reading, decision)."""
    return (
        Band("strong", "strong", "≤ calibration.alpha", *strong),
        Band("weak", "weak", "> calibration.alpha", *weak),
    )


def count(key: str, title: str, question: str, explanation: str = "", *misleads: str) -> Metric:
    named = Metric(key=key, title=title, question=question, kind="count")
    return replace(named, explanation=explanation, misleads=misleads)


def yes_no(key: str, title: str, question: str, explanation: str = "", *misleads: str) -> Metric:
    return replace(
        count(key, title, question, explanation, *misleads), range="0 or 1", kind="yes/no"
    )
