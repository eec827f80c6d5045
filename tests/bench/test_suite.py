from pathlib import Path

import pytest

from starfold.base.errors import InputError
from starfold.bench.suite import read_suite
from starfold.tables.registry import entries

ROOT = Path(__file__).parents[2]
CASE = '[cases.a]\ntable = "a.csv"\n'


def suite_of(root, text):
    (root / "bench").mkdir(exist_ok=True)
    (root / "bench/suite.toml").write_bytes(text.encode())
    return read_suite(root)


def test_names_of_cases_and_suites_select_each_case_once(tmp_path):
    suite = suite_of(tmp_path, '[suites]\nboth = ["b", "a"]\n[cases.b]\ntable = "b"\n' + CASE)
    assert [case.name for case in suite.select(["a", "both"])] == ["a", "b"]
    assert [case.name for case in suite.select([])] == ["b", "a"]
    with pytest.raises(InputError, match="or benchmark 'bath'; the nearest are 'both"):
        suite.select(["bath"])


def test_a_case_states_options_configuration_and_tolerances(tmp_path):
    case = (
        suite_of(
            tmp_path,
            CASE + 'options = { against = "batch", missing = [-9999], hdu = 2 }\n'
            'config = { gap_family = "none" }\n'
            '[cases.a.tolerances.metrics]\nsearch.score = 0.1\n"search.gap" = 1\n',
        )
        .cases["a"]
        .case
    )
    options = case.table_options()
    assert (options.against, options.missing, options.hdu) == (("batch",), ("-9999",), "2")
    assert case.configuration().gap_family is None
    assert case.tolerances.metrics == {"search.score": 0.1, "search.gap": 1}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "there is no case"),
        ("[cases.a", "cannot be read"),
        ("[cases.a]\nseed = 1", "case 'a'.*table"),
        ('[case.a]\ntable = "a"', "unknown field `case`"),
        (CASE + "sead = 1", "no key 'sead'; the nearest are 'seed"),
        (CASE + "seed = -1", "seed"),
        (CASE + "config.n_trails = 3", "case 'a'.*'n_trails'; the nearest are 'n_trials"),
        (CASE + "options.colums = []", "'colums'; the nearest are 'columns"),
        (CASE + "options.where = 3", "where"),
        (CASE + "tolerances.labels = -1", "labels"),
        (CASE + "tolerances.metrics.x = nan", "metrics"),
        (CASE + 'baseline = "../b/run"', "cannot name a folder"),
        ('[cases."../a"]\ntable = "a"', "cannot name a folder"),
        ('[cases.".."]\ntable = "a"', "cannot name a folder"),
        ('[cases.Studies]\ntable = "a"', "is taken"),
        (CASE + '[cases.A]\ntable = "a"', "is taken"),
        (CASE + '[suites]\na = ["a"]', "both a case and a suite"),
        (CASE + '[suites]\nall = ["b"]', "no case 'b'"),
        (CASE + "[suites]\nall = []", "is empty"),
    ],
)
def test_a_faulty_suite_is_refused_in_one_line(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint) as refusal:
        suite_of(tmp_path, text)
    assert "suite.toml" in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_missing_suite_says_how_to_write_one(tmp_path):
    with pytest.raises(InputError, match=r"\[cases.NAME\]"):
        read_suite(tmp_path)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "text",
    [
        "# top\n[cases.a]  # mine\ntable  = 'a.csv' # é\n\n# next\n[cases.b]\ntable = \"b\"\n",
        CASE + "\n# small\n[cases.a.config]\nn_trials = 3\n",
        CASE + '[cases.b]\ntable = "b"\n[cases.a.config]\nn_trials = 3\n',
        CASE + "config.n_trials = 3\n",
        CASE + 'baseline = "old"  # reviewed\nseed = 2\n',
        CASE.strip(),
        '[cases]\na = { table = "a.csv" }  # inline\n',
        '[cases]\na.table = "a.csv"\nb.table = "b.csv"\n',
    ],
)
def test_accepting_changes_one_line_and_keeps_comments(tmp_path, text, newline):
    suite = suite_of(tmp_path, text.replace("\n", newline))
    suite.set_baseline(suite.cases["a"], "new")
    before, after = text.splitlines(), suite.path.read_text(encoding="utf-8").splitlines()
    (added,) = [line for line in after if line not in before]
    untouched = [line for line in after if line != added]
    assert len(before) - len(untouched) <= 1
    assert untouched == [line for line in before if line in after]
    assert "".join(after).count("#") == text.count("#")
    assert read_suite(tmp_path).cases["a"].entry.baseline == "new"


def test_our_own_suites_follow_the_registry():
    suite = read_suite(ROOT)
    assert {plan.case.table for plan in suite.cases.values()} <= set(entries())
    for name, size in [("published", 8), ("wider", 10)]:
        tables = {plan.case.table for plan in suite.select([name])}
        assert tables >= {entry.name for entry in entries().values() if entry.suite == name}
        assert len(tables) == size
