import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from starfold.base.config import Config
from starfold.base.errors import InputError
from starfold.bench.suite import read_suite
from starfold.points import score
from starfold.record.store import read_run

SUITE, TABLE = Path("bench/suite.toml"), Path("data/stars.csv")


def alter_record(folder, change):
    record = json.loads((folder / "record.json").read_text())
    change(record)
    (folder / "record.json").write_text(json.dumps(record))


def shift_metric(folder, key, by):
    alter_record(folder, lambda r: r["metrics"].update({key: r["metrics"][key] + by}))


def alter_one_label(folder):
    arrays = read_run(folder).arrays
    arrays["labels"][7] = 0 if arrays["labels"][7] else 1
    np.savez(folder / "arrays.npz", **arrays)


def edit_suite(old, new):
    assert old in SUITE.read_text()
    SUITE.write_text(SUITE.read_text().replace(old, new))


def tolerate(text):
    SUITE.write_text(f"{SUITE.read_text()}\n[cases.stars.tolerances]\n{text}\n")


def test_a_clean_clone_passes(baseline, starfold):
    result = starfold("check", "--jobs", 1)
    assert result.exit_code == 0
    assert f"stars: passed: equal to {baseline.name}" in result.stdout


def test_a_moved_file_is_still_the_same_table(baseline, starfold):
    Path("data").rename("tables")
    edit_suite("data/", "tables/")
    assert starfold("check").exit_code == 0


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda r: r["metrics"].update({"search.score": 0.01}), "weak -> "),
        (lambda r: r["metrics"].update({"search.score": None}), "undefined"),
        (lambda r: r["metrics"].update({"calibration.p": 0.5}), "undefined"),
        (lambda r: r["metrics"].update({"search.retired": 1}), "search.retired"),
        (lambda r: r["metrics"].pop("groups.count"), "groups.count"),
        (lambda r: r.update(verdict="not_supported"), "verdict"),
        (lambda r: r["flags"].remove("null_not_run"), "flag null_not_run"),
        (lambda r: r["groups"][1].update(recurrence=0.123), "groups[1].recurrence"),
        (lambda r: r["borders"][0].update(status="continuous"), "borders[0].status"),
        (lambda r: r["borders"][0].update(p=0.123), "borders[0].p"),
        (lambda r: r["tree"][0].update(status="slice"), "tree[0].status"),
        (lambda r: r.update(level=7), "level  "),
        (lambda r: r["search"]["trials"][2].update(score=0.123), "search.trials[2].score"),
    ],
)
def test_one_altered_entry_fails(baseline, starfold, change, named):
    alter_record(baseline, change)
    result = starfold("check")
    assert result.exit_code == 3
    assert "1 difference from" in result.stdout
    assert named in result.stdout


def test_the_last_bit_of_a_metric_counts_and_versions_are_named(baseline, starfold):
    shift_metric(baseline, "search.score", 2e-16)
    alter_record(baseline, lambda r: r["provenance"]["versions"].update(numpy="1.0"))
    result = starfold("check")
    assert result.exit_code == 3
    _, before, after, *_ = result.stdout.splitlines()[2].split()
    assert float(before) > float(after)
    assert f"Versions differ: numpy 1.0 -> {np.__version__}" in result.stdout


def test_one_altered_label_fails(baseline, starfold):
    alter_one_label(baseline)
    result = starfold("check")
    assert result.exit_code == 3
    assert "1 of 150 rows" in result.stdout


def test_a_changed_constant_in_the_score_fails(baseline, starfold, monkeypatch):
    monkeypatch.setattr(score, "NEIGHBOURS", score.NEIGHBOURS - 1)
    result = starfold("check")
    assert result.exit_code == 3
    assert "search.score" in result.stdout


