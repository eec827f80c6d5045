"""How numbers and users' text are written, in the terminal and on pages alike."""

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import takewhile
from unicodedata import east_asian_width

from starfold.catalogue.types import Metric

UNDEFINED = "n/a"
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&$~]|(?<!\w)_|_(?!\w)")


def number(value: float | None) -> str:
    """Whole numbers in full; others to three digits, but to three decimals below 1."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if isinstance(value, int):
        return f"{value:,}"
    if value and not 0.001 <= abs(value) < 1e9:
        return f"{value:.3g}"
    decimals = 3 if abs(value) <= 1 else 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0
    return f"{value:z,.{decimals}f}"


def spreads(separation: float) -> str:
    return f"{separation:z.1f}" if separation < 10 else number(separation)


def measured(value: float, beside: float | None) -> str:
    """A value in a column's own units, to the digits that tell it from the one beside it."""
    closeness = abs(value / (value - beside)) if beside is not None and value != beside else 1
    digits = min(3 + int(math.log10(max(closeness, 1))), 15)
    whole_digits = len(f"{abs(value):.0f}") if abs(value) < 1e7 else 0
    return f"{value:z.{max(digits, whole_digits)}g}"


def to_scale(value: float, span: float) -> str:
    """For a column of values that spread over `span`: all get the same decimals."""
    if not 1e-4 < span < 1e9 or abs(value) >= 1e15:
        return measured(value, value - span)
    return f"{value:z.{max(2 - math.floor(math.log10(span)), 0)}f}"


def p_value(p: float | None) -> str:
    """Two digits, or three where rounding would land on the usual level of a test."""
    if p is None:
        return UNDEFINED
    if p < 1e-3:
        return f"{max(p, 1e-300):.0e}".replace("e-0", "e-")
    return f"{p:.3g}" if f"{p:.2g}" == "0.05" else f"{p:.2g}"


def percent(share: float | None) -> str:
    if share is None:
        return UNDEFINED
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def whole_percent(share: float) -> str:
    """Never 100% unless it is all."""
    return f"{share if share == 1 else min(share, 0.99):.0%}"


def reading(value: float | None, metric: Metric) -> str:
    """What this value of a metric without bands means, in a sentence."""
    if value is None or not math.isfinite(value):
        return ""
    return metric.reading.format(value=number(float(value)), percent=whole_percent(value))


def metric_value(value: float | None, metric: Metric) -> str:
    if value is None:
        return UNDEFINED
    if metric.key.endswith(".p"):
        return p_value(value)
    if metric.kind == "yes/no":
        return "yes" if value else "no"
    if metric.kind == "share":
        return percent(value)
    return number(int(value) if metric.kind == "count" else float(value))


def counted(count: float, noun: str, plural: str | None = None) -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 3) -> str:
    """As "a, b and c", or "a, b, c and 4 more"."""
    shown = [*items[:most], *[f"{len(items) - most:,} more"] * (len(items) > most)]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def label(text: str, width: int = 40) -> str:
    """Users' text for a tight place: without control characters, and cut in the middle."""
    text = "".join(character if character.isprintable() else " " for character in text)
    if columns(text) <= width:
        return text
    end = _fitting(text[::-1], (width - 1) // 3)[::-1]
    return f"{_fitting(text, width - 1 - columns(end))}…{end}"


def labels(names: Sequence[str], width: int = 40) -> list[str]:
    """Each as `label` cuts it, except that different names never read the same."""
    short = {name: label(name, width) for name in names}
    for alike in _alike(short):
        before, after = _shared(alike), _shared([name[::-1] for name in alike])
        for name in alike:
            # The part that differs, with what leads up to it and the rest of its word.
            begin, end = max(before - 2, 0), max(len(name) - after, before)
            end += len([*takewhile(str.isalnum, name[end : end + 4])])
            start = _fitting(name[:begin], width // 4)
            gap, tail = "…" * (len(start) < begin), "…" * (end < len(name))
            short[name] = label(f"{start}{gap}{name[begin:end]}{tail}", width)
    for alike in _alike(short):
        short |= {name: f"{short[name]} ({place})" for place, name in enumerate(alike, 1)}
    return [short[name] for name in names]


def escaped_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", label(text, 2000))


def markdown_table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    lines = (rows[0], ["---"] * len(rows[0]), *rows[1:])
    return "\n".join(f"| {' | '.join(map(escaped_markdown, line))} |" for line in lines)


def grid(rows: Iterable[Sequence[str]], right: Container[str] = ()) -> list[str]:
    """Indented lines that align, to the left but under the headings in `right`. Nothing wraps."""
    aligned = []
    for cells in zip(*rows, strict=True):
        width = max(map(columns, cells))
        pads = ((cell, " " * (width - columns(cell))) for cell in cells)
        aligned.append([pad + cell if cells[0] in right else cell + pad for cell, pad in pads])
    return ["  ".join(["", *cells]).rstrip() for cells in zip(*aligned, strict=True)]


def columns(text: str) -> int:
    """Its width in a terminal, where Chinese takes two columns to a character."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(character) in "WF" else 1 for character in text)


def _fitting(text: str, width: int) -> str:
    text = text[:width]
    while columns(text) > width:
        text = text[:-1]
    return text


def _shared(names: list[str]) -> int:
    """How many first characters they all have in common."""
    return len([*takewhile(lambda found: len(set(found)) == 1, zip(*names, strict=False))])


def _alike(short: dict[str, str]) -> list[list[str]]:
    names = defaultdict(list)
    for name, cut in short.items():
        names[cut].append(name)
    return [alike for alike in names.values() if len(alike) > 1]
