"""One column as a reader found it, and its cells as numbers or as text."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np

from starfold.base.arrays import Array, Floats, Ints
from starfold.base.labels import MISSING
from starfold.tables.precision import are_whole, as_printed

NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
BLANK = r"(?i)^(|na|n/a|#n/a|<na>|[-+]?nan|null|none|-+|\?|\.)$"
NO_CATEGORY = (*MISSING, "?", ".")  # but "none" is an answer
# Meant as numbers, but not safe to read: 1,234.5, 1,5, 12%, $3, 1D3 or 1.5 kg.
_DRESSED_NUMBER = (
    r"^[-+($€£ ]*(\d{1,3}([,' \x{a0}\x{202f}]\d{3})+([.,]\d+)?|\d{1,3}(\.\d{3})+(,\d+)?"
    r"|\d+([.,]\d+)?([dDeE][-+]?\d+)?)[ \x{a0}]?[%)€]?$"
    r"|^[-+]?\d+([.,]\d+[ \x{a0}]?|[ \x{a0}])[\pL°][\pL/²³]{0,5}$"
)
_LIMIT = r"^[<>≤≥~]=? ?[-+]?\.?\d"
_PADDED_SHARE = 0.05  # of the codes 000 to 999, a tenth start with 0; a slip of the finger is rarer
_GROUPED = re.compile(r"\D?[1-9]\d{0,2}[.,]\d{3}")


class Kind(StrEnum):
    """What a file's own types say of a column. Each value reads as a reason."""

    PLAIN = "numeric"
    INSTRUMENT = "time, scatter or another reading of the instrument"
    EMBEDDING = "an embedding"
    COMPONENTS = "components from obsm"
    ROW_NAMES = "the table's index"
    ANNOTATION = "an annotation from obs"
    CATEGORIES = "categories"
    TIME = "a time"
    POSITION = "a sky position"
    NOTES = "notes beside the table"
    DATES = "dates or times"
    GIVEN = "passed beside the table"
    OTHER = "neither single values nor lists of floats of one length"


