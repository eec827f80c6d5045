"""Files as people and their tools save them give the clean file's scores, or name the cause."""

import csv
import io
import os
import stat
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from starfold import InputError
from starfold.indices.formats.phylip import read_phylip

FRAME = pd.DataFrame({"cluster": [1, 1, 2, 2, 2], "sample": ["s1", "s2", "s3", "s4", "s5"]})
PAIRS = FRAME.to_csv(sep="\t", header=False, index=False)
REFERENCE = "x s1\nx s2\nx s3\ny s4\ny s5\n"
POINTS = pd.DataFrame([[0, 1], [1, 0.5], [5, 5], [8, 6], [7, 9]], index=FRAME["sample"].tolist())
COORDS = POINTS.to_csv(sep="\t", header=False)
AS_R = {"quoting": csv.QUOTE_NONNUMERIC}


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(sep="\t", index=False, **AS_R),
        FRAME.to_csv(sep=" ", index_label=False, **AS_R),
        FRAME.to_csv(sep="\t"),
        FRAME.to_csv(index=False),
        FRAME.to_csv(sep=";", index=False, header=False) + ";\n;\n",
        FRAME[["sample", "cluster"]].to_csv(index=False, header=["Barcode", "seurat_clusters"]),
        FRAME.set_index("sample").rename_axis(None).to_csv(),
        "My clusters of May\t\n\n" + FRAME.to_csv(sep="\t", index=False, header=["label", "id"]),
        PAIRS.replace("\t", ", "),
        PAIRS.replace("1\t", "T\N{NO-BREAK SPACE}cell\t"),
        PAIRS.replace("1\t", "T cell\t").replace("2\t", "B cell\t"),
        PAIRS.replace("1\t", '"T cell" ').replace("2\t", "B "),
        PAIRS.replace("1\t", "#ff0000\t").replace("2\t", "#00ff00\t"),
        PAIRS.replace("1\t", "#T "),
        "#made by\n#cluster\tsample\n#1\ts3\n" + PAIRS,
        PAIRS.replace("\t", " ").replace("\n", " 0.5\n"),
        PAIRS.replace("\t", "\t\t"),
        PAIRS.replace("1\t", "a;b,c ").replace("2\t", "a;d,e "),
    ],
)
def test_pair_files(command, content):
    clean = command("p --other r", p=PAIRS, r=REFERENCE).stdout
    assert command("q --other r", q=content).stdout == clean
    assert command("q --coords x", x=COORDS).stdout == command("p --coords x").stdout
    if not content.startswith("#T"):  # only a target's names can settle this
        assert command("q --other q").stdout == command("p --other p").stdout


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("s1 s2 s3\ns4 s5 s6\n", "--input-format"),
        ("1 2 3\n4 5 6\n", "--input-format"),
        ("s1 s2\ns3 s4\n", "the members of a cluster"),
        ("s1 s2\ns3\n", "--input-format"),
        ("1 t1\t0.5\n2 t2\t0.7\n", "x lacks 2 of its 2 samples ('0.5', '0.7')"),
        ("s1 1\ns2 1\ns3 2\n", "if the samples come first"),
        ("k\t1\ts1\nk\t1\ts2\n", "--input-format long"),
        ("Group\tClusterID\tSampleID\nk\t1\ts1\nk\t2\ts2\n", "--input-format long"),
        ("id,leiden,louvain\ns1,1,1\n", "several columns"),
        ("Gruppe Probe\n" + PAIRS, "line 1: this may be a header"),
    ],
)
def test_another_layout_is_not_scored_as_pairs(command, content, message):
    outcome = command("p --coords x", p=content, x=COORDS)
    assert (outcome.code, outcome.stdout) == (1, "")
    assert message in outcome.stderr


def test_an_empty_label_keeps_its_place_under_a_header(command):
    scores = "sample\tcluster\tscore\ns1\t1\t9\ns2\t\t9\ns3\t2\t9\ns4\t2\t9\n"
    [row] = command("p --coords x --noise exclude", p=scores, x=COORDS).rows
    assert row["coverage"] == "0.750000"


