"""Any text gives a table or an InputError, and no row goes missing on the way.

STARFOLD_FUZZ=20000 tries so many fresh examples, in place of a few fixed ones.
"""

import csv
import io
import os
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from starfold.base.errors import InputError
from starfold.tables.objects import read_object
from starfold.tables.options import DEFAULTS
from starfold.tables.prepare import prepare
from starfold.tables.readers.delimited import read_delimited
from starfold.tables.where import rows_where

AT_LENGTH = int(os.environ.get("STARFOLD_FUZZ", 0))
fuzz = settings(
    max_examples=AT_LENGTH or 100, derandomize=not AT_LENGTH, deadline=None, database=None
)
SCRAPS = [*'""\n\r\t,;| #\'\0\4\x1a\x0c\x85\ufeffé-.', "1", "2.5", "007", "NA", "1e999", "a", "<1"]
scraps = st.lists(st.sampled_from(SCRAPS), max_size=6).map("".join)
separators = st.sampled_from(",;\t|")
ROWS = [[f"{row}.25", f"{row * row % 17}.5", f"{row % 7}.75", "x"] for row in range(1, 31)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "t.csv"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_delimited(path)  # unwrapped, so that no fault hides as damage

    return read


@fuzz
@given(st.binary(max_size=60) | st.lists(scraps, max_size=20).map("".join))
def test_any_bytes_give_a_table_or_a_message(read, content):
    with suppress(InputError):
        raw = read(content)
        assert len(prepare(raw, DEFAULTS, 2, name="t").row_of) == raw.rows


@fuzz
@given(separators, st.integers(0, 3), st.lists(scraps, min_size=30, max_size=30))
def test_well_quoted_text_comes_back_whole(read, separator, position, notes):
    notes = ["n" + note.replace("\r", "") for note in notes]
    rows = [["a", "b", "c", "note"], *([*row[:3], n] for row, n in zip(ROWS, notes, strict=True))]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(
        row[position:] + row[:position] for row in rows
    )
    raw = read(text.getvalue())
    assert raw.find_one("note", "").text().tolist() == notes
    assert raw.find_one("a", "").text().tolist() == [row[0] for row in ROWS]


@fuzz
@given(
    separators | st.just(" "),
    st.integers(0, 3),
    st.dictionaries(st.tuples(st.integers(0, 29), st.integers(0, 3)), scraps, max_size=4),
)
def test_damage_to_some_rows_loses_no_other(read, separator, position, damage):
    rows = [[damage.get((i, j), cell) for j, cell in enumerate(row)] for i, row in enumerate(ROWS)]
    lines = (separator.join(row[position:] + row[:position]) for row in [list("abcd"), *rows])
    with suppress(InputError):
        raw = read("\n".join(lines))
        prepare(raw, DEFAULTS, 2, name="t")
        found = {cell for column in raw.columns for cell in column.text()}
        hit = {row for row, _ in damage}
        assert {row[0] for i, row in enumerate(ROWS) if i not in hit} <= found
        assert raw.rows >= 30 - sum("#" in scrap for scrap in damage.values())


FRAME = pd.DataFrame({"a": [1, 2, 3, np.nan], "b": [0, 1, 1, 0], "t": ["x", "y", "", "x"]})
WORDS = [
    *"abt()[],`'\"-+*/<>~&|.\\\n\0é",
    "==",
    "!=",
    " and ",
    " or ",
    " not ",
    " in ",
    "abs(",
    "1",
]
WORDS += [
    "present(",
    "column(",
    "'x'",
    "1e999",
    "9" * 400,
    "1j",
    "None",
    "True",
    "b''",
    "'\\ud800'",
]


@pytest.mark.filterwarnings("ignore")  # Python's own, on odd escapes
@fuzz
@given(st.lists(st.sampled_from(WORDS), max_size=9).map("".join) | st.text(max_size=9))
@example("a > 1\0")
@example("\udcff > 1")  # an argument that was not UTF-8
def test_any_cut_gives_rows_or_a_message(condition):
    with suppress(InputError):
        rows = rows_where(read_object(FRAME), condition)
        assert (rows.dtype, rows.shape) == (bool, (4,))


terms = st.recursive(
    st.sampled_from(["a", "b", "1", "2.5"]),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner),
    max_leaves=3,
)
conditions = st.recursive(
    st.builds("{} {} {}".format, terms, st.sampled_from(["<", "<=", "==", "!=", ">"]), terms),
    lambda inner: (
        st.builds("({}) {} ({})".format, inner, st.sampled_from(["and", "or"]), inner)
        | inner.map("not ({})".format)
    ),
    max_leaves=4,
)


@fuzz
@given(conditions)
def test_a_cut_agrees_with_python_on_full_rows(condition):
    full = FRAME[:3]
    expected = [eval(condition, {}, row) for row in full.to_dict("records")]
    assert rows_where(read_object(full), condition).tolist() == expected