@dataclass(frozen=True, eq=False)
class RawColumn:
    name: str
    cells: Any  # NumPy numbers, perhaps masked, or Arrow strings without nulls
    kind: Kind = Kind.PLAIN
    vector: str | None = None  # the vector-valued column of which this is one element
    decimal_comma: bool = False
    missing: tuple[str, ...] = ()  # the user's codes for a missing value
    origin: str | None = None  # a better reason for its role than its kind gives
    fault: str | None = None  # why it cannot be used, if the reader knows

    @property
    def reason(self) -> str:
        return self.origin or self.kind.value

    @cached_property
    def numbers(self) -> Floats:
        """float64, with NaN for blanks, words and missing-value codes.

        It may be a view of the user's array, so copy it before you change or keep it.
        """
        if self._typed:
            single = self.cells.dtype == np.float32
            numbers: Floats = np.ascontiguousarray(self.cells, np.float32 if single else np.float64)
            if hasattr(self.cells, "mask"):
                numbers = np.where(self.cells.mask, np.nan, numbers)
        else:
            numbers = self._parse()
        numbers = as_printed(numbers)
        if self.missing:
            numbers = np.where(np.isin(numbers, _numeric(self.missing)), np.nan, numbers)
        return numbers

    @cached_property
    def finite(self) -> Floats:
        usable = np.isfinite(self.numbers)
        return self.numbers if usable.all() else self.numbers[usable]

    @cached_property
    def words(self) -> Array:
        """The rows that hold neither a number nor a blank."""
        if self._typed or not np.isnan(self.numbers).any():
            return np.zeros(0, np.intp)
        word = ~(matches(self._plain, BLANK) | matches(self._plain, NUMBER))
        if self.missing:
            word &= ~_is_one_of(self._trimmed, self.missing)
        return np.flatnonzero(word)

    @cached_property
    def is_text(self) -> bool:
        """Whether it is a column of words, and not one of numbers with some strays."""
        if not self.words.size or not matches(self.cells, r"\d").any():
            return self.words.size > 0
        numeric = matches(self._trimmed, _DRESSED_NUMBER)
        if self.finite.size:
            numeric |= matches(self._trimmed, _LIMIT)
        dressed = int(numeric[self.words].sum())
        if self.words.size - dressed <= self.finite.size + dressed:
            return False
        # However often a measurement says "ND" or "<LOD", it has few words and many values.
        values = np.unique(self.finite).size
        return are_whole(self.finite) or values < 10 * len(set(self.text()[self.words]))

    @cached_property
    def is_flag(self) -> bool:
        """Whether it holds true and false, which read as 1 and 0."""
        if self._typed or not (flags := matches(self._trimmed, "(?i)^(true|false)$")).any():
            return False
        return bool(np.all(flags | matches(self._trimmed, BLANK)))

    @cached_property
    def is_whole(self) -> bool:
        return not self.words.size and self.finite.size > 0 and are_whole(self.finite)

    @property
    def is_code(self) -> bool:
        """Whether it holds digits that a float would damage: very many, or leading zeros."""
        if not self.is_whole:
            return False
        long = bool(np.abs(self.finite).max() >= 1e15)
        if self._typed:
            return long and self.cells.dtype.kind in "iu"
        if matches(self._trimmed, r"\d[.,eE]").any():
            return False
        padded = int(matches(self._trimmed, r"^0\d").sum())
        return long or padded > _PADDED_SHARE * self.finite.size

    def text(self) -> Array:
        """The cells as typed, with "" for blanks. As objects, so one long cell costs little."""
        if not self._typed:
            return np.array(self.cells.to_pylist(), dtype=object)
        cells = self.cells if self.cells.dtype.kind in "iu" else self.numbers
        blank = np.isnan(self.numbers)
        if self.is_whole and np.nanmax(np.abs(self.numbers)) < 2**53:
            cells = np.where(blank, 0, self.numbers).astype(np.int64)
        text = np.array(list(map(str, np.asarray(cells).tolist())), dtype=object)
        text[blank] = ""
        return text

    def labels(self, missing: tuple[str, ...] = MISSING) -> Array:
        """The cells as names of classes, with "" where missing. 1 and 1.0 are one class."""
        if not self._typed and self.is_whole and not (self.is_code or self.is_flag):
            return RawColumn(self.name, self.numbers).text()
        if self._typed:
            return self.text()
        text = np.array(self._trimmed.to_pylist(), dtype=object)
        text[_is_one_of(self._trimmed, missing + self.missing)] = ""
        return text

    @cached_property
    def spellings(self) -> tuple[list[str], Ints]:
        """As categories: the distinct cells in lower case, "" for a blank, and each row's place."""
        if self._typed:
            distinct, places = np.unique(self.numbers, return_inverse=True)
        else:
            encoded = self.cells.dictionary_encode()
            distinct, places = encoded.dictionary, to_numpy(encoded.indices)
        cells = replace(self, cells=distinct).labels(NO_CATEGORY)
        return [normalize("NFKC", cell).casefold().rstrip(".") for cell in cells], places

    @property
    def _typed(self) -> bool:
        return isinstance(self.cells, np.ndarray)

    @cached_property
    def _trimmed(self) -> Any:
        import pyarrow.compute as pc

        return pc.utf8_trim_whitespace(self.cells)

    @cached_property
    def _plain(self) -> Any:
        """The cells with a decimal point and an ASCII minus."""
        import pyarrow.compute as pc

        cells = pc.replace_substring(self._trimmed, "\N{MINUS SIGN}", "-")
        if self.is_flag:
            cells = pc.replace_substring(pc.utf8_lower(cells), "true", "1")
            return pc.replace_substring(cells, "false", "0")
        if self.decimal_comma:  # a point may then group thousands, so it must not parse
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "'"), ",", ".")
        return cells

    def _parse(self) -> Floats:
        import pyarrow as pa

        if not self.decimal_comma:
            with suppress(pa.ArrowInvalid):
                self.cells[:64].cast(pa.float64())  # Arrow is slow to fail on a long column
                return to_numpy(self.cells.cast(pa.float64())).copy()
        import pyarrow.compute as pc

        is_number = pc.match_substring_regex(self._plain, NUMBER)
        numbers = np.full(len(self.cells), np.nan)
        numbers[to_numpy(is_number)] = to_numpy(self._plain.filter(is_number).cast(pa.float64()))
        return numbers


def number_in(cell: str) -> float | None:
    plain = cell.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(plain) if re.match(NUMBER, plain) else None


def has_decimal_commas(rows: list[list[str]], separator: str) -> bool:
    """Under decimal commas 1.234 is refused, and otherwise 1,234: either may group thousands."""
    cells = [cell.strip() for row in rows for cell in row if number_in(cell) is not None]
    commas = [cell for cell in cells if "," in cell]
    points = [cell for cell in cells if "." in cell]
    if len(commas) > len(points):
        return separator == ";" or not all(map(_GROUPED.fullmatch, commas))
    if separator != ";" or not all(map(_GROUPED.fullmatch, points)):
        return False
    pointed = [{"." in c for c in column if c.strip()} for column in zip(*rows, strict=False)]
    return {True, False} in pointed  # 987 beside 1.234


def matches(strings: Any, pattern: str) -> Array:
    import pyarrow.compute as pc

    return to_numpy(pc.match_substring_regex(strings, pattern))


def _is_one_of(strings: Any, texts: tuple[str, ...]) -> Array:
    return matches(strings, "^({})$".format("|".join(map(re.escape, texts))))


def to_numpy(array: Any) -> Array:
    """From an Arrow array without nulls. Arrow's own method would import pandas."""
    if array.type == "bool":
        return to_numpy(array.cast("uint8")).astype(bool)
    return np.from_dlpack(array)


def _numeric(codes: tuple[str, ...]) -> list[float]:
    return [float(code) for code in codes if re.match(NUMBER, code)]
