"""Benchmarks as their users meet them: through the commands, in a repository of their own."""

import csv
import os
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.preprocessing import scale

from starfold import load_dataset
from starfold.base.errors import InputError
from starfold.bench.history import Gatherer
from starfold.bench.methods import MethodError, numbered
from starfold.bench.suite import read_suite
from starfold.record.benchmark import read_benchmark, read_cell_labels
from starfold.record.store import read_run
from starfold.report.ranking_table import as_csv

SUITE = Path("bench/suite.toml")
HALVES = "def cluster(X, seed):\n    return X[:, 0] > 0\n"
SCRIPT = """\
import csv, sys
header, *rows = csv.reader(open(sys.argv[1]))
open(sys.argv[2], "w").writelines("right\\n" if float(r[0]) > 0 else "left\\n" for r in rows)
"""
# Each seed misbehaves in its own way, and notes the processes that it involves.
UNRULY = """\
import os, re, signal, subprocess, sys

def cluster(X, seed):
    sleeper = [sys.executable, "-S", "-c", "import time; time.sleep(600)"]
    children = [subprocess.Popen(sleeper, start_new_session=seed == 2)] if seed in (2, 4) else []
    with open("pids", "a") as file:
        print(os.getpid(), *(child.pid for child in children), file=file)
    if seed == 1:
        raise ValueError(f"no luck in {os.getcwd()}/data")
    if seed == 2:
        re.fullmatch("(a+)+", "a" * 99 + "!")  # never ends, and never frees the interpreter
    if seed == 4:
        os.kill(os.getpid(), signal.SIGKILL)
    if seed == 6:
        sys.exit(3)
    return X[1:, 0] > 0 if seed == 5 else X[:, 0] > 0
"""
STALLING = """\
import os, re, subprocess

def cluster(X, seed):
    stalls = seed == 2 and os.path.exists("stall")
    if stalls:  # leaves an orphan in a session of its own
        subprocess.run("sleep 600 & echo $! > orphan", shell=True, start_new_session=True)
    with open("calls", "a") as file:
        print(seed, os.getpid(), file=file)
    if stalls:
        re.fullmatch("(a+)+", "a" * 99 + "!")
    return X[:, 0] > 0
"""
FORKING = """\
import os, sys

def cluster(X, seed):
    if (child := os.fork()) == 0:
        return sys.exit(seed) if seed else X[:, 0] * 0
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == seed
    return [row % (seed + 2) for row in range(len(X))]
"""


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def declare(code=HALVES, methods=("mine",), tables=("two_blobs",), seeds=(0,), more=""):
    Path("mine.py").write_text(code)
    SUITE.parent.mkdir(exist_ok=True)
    SUITE.write_text(
        f"[benchmarks.b]\ntables = {list(tables)}\nmethods = {list(methods)}\n"
        f'seeds = {list(seeds)}\n[methods.mine]\nfunction = "mine:cluster"\n{more}\n'
    )


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def recorded(name="b"):
    suite = read_suite()
    folder = suite.current(suite.benchmarks[name])
    return read_benchmark(folder), folder


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def are_gone(pids):
    def lives(pid):
        try:
            return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(lives, pids))


def test_from_an_empty_repository_to_a_gate(starfold):
    assert starfold("init").exit_code == 0
    Path("my_methods.py").write_text(HALVES)
    Path("halves.py").write_text(SCRIPT)
    edit(SUITE, '["starfold", "kmeans"]', '["mine", "gmm", "outside"]')
    edit(SUITE, '["digits", "two_blobs", "gaussian"]', '["two_blobs", "gaussian"]')
    SUITE.write_text(
        SUITE.read_text()
        + '[methods.mine]\nfunction = "my_methods:cluster"\n'
        + '[methods.gmm]\nestimator = "sklearn.mixture:GaussianMixture"\ntold_k = "n_components"\n'
        + '[methods.outside]\ncommand = ["{python}", "halves.py", "{table}", "{labels}"]\n'
    )
    assert "6 cells; baseline" in starfold("bench", "nightly", "--accept", "--jobs", 1).stdout
    assert starfold("check", "nightly", "--jobs", 1).exit_code == 0

    edit("my_methods.py", "> 0", "> 0.5")
    failed = starfold("check", "nightly", "--method", "mine", "--junit", "check.xml")
    assert failed.exit_code == 3
    assert "'two_blobs/mine/0', 'gaussian/mine/0'" in failed.stdout
    assert "Versions differ: mine: my_methods.py" in failed.stdout
    assert "two_blobs/mine/0 recovery" in ElementTree.parse("check.xml").find(".//failure").text

    rows = list(csv.DictReader(as_csv(recorded("nightly")[0]).splitlines()))
    cells = {(row["table"], row["method"]): row for row in rows}
    assert len(rows) == 6
    assert {row["status"] for row in rows} == {"ok"}
    assert cells["two_blobs", "mine"]["ari"] == cells["two_blobs", "outside"]["ari"]
    assert float(cells["two_blobs", "gmm"]["recovery"]) > 0.9
    assert (cells["gaussian", "mine"]["recovery"], cells["gaussian", "mine"]["groups"]) == ("", "2")
    assert all(float(row["peak_mb"]) > 1 for row in rows)