def test_a_changed_default_fails(baseline, starfold, monkeypatch):
    monkeypatch.setitem(Config.__init__.__kwdefaults__, "n_null_rescore", 1)
    result = starfold("check")
    assert result.exit_code == 3
    assert "config.n_null_rescore" in result.stdout


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("baseline =", "# baseline =", "no baseline"),
        ('baseline = "', 'baseline = "lost', "is missing"),
        ("seed = 1", "seed = 2", "seeds were [1] and are [2]"),
        ("n_refits = 4", "n_refits = 5", "config.n_refits was 4 and is 5"),
        ("n_refits = 4", "", "config.n_refits was 4 and is absent"),
        ("n_refits = 4", "n_refits = 4\nalpha = 0.1", "config.alpha was absent"),
        ("n_refits = 4", 'n_refits = 4\nmetric = "cosine"', "config.metric was absent"),
        ('"name"', '"name", exclude = ["z"]', "options.exclude"),
    ],
)
def test_a_changed_case_is_not_comparable(baseline, starfold, old, new, reason):
    edit_suite(old, new)
    result = starfold("check")
    assert result.exit_code == 4
    assert reason in result.stdout


@pytest.mark.parametrize(
    ("change", "how"),
    [
        (lambda rows: [rows[0] + "1", *rows[1:]], "values were edited in 'z'"),
        (lambda rows: [*rows, "new,1,2,3"], "it has gained 1 row, from 150 to 151"),
        (lambda rows: rows[2:], "it has lost 2 rows"),
        (lambda rows: rows[::-1], "the same rows in another order"),
        (lambda rows: ["x" + rows[0], *rows[1:]], "values were edited in '(ids)'"),
    ],
)
def test_a_changed_table_says_how_it_changed(baseline, starfold, change, how):
    header, *rows = TABLE.read_text().splitlines()
    TABLE.write_text("\n".join([header, *change(rows)]))
    result = starfold("check")
    assert result.exit_code == 4
    assert how in result.stdout


def test_the_same_file_read_differently_is_a_change(baseline, starfold):
    alter_record(baseline, lambda r: r["table"].update(checksum="0"))
    result = starfold("check")
    assert result.exit_code == 3
    assert "the same file is read differently" in result.stdout


def test_a_default_written_out_or_a_list_reordered_is_the_same_case(baseline, starfold):
    header, *rows = TABLE.read_text().splitlines()
    TABLE.write_text("\n".join([header + ",a,b", *(f"{r},{len(r)},{r[5]}" for r in rows)]))
    edit_suite('"name"', '"name", exclude = ["a", "b"]')
    starfold("bench", "--accept")
    edit_suite('["a", "b"]', '["b", "a"], missing = [], header = true')
    edit_suite("n_refits = 4", 'n_refits = 4\nalpha = 0.05\nscaling = "adaptive"')
    assert starfold("check").exit_code == 0


@pytest.mark.parametrize(
    ("misspelt", "nearest"),
    [
        ("metrics.search.scor = 1", "search.score"),
        ('bands = ["search.gapp"]', "search.gap"),
        ('flags = ["no_group"]', "no_groups"),
    ],
)
def test_a_misspelt_tolerance_is_refused(baseline, starfold, misspelt, nearest):
    tolerate(misspelt)
    with pytest.raises(InputError, match=f"tolerances name no .* nearest are '{nearest}'"):
        starfold("check")


def test_a_missing_table_stops_no_other_case(baseline, starfold):
    shutil.copytree(baseline.parent, "bench/results/lost")
    lost = f'[cases.lost]\ntable = "gone.csv"\nbaseline = "{baseline.name}"\n'
    SUITE.write_text(lost + SUITE.read_text())
    with pytest.raises(InputError, match=r"case 'lost': gone\.csv"):
        starfold("check", "--junit", "a.xml", "--markdown", "a.md")
    assert [each.tag for case in ElementTree.parse("a.xml").iter("testcase") for each in case] == [
        "error",
        "system-out",
    ]
    assert "1 error, 1 passed" in Path("a.md").read_text()


