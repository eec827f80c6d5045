"""Any text gives scores or an InputError, and what was written is what is read.

STARFOLD_FUZZ=20000 tries so many fresh examples, in place of a few fixed ones.
"""

import os
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from starfold.base.errors import InputError
from starfold.indices.formats.coordinates import read_coordinates
from starfold.indices.formats.newick import parse_newick, read_newick
from starfold.indices.formats.partitions import PartitionFile
from starfold.indices.formats.phylip import read_phylip
from starfold.indices.samples import Partition
from starfold.indices.scoring import score_partitions

AT_LENGTH = int(os.environ.get("STARFOLD_FUZZ", 0))
fuzz = settings(
    max_examples=AT_LENGTH or 60, derandomize=not AT_LENGTH, deadline=None, database=None
)
SCRAPS = [*"\"'\n\r\t ,;:#()[]\\\0\x0c\x1c\x85\xa0\ufeffé٣²-.ab012", "1e308", "nan", "1_0", "-1"]
SCRAPS += ["cluster", "sample", "id,group,own_support\n", "9" * 5000]
scraps = st.lists(st.sampled_from(SCRAPS), max_size=4).map("".join)
names = st.lists(st.text("ab12.é_|'-", min_size=1, max_size=3), min_size=2, max_size=7, unique=True)


def quiet(_):
    pass


def partitions(file_format):
    return lambda path: PartitionFile(path, file_format).partitions(["a", "b"], quiet)[0]


READERS = {
    "pair": (partitions(None), "cluster\tsample\n1\ta\n1\tb\n2\tc\n"),
    "csv": (partitions("pair"), ',cluster\n"a",1\nb,1\n'),
    "cluster": (partitions("cluster"), "a b\nc\n"),
    "long": (partitions("long"), "g\t1\ta\ng\t2\tb\n"),
    "coords": (read_coordinates, "\t0\t1\na\t0\t1\nb\t2\t3\nc\t4\t4\n"),
    "square": (lambda path: read_phylip(path, quiet), "3\na 0 1\n 2\nb 1 0 3\nc 2 3 0\n"),
    "lower": (lambda path: read_phylip(path, quiet), "a\nb 1\nc 2 3\n"),
    "tree": (read_newick, "((a:1,'b':2)x:1[c],c:3);"),
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzz") / "file"

    def save(text):
        path.write_bytes(text.encode())
        return str(path)

    return save


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("kind", READERS)
@fuzz
@given(edits=st.lists(st.tuples(st.integers(0, 40), st.integers(0, 6), scraps), max_size=4))
def test_a_damaged_file_gives_scores_or_an_input_error(saved, kind, edits):
    read, text = READERS[kind]
    for start, length, scrap in edits:
        text = text[:start] + scrap + text[start + length :]
    with suppress(InputError):
        target = read(saved(text))
        labels = np.arange(len(target.names)) % 2
        partition = Partition(source="p", names=target.names, labels=labels)
        [score] = score_partitions([partition], target, "cluster", False).scores
        assert score.samples == len(labels) or isinstance(target, Partition)


@fuzz
@given(names, st.sampled_from(["\t", " ", ",", ";"]), st.sampled_from(["{}", '"{}"']), st.data())
def test_no_pair_is_lost(saved, samples, separator, cell, data):
    label = st.sampled_from(["1", "01", "#1", "#x", "a", *["a b"] * (separator in "\t,;")])
    labels = [data.draw(label) for _ in samples]
    rows = zip(labels, samples, strict=True)
    text = "".join(separator.join(map(cell.format, row)) + "\n" for row in rows)
    with suppress(InputError):
        [found] = PartitionFile(saved(text), "pair").partitions(samples, quiet)
        if set(found.names) <= set(samples):  # or else matching with the target refuses it
            assert found.names == samples
            assert [found.clusters[code] for code in found.labels] == labels


@fuzz
@given(names, st.sampled_from([None, 0, 1]), st.integers(2, 8))
def test_a_matrix_is_read_as_written(saved, samples, beyond, per_line):
    values = np.abs(np.subtract.outer(*[np.arange(len(samples)) ** 2] * 2))
    lines = [str(len(samples))]
    for i, name in enumerate(samples):
        row = values[i, : None if beyond is None else i + beyond]
        cells = (f" {x}" + "\n" * (j % per_line == per_line - 1) for j, x in enumerate(row))
        lines.append(name + "".join(cells))
    matrix = read_phylip(saved("\n".join(lines)), quiet)
    assert matrix.names == samples
    np.testing.assert_array_equal(matrix.values, values)


@fuzz
@given(st.lists(scraps.filter(bool), min_size=1, max_size=6, unique=True))
def test_any_quoted_leaf_survives(samples):
    leaves = ["'{}':1".format(name.replace("'", "''")) for name in samples]
    ladder = "(" * (len(leaves) - 1) + leaves[0] + "".join(f",{leaf})" for leaf in leaves[1:])
    assert parse_newick(ladder + ";", "tree").names == samples