def test_an_estimators_cell_is_what_its_user_would_compute(starfold):
    kmeans = '[methods.k]\nestimator = "sklearn.cluster:KMeans"\ntold_k = "n_clusters"'
    declare(methods=["k"], tables=["digits"], seeds=[3], more=kmeans)
    starfold("bench")
    digits = load_dataset("digits")
    rows = scale(digits.features[:, digits.features.std(axis=0) > 0])
    labels = KMeans(10, random_state=3).fit_predict(rows)
    record, folder = recorded()
    (cell,) = record.cells
    assert adjusted_rand_score(read_cell_labels(folder, record)[cell.place], labels) == 1
    assert cell.recovery == cell.ari == pytest.approx(adjusted_rand_score(digits.classes, labels))
    assert cell.ami == pytest.approx(adjusted_mutual_info_score(digits.classes, labels))


def test_a_method_that_misbehaves_loses_only_its_own_cell(starfold):
    sleeper = 'command = ["sh", "-c", "echo $$ >> pids; sleep 600 # {labels}"]\ntime_limit = 0.1'
    more = f'time_limit = 3\n[methods.slow]\n{sleeper}\n[methods.lost]\nfunction = "nowhere:f"'
    declare(UNRULY, seeds=range(8), more=more)
    SUITE.write_text(
        SUITE.read_text() + '[benchmarks.c]\ntables = ["two_blobs"]\nmethods = ["slow", "lost"]'
    )
    said = starfold("bench", "--jobs", 2).stdout
    assert "line 9: no luck in" in said and "No module named 'nowhere'" in said
    cells = recorded()[0].cells + recorded("c")[0].cells
    messages = [
        "",
        "ValueError in mine.py, line 9",
        "time limit of 3 s",
        "",
        "killed by signal 9",
        "shape (999,)",
        "SystemExit in mine.py, line 15",
        "",
        "time limit of 0.1 s",
        "ModuleNotFoundError",
    ]
    for cell, message in zip(cells, messages, strict=True):
        assert message in cell.message
        assert (cell.status, cell.recovery > 0.9) == (
            ("failed", False) if message else ("ok", True)
        )
    assert cells[2].cpu_seconds > 0  # it was busy until its time limit
    assert are_gone(Path("pids").read_text().split())


def test_a_forked_child_answers_for_no_cell(starfold):
    declare(FORKING, seeds=range(3))
    starfold("bench", "--jobs", 1)
    assert [cell.groups for cell in recorded()[0].cells] == [2, 3, 4]


@pytest.mark.parametrize(("edited", "run_again"), [(False, ["2", "3"]), (True, [*"0123"])])
def test_a_killed_run_leaves_no_process_and_resumes(starfold, edited, run_again):
    declare(STALLING, seeds=range(4))
    Path("stall").touch()
    calls, journal = Path("calls"), Path("bench/results/b/.unfinished/cells.sqlite-wal")
    command = [sys.executable, "-c", "from starfold.cli.main import main; main()"]
    scratch = Path("scratch").resolve()
    scratch.mkdir()
    environment = os.environ | {"TMPDIR": str(scratch)}
    with subprocess.Popen([*command, "bench", "--jobs", "1"], env=environment) as run:
        until(lambda: calls.exists() and len(calls.read_text().splitlines()) == 3)
        until(lambda: journal.exists() and journal.read_bytes().count(b"attempt") >= 2)
        os.kill(run.pid, signal.SIGKILL)
    until(lambda: are_gone(calls.read_text().split()[1::2]))
    until(lambda: sys.platform != "linux" or are_gone([Path("orphan").read_text()]))
    until(lambda: not any(scratch.iterdir()))
    calls.unlink()
    Path("stall").unlink()
    if edited:
        edit("mine.py", "> 0", "> 0.1")
    starfold("bench", "--jobs", 1)
    seeds, pids = calls.read_text().split()[::2], calls.read_text().split()[1::2]
    assert seeds == run_again
    assert len(set(pids)) == 1  # the worker stayed warm
    assert [path.name for path in Path("bench/results/b").iterdir()] == [recorded()[1].name]


