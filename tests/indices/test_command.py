"""`starfold eval partition`: formats, options, errors and the report."""

import gzip
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from starfold.record.labels import labels_csv

PAIRS = "1\ta\n1\tb\n2\tc\n2\td\n"
POINTS = "a\t0\nb\t1\nc\t5\nd\t8\n"
SQUARE = "4\na 0 1 5 8\nb 1 0 4 7\nc 5 4 0 3\nd 8 7 3 0\n"


def long(**groups):
    """Each group gives the labels of the samples a, b, c, d; a dot leaves one out."""
    return "".join(
        f"{group}\t{label}\t{sample}\n"
        for group, labels in groups.items()
        for label, sample in zip(labels, "abcd", strict=True)
        if label != "."
    )


def test_the_table(command):
    assert command("p --coords x", p=PAIRS, x=POINTS).stdout == (
        "davies_bouldin\tcalinski_harabasz\tpbm\tball_hall\txie_beni\twemmert_gancarski\n"
        "0.333333\t14.400000\t81.000000\t1.250000\t0.034722\t0.824709\n"
    )


@pytest.mark.parametrize(
    ("arguments", "content"),
    [
        ("p", "\ufeffClusterID SampleID\r\n# note\r\n\r\nx  d 9\r\nx c\r\né a\r\né b"),
        ("p --input-format cluster", "# note\nd c\n \nb\ta\n"),
        ("stdin", PAIRS),
        ("p.gz", gzip.compress(PAIRS.encode(), mtime=0)),
    ],
)
def test_partition_spellings(command, arguments, content):
    clean = command("p --coords x", p=PAIRS, x=POINTS)
    assert command(f"{arguments} --coords x", content, **{"p": content, "p.gz": content}) == clean


def test_a_coordinates_header_and_extra_samples_are_skipped(command):
    messy = f"# note\nname\tx\nz\t1e9\n{POINTS}\t\n".replace("\n", "\t\r\n")
    assert command("p --coords x", p=PAIRS, x=messy) == command("p --coords x", x=POINTS)


@pytest.mark.parametrize(
    ("option", "content", "warning"),
    [
        ("--matrix", "a\nb 1\n\nc 5 4\nd 8 7 3\n", ""),
        ("--matrix", " 4 \nd 0\nc 3 0\nb 7 4 0\na 8 5 1 0\n", ""),
        ("--matrix", "a\nb 1 0\nc 5 4\nd 8 7 3\n", "line 2: surplus"),
        ("--matrix", "5\n7\na nan\nb -1 1\nc 0 5 4\nd 0 8 7 3\n", "row count"),
        ("--tree", "[x [y] \\]] (a:1, b:NaN[c],\n('c':-2, \"d\" :3e0,:9) 95[c]:4)root:7;\n", ""),
    ],
)
def test_distance_spellings(command, option, content, warning):
    outcome = command(f"p {option} m", p=PAIRS, m=content)
    assert outcome.stdout == command("p --matrix m", m=SQUARE).stdout
    assert warning in outcome.stderr
    assert bool(outcome.stderr) == bool(warning)


def test_leaf_names(command):
    partition = "g\t1\tit's\ng\t1\tx y_z\ng\t2\t(:)\ng\t2\tO'Hara\n"
    tree = "(('it''s', x y_z ),(\"(:)\",O'Hara));"
    outcome = command("p --tree t --input-format long", p=partition, t=tree)
    assert outcome.rows[0]["silhouette"] == "0.500000"


def test_tied_medoids_go_to_the_smallest_name(command):
    outcome = command("p --matrix m", p="1 b\n1 B\n2 c\n", m="b\nB 2\nc 8 10\n")
    assert outcome.rows[0]["davies_bouldin"] == "0.100000"


def test_a_batch_equals_its_groups_alone(command):
    groups = {"k2": "1122", "part": "11.2", "one": "1111", "k3": "1223", "apart": "1234"}
    interleaved = sorted(long(**groups).splitlines(keepends=True), key=lambda line: line[-2])
    batch = "Group\tClusterID\tSampleID\n".join(["", *interleaved])
    outcome = command("p --input-format long --matrix m", p=batch, m=SQUARE)
    assert outcome.rows == [
        command("p --input-format long --matrix m", p=long(**{name: labels})).rows[0]
        for name, labels in groups.items()
    ]
    assert "'one', 'apart'" in outcome.stderr


def test_no_singletons_removes_only_the_references(command):
    arguments = "p --truth r --input-format cluster --no-singletons"
    [row] = command(arguments, p="a b e\nc\nd\n", r="a b\nc d\ne\nf\n").rows
    assert (row["precision"], row["recall"]) == ("1.000000", "0.500000")
    assert "'typo'" in command(arguments, p="a b c d typo\n").stderr


def test_noise_on_either_side_is_excluded(command):
    files = {"p": PAIRS + "-1 e\n1 f\n", "r": PAIRS + "1 e\n-1 f\n"}
    [row] = command("p --other r --noise exclude", **files).rows
    assert (row["ari"], row["coverage"]) == ("1.000000", "0.666667")


