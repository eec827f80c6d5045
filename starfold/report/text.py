"""How numbers and users' text are written, in the terminal and on pages alike."""

import math

from starfold.catalogue.types import Metric

UNDEFINED = "n/a"


def number(value: float | None) -> str:
    """Whole numbers in full; others to three decimals, or to three digits if tiny or huge."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if isinstance(value, int):
        return f"{value:,}"
    if value and not 0.001 <= abs(value) < 1e9:
        return f"{value:.3g}"
    return f"{value:z,.3f}" if abs(value) < 1000 else f"{value:,.0f}"


def measured(value: float, beside: float | None) -> str:
    """A value in a column's own units, with enough digits to tell it from the one beside it."""
    closeness = abs(value / (value - beside)) if beside is not None and value != beside else 1
    digits = min(3 + int(math.log10(max(closeness, 1))), 15)
    whole_digits = len(f"{abs(value):.0f}") if abs(value) < 1e7 else 0
    return f"{value:z.{max(digits, whole_digits)}g}"


def percent(share: float | None) -> str:
    return UNDEFINED if share is None else f"{share:.1%}"


def metric_value(value: float | None, metric: Metric) -> str:
    if value is None:
        return UNDEFINED
    if metric.kind == "yes/no":
        return "yes" if value else "no"
    if metric.kind == "share":
        return percent(value)
    return number(int(value) if metric.kind == "count" else float(value))


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def label(text: str, width: int = 40) -> str:
    """Users' text for a tight place: cut short, and without control characters."""
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= width else text[: width - 1] + "…"