def test_one_method_is_recorded_again_and_the_others_are_kept(starfold):
    Path("other.py").write_text(HALVES)
    declare(methods=["mine", "other"], more='[methods.other]\nfunction = "other:cluster"')
    starfold("bench", "--accept")
    before, _ = recorded()
    edit("mine.py", "> 0", "> 0.5")
    Path("other.py").unlink()
    assert "2 cells, 1 kept;" in starfold("bench", "--method", "mine", "--accept").stdout
    after, folder = recorded()
    assert after.cells[0].recovery < before.cells[0].recovery
    assert (after.cells[1], after.methods["other"]) == (before.cells[1], before.methods["other"])
    assert len(read_cell_labels(folder, after)) == 2
    with pytest.raises(InputError, match="no method 'mein'; the nearest are 'mine'"):
        starfold("bench", "--method", "mein")


def test_keeping_adds_what_is_new_but_never_mixes_two_versions_of_a_method(starfold):
    declare()
    starfold("bench", "--accept")
    edit(SUITE, "seeds = [0]", "seeds = [0, 1]")
    assert "2 cells, 1 kept;" in starfold("bench", "--keep").stdout
    edit("mine.py", "> 0", "> 0.5")
    assert "2 cells;" in starfold("bench", "--keep").stdout


def test_the_gate_says_what_it_cannot_compare_and_checks_the_rest(starfold, stars):
    stars(Path("data/stars.csv"))
    declare(tables=["two_blobs", "stars"], more='[cases.stars]\ntable = "data/stars.csv"')
    starfold("bench", "b", "--accept")
    stars(Path("data/stars.csv"), seed=1)
    edit(SUITE, "seeds = [0]", "seeds = [0, 1]")
    result = starfold("check", "b")
    assert result.exit_code == 4
    assert "1 cell equal to" in result.stdout
    assert "the table stars has changed (values were edited in 'x', 'y', 'z')" in result.stdout
    assert "the seeds were [0] and are [0, 1]" in result.stdout
    edit(SUITE, 'cluster"', 'cluster"\nscaling = "none"')
    assert "scaling was standard and is none" in starfold("check", "b").stdout


def test_an_unreadable_table_is_named(starfold, stars):
    stars(Path("data/stars.csv"))
    declare(tables=["two_blobs", "stars"], more='[cases.stars]\ntable = "data/stars.csv"')
    starfold("bench", "b", "--accept")
    Path("data/stars.csv").unlink()
    with pytest.raises(InputError, match=r"benchmark 'b': table 'stars': data/stars\.csv"):
        starfold("check", "b")


def test_an_import_that_ends_its_process_fails_each_cell(starfold):
    mark = Path("imports").resolve()
    code = f"import os\nprint(end='.', file=open('{mark}', 'a'), flush=True)\nos._exit(7)"
    declare(code, seeds=range(2))
    starfold("bench", "--jobs", 1)
    message = "its process exited with code 7"
    assert [cell.message for cell in recorded()[0].cells] == [message] * 2
    assert mark.read_text() == "."  # one try, since an import that hangs takes the whole limit


def test_a_method_may_stray_within_its_tolerances_but_not_fail(starfold):
    declare(more="tolerances = { recovery = 0.05 }")
    starfold("bench", "--accept")
    for code, exit_code in [("> 0.05", 0), ("> 0.5000", 3), ("> undefined", 3)]:
        Path("mine.py").write_text(HALVES.replace("> 0", code))
        result = starfold("check")
        assert (result.exit_code, "tolerated" in result.stdout) == (exit_code, not exit_code)
    assert "NameError" in result.stdout


