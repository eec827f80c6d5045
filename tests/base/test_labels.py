"""Audits, benchmarks and `eval` read labels alike."""

import numpy as np
import pandas as pd
import pytest

from starfold import InputError, evaluate
from starfold.base.labels import read_labels
from starfold.bench.methods import numbered
from starfold.indices.formats.partitions import PartitionFile
from starfold.run.audited import given_labels
from starfold.tables.load import load_table
from starfold.tables.options import TableOptions

EXPECTED = [0, 0, 1, 1, -1]
NOISE_AS_TEXT = ["NA", "", "noise", "Noise", "-1", "-1.0", "\N{MINUS SIGN}1", "nan", "Inf", "-3"]
IN_MEMORY = [
    *(["a", "a", "b", "b", noise] for noise in [*NOISE_AS_TEXT, None, np.nan, pd.NA, -1]),
    *(np.array([1, 1, 2, 2, noise]) for noise in (np.nan, np.inf, -np.inf, -1.0)),
    pd.Categorical(["a", "a", "b", "b", None]),
    pd.Series([1, 1, 2, 2, None], dtype="category"),
    pd.Series([1, 1, 2, 2, None], dtype="Int64"),
    np.ma.array([1, 1, 2, 2, 2], mask=[0, 0, 0, 0, 1]),
    np.ma.array(["a", "a", "b", "b", "A"], mask=[0, 0, 0, 0, 1]),
    np.array([b"a", b"a", b"b", b"b", b"noise"]),
    ["1", "1.0", " 2", "2.000e+00", "-1.000e+00"],
    ["\xe9t\xe9", "e\u0301te\u0301", "\xfc", "u\u0308", "NA"],
]


@pytest.mark.parametrize("labels", IN_MEMORY, ids=str)
def test_labels_in_memory_mean_the_same_everywhere(labels):
    assert numbered(labels, 5).tolist() == EXPECTED
    assert read_labels(read_labels(labels).text()).codes.tolist() == EXPECTED
    scores = evaluate(labels, truth=list("xxyyx"), noise="exclude")
    assert (scores["ari"], scores["coverage"]) == (1, 0.8)
    with pytest.raises(InputError, match="means noise"):
        evaluate(labels, truth=list("xxyyx"))


def saved_table(path, labels, /, **options):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["x", "y"])
    frame.assign(kind=np.resize(labels, 60)).to_csv(path / "table.csv", index=False)
    return load_table(path / "table.csv", TableOptions(**options))


@pytest.mark.parametrize("noise", NOISE_AS_TEXT)
@pytest.mark.parametrize("groups", ["1122", "aabb"])
def test_labels_in_files_mean_the_same_everywhere(groups, noise, tmp_path):
    labels, samples = [*groups, noise], [f"s{i}" for i in range(5)]
    table = saved_table(tmp_path, labels, labels="kind")
    assert given_labels(table).labels.tolist() == EXPECTED * 12
    for header, line in [("", "{0}\t{1}"), ("", "{0},{1}"), ("id\tcluster\n", "{1}\t{0}")]:
        (path := tmp_path / "pairs").write_text(
            header + "\n".join(map(line.format, labels, samples)), "utf-8"
        )
        (partition,) = PartitionFile(str(path), None).partitions(samples, print)
        assert (partition.names, partition.labels.tolist()) == (samples, EXPECTED)


@pytest.mark.parametrize(
    ("labels", "doubt"),
    [
        (["NA", "EU", "AS"], "'NA' could be a name"),
        (["NA", "EMEA", "APAC", "other"], "'NA' could be a name"),
        (["thin", "thick"] * 29 + ["Thin", "thick"], "differ only in letter case"),
        (["thin", "thin."], "a final mark"),
        (["thin", "\uff54hin"], "width"),
        (["T cell", "t cell"], "differ only in letter case"),
        (["A", "B"] * 29 + ["a", "B"], "differ only in letter case"),
    ],
)
def test_doubtful_labels_are_refused(labels, doubt, tmp_path):
    with pytest.raises(InputError, match=doubt):
        evaluate(labels, truth=range(len(labels)), noise="exclude")
    with pytest.raises(InputError, match=doubt):
        given_labels(saved_table(tmp_path, labels, labels="kind"))
    with pytest.raises(InputError, match=doubt):
        saved_table(tmp_path, labels, truth="kind")


def test_a_stated_missing_code_settles_na(tmp_path):
    table = saved_table(tmp_path, ["ALL", "AML", "NA"], truth="kind", missing="NA")
    assert table.truth[:3].tolist() == ["ALL", "AML", ""]


@pytest.mark.parametrize("names", [["AA", "Aa", "aa"], ["1", "1.0", "1.1", "1.10"], ["Na", "None"]])
def test_labels_that_only_look_alike_or_missing_are_groups(names):
    assert read_labels(names * 2).names == names