def test_spaces_separate_beside_tabs_where_only_that_names_the_samples(command):
    mixed = PAIRS.replace("\t", " ").replace("\n", "\t0.5\n")
    clean = command("p --coords x", p=PAIRS, x=COORDS).stdout
    assert command("q --coords x", q=mixed).stdout == clean


def test_a_title_may_hold_a_number_but_a_faulty_first_sample_is_no_header(command):
    clean = command("p --coords x", p=PAIRS, x=COORDS).stdout
    assert command("p --coords y", y="2021\n" + COORDS).stdout == clean
    faulty = "id\ta\tb\ns1\tNA\tNA\n" + COORDS.partition("\n")[2]
    assert "line 2" in command("p --coords z", z=faulty).stderr


def test_a_stated_format_is_believed(command):
    assert command("p --other p --input-format pair", p="a b c\nd e f\n").code == 0
    assert command("p --coords x", p="1 s1 0.5\n2 s2 0.7\n", x=COORDS).code == 0


@pytest.mark.parametrize(
    "content",
    [
        POINTS.to_csv(sep="\t"),
        POINTS.to_csv(),
        POINTS.to_csv(sep=";", header=["x", "y"], index_label="name") + ";;\n",
        POINTS.to_csv(sep="\t", header=["x", "y"], index_label=False, **AS_R),
        "Points of May\n\n" + POINTS.to_csv(sep="\t", header=["x", "y"]),
        "".join(f"\t{line}\n" for line in COORDS.splitlines()),
        "#s9\tout\n" + COORDS,
        "\t" + COORDS,
    ],
)
def test_coordinate_files(command, content):
    clean = command("p --coords x", p=PAIRS, x=COORDS)
    assert command("p --coords x", x=content) == clean


def test_names_may_hold_spaces_and_start_with_a_hash(command):
    def renamed(text):
        return text.replace("s1", "#1").replace("s2", "E. coli K12")

    clean = command("p --coords x", p=PAIRS, x=COORDS)
    assert command("p --coords x", p=renamed(PAIRS), x=renamed(COORDS)) == clean


def test_accents_match_however_they_are_stored(command):
    clean = command("p --coords x", p=PAIRS, x=COORDS)
    apart, joined = "e\N{COMBINING ACUTE ACCENT}", "\N{LATIN SMALL LETTER E WITH ACUTE}"
    assert (
        command("p --coords x", p=PAIRS.replace("s", apart), x=COORDS.replace("s", joined)) == clean
    )


def phylip(names, layout, per_line=99):
    points = np.random.default_rng(0).normal(size=len(names))
    lines = [f"   {len(names)}"]
    for i, name in enumerate(names):
        row = np.abs(points - points[i])[: {"square": None, "diagonal": i + 1, "lower": i}[layout]]
        cells = [f" {x:.6f}" + "\n" * (j % per_line == per_line - 1) for j, x in enumerate(row)]
        lines.append(f"{name:10}{''.join(cells)}".rstrip())
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("layout", ["square", "diagonal", "lower"])
@pytest.mark.parametrize("name", ["t{}", "{}", "562.{}"])
def test_matrices_may_wrap_and_follow_blank_lines(command, layout, name):
    names = [name.format(at) for at in range(16)]
    pairs = "".join(f"c{at % 3} {each}\n" for at, each in enumerate(names))
    clean = command("p --matrix m", p=pairs, m=phylip(names, "square"))
    assert clean.code == 0
    for per_line in (3, 7, 99):
        assert command("p --matrix m", m="\n" + phylip(names, layout, per_line)).rows == clean.rows