def test_a_runs_labels(command):
    ids = ["=a", "b,b", "c", "d", "noise", "gone"]
    arrays = dict.fromkeys(("own_support", "unresolved", "strength"), np.ones(6)) | {
        "ids": np.array(ids),
        "labels": np.array([0, 0, 1, 1, -1, -2]),
        "levels": np.array([[0, 0, 1, 1, -1, -2]]),
        "map": np.zeros((2, 6)),
        "left_out": np.array([""] * 5 + ["blank"]),
    }
    points = "=a\t0\nb,b\t1\nc\t5\nd\t8\nnoise\t3\n"
    [row] = command("labels --coords x", labels=labels_csv(arrays), x=points).rows
    assert row == command("p --coords x", p=PAIRS, x=POINTS).rows[0] | {"coverage": "0.800000"}

    resaved = 'ID;Group;Own_support\n=a;0\nb,b;0\n;;\nc;1\n"d";1\nnoise;-1\ngone;\n'
    assert command("labels --coords x", labels=resaved, x=points).rows == [row]


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--other", "1 a\n\nb\n", "t, line 3: too few fields"),
        ("--other", PAIRS + "3 a\n", "t, line 5: sample 'a' is repeated (first on line 1)"),
        ("--other", PAIRS + "3 e\n", "t, line 5: p lacks 1 of its 5 samples ('e')"),
        ("--other", "1 A\n1 b\n", "p, line 1: t lacks 3 of its 4 samples ('a', 'c', 'd')"),
        ("--other", PAIRS.replace("2", "-1"), "t, line 3: the label -1"),
        ("--other", b"1 a\n1 \xe9\n", "t, line 2: this is not UTF-8"),
        ("--other", "# nothing\n", "t: there are no samples"),
        ("--other", "id,group,own_support\na,1\nb,(1)\n", "t, line 3: a line must start"),
        ("--coords", "a\t1\nb 2\n", "t, line 2: no values"),
        ("--coords", "a\t1\nb\t2\t3\n", "t, line 2: 2 values"),
        ("--coords", "a\t1\nb\t2,5\n", "t, line 2: '2,5' is not a number"),
        ("--coords", POINTS + "z\tinf\n", "t, line 5: a coordinate of 'z' is not finite"),
        ("--matrix", "5" + SQUARE[1:], "t: the first line counts 5"),
        ("--matrix", "1000000\n", "t, line 1: the distance indices take at most"),
        ("--matrix", SQUARE.replace("4 7", "4"), "t, line 3: the row is short"),
        ("--matrix", SQUARE.replace("4 7", "4 1_0"), "t, line 3: '1_0' is not a number"),
        ("--matrix", SQUARE.replace("4 7", "4 7.00001"), "t, line 5: the distance between 'd'"),
        ("--matrix", SQUARE.replace("7", "-7"), "between 'd' and 'b' is -7"),
        ("--matrix", SQUARE.replace("7", "inf"), "between 'd' and 'b' is inf"),
        ("--matrix", SQUARE.replace("4 0", "4 1"), "between 'c' and itself is 1"),
        ("--tree", "((a,b),\n(c,d);", "t, line 2: not a Newick tree"),
        ("--tree", "(a,b),(c,d);", "expected ';'"),
        ("--tree", "(a,b,c,d));", "expected ';'"),
        ("--tree", "(a,b,c,d);\n(a,b);", "t, line 2: more follows"),
        ("--tree", "(a:x,b,c,d);", "length 'x' is not a number"),
        ("--tree", "(a,'b,c,d);", "never closed"),
        ("--tree", "(a[,b,c,d);", "never closed"),
        ("--tree", "(a,b,c,d,\na);", "t, line 2: sample 'a' is repeated"),
        ("--tree", "((a,b)c,d);", "t lacks 1 of its 4 samples ('c')"),
        ("--tree", "", "no tree"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(command, option, content, message):
    outcome = command(f"p {option} t -o out --report page", p=PAIRS, t=content, out="kept")
    assert (outcome.code, outcome.stdout) == (1, "")
    assert message in outcome.stderr
    assert Path("out").read_text() == "kept"
    assert not Path("page").exists()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("p", 1, "exactly one target"),
        ("p --other p --coords p", 1, "--other and --coords"),
        ("p --tree p --no-singletons", 1, "needs --other"),
        ("stdin --other stdin", 1, "twice"),
        ("p --other absent", 1, "absent: cannot read"),
        ("p --other p -o p", 1, "also an input"),
        ("p --other p -o out --report absent/page", 1, "cannot write"),
        ("p --other p --other-format long", 2, "long"),
    ],
)
def test_bad_options(command, arguments, code, message):
    outcome = command(arguments, p=PAIRS, out="kept")
    assert (outcome.code, outcome.stdout) == (code, "")
    assert message in outcome.stderr
    assert (Path("p").read_text(), Path("out").read_text()) == (PAIRS, "kept")


def test_the_report_never_ranks_a_degenerate_group(command):
    batch = long(**{"one": "1111", "<b>&": "1122", "odd": "1212", "apart": "1234"})
    command("p --input-format long --coords x --report page -o out", p=batch, x=POINTS)
    page = Path("page").read_text()
    assert re.findall(r">best: ([^<]*)<", page) == ["&lt;b&gt;&amp;"] * 6
    assert "<b>&" not in page.replace("<b>&lt;", "")
    assert Path("out").read_text().count("\n") == 5


def test_the_report_of_one_partition(command):
    command("p --other p --report page", p=PAIRS)
    page = Path("page").read_text()
    assert "4 samples in 2 clusters" in page
    assert page.count("higher is better") == 12


def test_the_command_loads_no_heavy_library(command):
    command("p --matrix m", p=PAIRS, m=SQUARE)
    script = "import sys; from starfold.cli.main import app; app(standalone_mode=False)"
    arguments = ["eval", "partition", "p", "--matrix", "m", "--report", "page", "-o", "out"]
    done = subprocess.run(
        [sys.executable, "-c", f"{script}; print(*sys.modules)", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    heavy = {"numba", "scipy", "sklearn", "pandas", "optuna", "umap", "matplotlib"}
    assert "numpy" in done.stdout.split()
    assert not heavy & set(done.stdout.split())