def test_a_change_outranks_a_missing_baseline_in_every_format(baseline, starfold):
    SUITE.write_text(SUITE.read_text() + '[cases.new]\ntable = "data/stars.csv"\n')
    alter_record(baseline, lambda r: r["flags"].append("<b>|\x07"))
    assert starfold("check", "--junit", "out/a.xml", "--markdown", "out/a.md").exit_code == 3
    suite = ElementTree.parse("out/a.xml").find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "errors")] == ["2", "1", "1"]
    assert "flag <b>|" in suite.find("testcase[@name='stars']/failure").text
    assert "no baseline" in suite.find("testcase[@name='new']/error").get("message")
    markdown = Path("out/a.md").read_text()
    assert "1 changed, 1 not comparable" in markdown
    assert r"| flag \<b\>\|  | raised | not raised |" in markdown


@pytest.mark.parametrize(
    ("tolerances", "code"),
    [
        ('metrics = { "consensus.rows" = 2 }\nlabels = 0.1\nflags = ["no_groups"]', 0),
        ('metrics = { "consensus.rows" = 1 }\nlabels = 0.1\nflags = ["no_groups"]', 3),
        ('metrics = { "consensus.rows" = 2 }\nlabels = 0.001\nflags = ["no_groups"]', 3),
        ('metrics = { "consensus.rows" = 2 }\nlabels = 0.1', 3),
    ],
)
def test_each_tolerance_excuses_only_its_own(baseline, starfold, tolerances, code):
    shift_metric(baseline, "consensus.rows", 2)
    alter_one_label(baseline)
    alter_record(baseline, lambda r: r["flags"].append("no_groups"))
    tolerate(tolerances)
    result = starfold("check")
    assert result.exit_code == code
    assert result.stdout.count("FAILS") == (code == 3)


@pytest.mark.parametrize(
    ("value", "bands", "code"), [(0.01, [], 3), (0.01, ["search.score"], 0), (None, [], 3)]
)
def test_a_margin_excuses_no_crossed_band_or_lost_number(baseline, starfold, value, bands, code):
    alter_record(baseline, lambda r: r["metrics"].update({"search.score": value}))
    tolerate(f"bands = {bands}\nmetrics.search.score = 1")
    assert starfold("check").exit_code == code


def test_measured_tolerances_pass_another_seed(baseline, starfold):
    edit_suite("seed = 1", "seed = 2")
    other = Path(starfold("bench").stdout.split()[-1])
    edit_suite("seed = 2", "seed = 1")
    for name in ("record.json", "arrays.npz"):
        shutil.copy(other / name, baseline)
    assert starfold("check").exit_code == 3
    SUITE.write_text(SUITE.read_text() + starfold("tolerances", "stars", "--seeds", 2).stdout)
    assert read_suite().cases["stars"].case.tolerances.metrics["search.score"] > 0
    lines = starfold("check").stdout.splitlines()
    assert any("search.score" in line and "tolerated" in line for line in lines)
    assert [line for line in lines if "FAILS" in line and "undefined" not in line] == []


@pytest.mark.parametrize("command", ["check", "compare"])
@pytest.mark.parametrize(
    ("name", "damage", "complaint"),
    [
        ("record.json", lambda old: old[: len(old) // 2], "damaged or truncated"),
        ("record.json", lambda old: old.replace(b'"verdict"', b'"verdikt"'), "verdict"),
        ("record.json", lambda old: old.replace(b'"format": ', b'"format": 9'), "upgrade"),
        ("arrays.npz", lambda old: old[:-40], "damaged or truncated"),
        ("arrays.npz", lambda old: b"", "damaged or truncated"),
    ],
)
def test_a_damaged_record_gets_a_clear_error(baseline, starfold, command, name, damage, complaint):
    (baseline / name).write_bytes(damage((baseline / name).read_bytes()))
    with pytest.raises(InputError, match=f"{name}.*{complaint}"):
        starfold(command, *([baseline] * 2 if command == "compare" else []))


def test_an_error_leaves_no_earlier_pass_behind(baseline, starfold):
    Path("check.xml").write_text("an earlier pass")
    (baseline / "case.json").write_text("{")
    with pytest.raises(InputError, match=r"case 'stars'.*case.json is damaged"):
        starfold("check", "--junit", "check.xml")
    assert "case.json is damaged" in ElementTree.parse("check.xml").find(".//error").text