def test_long_rows_are_read_as_short_ones_are(command, monkeypatch):
    names = [f"s{at}" for at in range(16)]
    pairs = "".join(f"c{at % 3} {each}\n" for at, each in enumerate(names))
    sound = phylip(names, "square")
    texts = sound, sound.replace(" ", " \t"), sound.rstrip() + "x"

    def outcomes():
        found = (command("p --matrix m", p=pairs, m=text) for text in texts)
        return [(each.code, each.stdout, each.stderr) for each in found]

    short = outcomes()
    assert [code for code, *_ in short] == [0, 0, 1]
    monkeypatch.setattr("starfold.indices.formats.phylip._LONG_ROW", 0)
    assert outcomes() == short


@pytest.mark.parametrize("layout", ["square", "diagonal"])
def test_a_title_is_not_a_matrix_s_first_row(command, layout):
    titled = phylip(FRAME["sample"], layout).replace("   5", "Distances", 1)
    assert "line 1: the lines below" in command("p --matrix m", p=PAIRS, m=titled).stderr


def test_group_names_stay_text_in_a_spreadsheet(command):
    names = ["=1+1", "@x", "-k", '"open', "-0.5", "k=2,eps=1"]
    batch = "".join(f"{name}\t{line}\n" for name in names for line in PAIRS.splitlines())
    table = command("p --input-format long --coords x", p=batch, x=COORDS).stdout
    read = [row[0] for row in csv.reader(io.StringIO(table), delimiter="\t")]
    assert read == ["Group", "'=1+1", "'@x", "'-k", '"open', "-0.5", "k=2,eps=1"]


def test_a_failed_write_changes_neither_output(command, monkeypatch):
    room = [1]

    def fill_up(_):
        if not room:
            raise OSError(28, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", fill_up)
    outcome = command("p --other p -o out --report page", p=PAIRS, out="kept", page="kept")
    assert "No space" in outcome.stderr
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "p": PAIRS,
        "out": "kept",
        "page": "kept",
    }


def test_outputs_are_known_under_any_name_and_keep_their_links_and_modes(command):
    command("p --other p -o out", p=PAIRS)
    Path("out").chmod(0o600)
    Path("link").symlink_to("out")
    Path("twin").hardlink_to("p")
    for outputs in ("-o new --report ./new", "-o out --report link", "-o twin"):
        assert command(f"p --other p {outputs}").code == 1
    assert command("p --coords x -o link", x=COORDS).code == 0
    assert Path("out").read_text().startswith("davies")
    assert stat.S_IMODE(Path("out").stat().st_mode) == 0o600


DISTANCES = np.abs(np.subtract.outer(*[np.array([0, 1.5, 7, 9.25, 12])] * 2))
PARTS = {
    "square": lambda i: slice(None),
    "lower": lambda i: slice(i),
    "lower with diagonal": lambda i: slice(i + 1),
}


@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("name", ["E. coli {}", "Strain {}", "Bacillus_{}"])
def test_strict_phylip_is_named_and_its_remedy_works(tmp_path, part, name):
    names = [name.format(i) for i in range(5)]
    rows = [" ".join(f"{x:.2f}" for x in row[PARTS[part](i)]) for i, row in enumerate(DISTANCES)]

    def read(line):
        (tmp_path / "m").write_text("    5\n" + "".join(map(line.format, names, rows)))
        return read_phylip(str(tmp_path / "m"), print)

    with pytest.raises(InputError, match="strict PHYLIP"):
        read("{:10}{}\n")
    matrix = read('"{}" {}\n')
    assert matrix.names == names
    assert np.array_equal(matrix.values, DISTANCES)


@pytest.mark.parametrize("rows", ["a 1 2\nb 3\nc\n", "a 0 1 2\nb 0 3\nc 0\n"])
def test_an_upper_triangle_is_named(command, rows):
    outcome = command("p --matrix m", p="x a\nx b\ny c\n", m=f"3\n{rows}")
    assert "m, line 3" in outcome.stderr and "upper triangle" in outcome.stderr


def test_a_sample_with_a_number_sign_and_a_space_is_no_comment(command):
    files = {"p": "sample,cluster\n# 1,a\ns2,a\ns3,b\n", "r": "x\t# 1\nx\ts2\ny\ts3\n"}
    assert command("p --other r", **files).rows[0]["ari"] == "1.000000"
