import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from starfold.base.errors import InputError
from starfold.bench.compare import group_fates

TABLE = Path("data/stars.csv")


@pytest.fixture
def run(baseline, starfold):
    Path("small.toml").write_text("n_trials = 3\nn_refits = 4\ncalibrate = false\n")

    def make(table, out, *options):
        options = ("--config", "small.toml", "--seed", 1, "--out", out, *options)
        assert starfold("run", table, *options).exit_code == 0
        return out

    return make


def rewritten(name, change):
    header, *rows = TABLE.read_text().splitlines()
    Path(name).write_text("\n".join([header, *change(rows)]))
    return name


def test_each_fate_is_named():
    blocks = [
        (0, 0, 50), (0, 1, 1),
        (1, 1, 30), (1, 2, 20),
        (2, 3, 20), (3, 3, 20),
        (4, -1, 15), (4, 0, 2),
        (5, 4, 5), (5, -1, 20),
        (6, 5, 5), (-1, 5, 20),
        (7, 6, 10), (7, 7, 10), (8, 6, 10), (8, 7, 10),
        (-1, 8, 12),
    ]  # fmt: skip
    first, second, sizes = np.transpose(blocks)
    fates = group_fates(np.repeat(first, sizes), np.repeat(second, sizes))
    assert [(fate.kind, fate.before, fate.after) for fate in fates] == [
        ("kept", [0], [0]),
        ("split", [1], [1, 2]),
        ("merged", [2, 3], [3]),
        ("vanished", [4], []),
        ("shrank", [5], [4]),
        ("grew", [6], [5]),
        ("regrouped", [7, 8], [6, 7]),
        ("appeared", [], [8]),
    ]
    assert (fates[3].rows_before, fates[3].rows_shared, fates[3].rows_to_noise) == (17, 0, 15)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 4)), min_size=1, max_size=30))
def test_every_group_has_one_fate_whichever_run_comes_first(rows):
    a, b = np.transpose(rows)
    fates = group_fates(a, b)
    assert sorted(group for fate in fates for group in fate.before) == sorted({*a} - {-1})
    assert sorted((fate.before, fate.after) for fate in fates) == sorted(
        (fate.after, fate.before) for fate in group_fates(b, a)
    )


def test_two_runs_without_groups_have_no_fates():
    assert group_fates(np.full(5, -1), np.full(5, -1)) == []


def test_a_full_run_meets_a_slim_one_by_position(baseline, run, starfold):
    shown = starfold("compare", baseline, run(TABLE, "full", "--id", "name")).stdout
    assert "150 rows matched by position; ARI 1.000" in shown
    assert "search.score" in shown
    assert "kept" in shown


def test_levels_and_borders_stand_side_by_side(baseline, starfold):
    other = shutil.copytree(baseline, "other")
    record = json.loads((baseline / "record.json").read_text())
    border = next(each for each in record["borders"] if each["level"] == record["level"])
    was, border["status"] = border["status"], "continuous"
    (baseline / "record.json").write_text(json.dumps(record))
    shown = starfold("compare", other, baseline).stdout
    name = rf"A{border['a']}\|A{border['b']}"
    assert re.search(rf"{name} +{was}, p \S+ +continuous, p", shown)
    assert re.search(r"distinct \(default\) +\d groups?, \d distinct \(default\)", shown)


def test_reordered_rows_meet_by_id_and_never_by_position(baseline, run, starfold):
    first = run(TABLE, "first", "--id", "name")
    second = run(rewritten("reversed.csv", reversed), "second", "--id", "name")
    assert "150 rows matched by id; ARI 1.000" in starfold("compare", first, second).stdout
    with pytest.raises(InputError, match="different tables"):
        starfold("compare", baseline, second)


def test_different_tables_are_compared_only_on_request(baseline, run, starfold, stars):
    stars(Path("data/others.csv"), seed=1)
    first = run(TABLE, "first", "--id", "name")
    with pytest.raises(InputError, match=r"different tables.*--same-rows"):
        starfold("compare", first, run("data/others.csv", "other", "--id", "name"))
    fewer = run(rewritten("fewer.csv", lambda rows: rows[30:]), "fewer", "--id", "name")
    assert "120 rows matched by id" in starfold("compare", first, fewer, "--same-rows").stdout
    with pytest.raises(InputError, match="cannot be matched by position"):
        starfold("compare", baseline, fewer, "--same-rows")