def test_starfolds_cell_is_its_run_and_any_method_can_have_the_evidence(starfold, stars):
    config = "config = { n_trials = 3, n_refits = 4, calibrate = false }"
    case = f'[cases.stars]\ntable = "data/stars.csv"\n{config}'
    stars(Path("data/stars.csv"))
    more = f"evidence = true\n[methods.quick]\n{config}\n{case}"
    declare(methods=["quick", "mine"], tables=["stars"], more=more)
    starfold("bench")
    (record, folder), (own,) = recorded(), Path("bench/results/stars").iterdir()
    quick, mine = record.cells
    run, labels = read_run(own), read_cell_labels(folder, record)
    assert adjusted_rand_score(run.arrays["labels"], labels[quick.place]) == 1
    assert (quick.verdict, quick.recovery) == (run.record.verdict, None)
    evidence = read_run(folder / "evidence/stars/mine/0").record
    assert (mine.verdict, evidence.method) == (evidence.verdict, "estimator")
    assert evidence.groups[0].recurrence > 0.9


def test_a_method_that_failed_in_every_cell_is_no_baseline(starfold):
    declare(methods=["mine", "typo"], more='[methods.typo]\nfunction = "mein:cluster"')
    stated = SUITE.read_text()
    with pytest.raises(InputError, match="in b, 'typo' failed in every cell"):
        starfold("bench", "--accept")
    assert SUITE.read_text() == stated
    edit(SUITE, "seeds =", f'baseline = "{recorded()[1].name}"\nseeds =')
    checked = starfold("check")
    assert checked.exit_code == 3 and "'typo' failed in every cell" in checked.stdout


def test_the_history_counts_the_cells_that_check_counts(starfold, stars):
    stars(Path("data/stars.csv"))
    code = "def cluster(X, seed):\n    return X[:, 0] > 0 * seed\n"
    declare(code, tables=["s"], seeds=range(3), more='[cases.s]\ntable = "data/stars.csv"')
    starfold("bench", "b", "--accept")
    edit("mine.py", "0 * seed", "0.2 * seed")  # other labels, as many groups, and no score
    said = starfold("check", "b").stdout.splitlines()[0].removeprefix("b: changed: ")
    starfold("bench", "b", "--accept")
    (history,) = Gatherer(read_suite()).content().benchmarks
    changes = [change for moment in history.moments for change in moment.changes]
    assert said.startswith("2 of 3 cells changed") and said in changes


def test_the_site_tells_when_the_suite_has_changed_since_the_run(starfold, stars):
    stars(Path("data/stars.csv"))
    more = '[methods.other]\nfunction = "mine:cluster"\n[cases.s]\ntable = "data/stars.csv"'
    declare(methods=["mine", "other"], tables=["s"], more=more)
    starfold("bench", "b", "--accept")
    stated = SUITE.read_text()
    assert Gatherer(read_suite()).content().problems == []
    for old, new, told in [
        (", 'other'", "", "it has lost 1 method, 'other'"),
        ("[methods.other]", 'scaling = "none"\n[methods.other]', "the method mine has changed"),
        ('stars.csv"', 'stars.csv"\noptions.exclude = "z"', "the table s has changed (options."),
        ("[0]", "[1]", "the seeds were [0] and are [1]"),
    ]:
        SUITE.write_text(stated.replace(old, new))
        content = Gatherer(read_suite()).content()
        (notice,) = content.problems
        assert told in notice and content.benchmarks[0].problems == [notice]


def test_runs_of_one_second_keep_their_order(starfold, monkeypatch):
    declare(more='told_k = "k"\n[cases.s]\ntable = "s.csv"', tables=["s"])  # fails at once
    np.savetxt("s.csv", np.random.default_rng(0).normal(size=(100, 2)), delimiter=",")
    times = (datetime(2027, 1, 1, microsecond=1000 * n, tzinfo=UTC) for n in range(6))
    monkeypatch.setattr(
        "starfold.bench.record.datetime", SimpleNamespace(now=lambda _: next(times))
    )
    folders = [starfold("bench", "b").stdout.splitlines()[0].split()[-1] for _ in range(6)]
    assert folders == sorted(set(folders))


def test_a_grid_gives_a_method_for_each_combination(starfold):
    code = "def cluster(X, seed, cut, model, side):\n    return X[:, side] > cut\n"
    declare(code, more='params = { side = 0 }\ngrid = { cut = [0, 0.5], model = ["/srv/m"] }')
    starfold("bench", "--accept")
    record, folder = recorded()
    assert list(record.methods) == ["mine@cut=0,model=#1", "mine@cut=0.5,model=#1"]
    sweep = record.methods["mine@cut=0.5,model=#1"].sweep
    assert (sweep.name, sweep.setting) == ("mine", {"cut": 0.5, "model": "#1"})
    assert record.cells[0].recovery > record.cells[1].recovery
    assert "/srv" not in (folder / "benchmark.json").read_text()
    assert "2 cells equal" in starfold("check", "--method", "mine").stdout
    assert "1 kept" in starfold("bench", "--method", "mine@cut=0,model=#1").stdout
    edit("mine.py", "> cut", ">= cut")
    assert starfold("check").stdout.count("mine.py") == 1  # and not once for each setting


def test_a_grid_fills_a_command_or_a_configuration():
    command = '[methods.c]\ncommand = ["x", "-r{r}", "{labels}"]\ngrid = { r = [1, "a"] }'
    more = f"{command}\n[methods.starfold]\ngrid = {{ n_trials = [3, 4] }}"
    declare(methods=["c", "starfold"], more=more)
    methods = read_suite().benchmarks["b"].methods
    assert methods["c@r=a"].command == ["x", "-ra", "{labels}"]
    assert methods["starfold@n_trials=4"].config == {"n_trials": 4}


def test_cells_go_to_a_dask_cluster(starfold):
    distributed = pytest.importorskip("distributed")
    declare(STALLING, seeds=range(3))
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **loopback) as cluster:
        starfold("bench", "--scheduler", cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count == 3
        until(lambda: are_gone(Path("calls").read_text().split()[1::2]))
    assert [cell.status for cell in recorded()[0].cells] == ["ok"] * 3


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ('function = "f.py"', "module:name"),
        ('function = "m:f"\ncommand = ["x"]', "exactly one"),
        ('command = ["x", "{table}"]', "needs .*labels"),
        ('command = "x {labels}"', "Expected `array"),
        ('function = "m:f"\ntoldk = "k"', "nearest are 'told_k'"),
        ('function = "m:f"\ntolerances = { recovry = 1 }', "nearest are 'recovery'"),
        ('function = "m:f"\ngrid = { a = [] }', "length >= 1"),
        ('function = "m:f"\ngrid = { a = [1, 1] }', "a repeat"),
        ('function = "m:f"\nparams = { a = 1 }\ngrid = { a = [2] }', "not yet set"),
        (f'function = "m:f"\ngrid = {{ a = {[*range(201)]} }}', "201 combinations"),
        ('command = ["x", "{labels}"]\ngrid = { a = [1] }', 'needs "{a}"'),
        ("config = {}\ngrid = { n_trails = [1] }", "nearest are 'n_trials'"),
        ("config = { n_trails = 1 }", "nearest are 'n_trials'"),
        ('config = {}\n[benchmarks.c]\ntables = ["widr"]\nmethods = ["x"]', "nearest are 'wider'"),
        ('config = {}\n[benchmarks.c]\ntables = ["wider"]\nmethods = ["y"]', "no method 'y'"),
    ],
)
def test_a_faulty_entry_is_named(entry, complaint):
    declare(more=f"[methods.x]\n{entry}")
    with pytest.raises(InputError, match=f"(method 'x'|benchmark 'c'): .*{complaint}"):
        read_suite()


def test_a_benchmark_on_request_runs_only_when_named():
    declare(more='[benchmarks.c]\ntables = ["wider"]\nmethods = ["mine"]\non_request = true')
    assert [each.name for each in read_suite().select([])] == ["b"]
    assert [each.name for each in read_suite().select(["c"])] == ["c"]


def test_labels_of_any_spelling_are_numbered_alike():
    for found in ([5, 2, -3, 5], [1.0, 0.0, -1.0, 1.0], np.array([7, 0, -1, 7], object)):
        assert numbered(found, 4).tolist() == [0, 1, -1, 0]
    assert numbered(["b", "a", "b"], 3).tolist() == [0, 1, 0]
    for found in (None, [[0], [1]], [0.5, 1], ["cat", "Cat"]):
        with pytest.raises(MethodError) as refusal:
            numbered(found, 2)
        assert "cat" not in str(refusal.value).partition(": ")[0]  # the part that is published
