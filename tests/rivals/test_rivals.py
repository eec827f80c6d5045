"""The built-in rivals, as a suite names them."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import f1_score
from typer.testing import CliRunner

from starfold import load_dataset, rivals
from starfold.base.errors import InputError
from starfold.bench.entries import MethodEntry
from starfold.bench.suite import Case, read_suite
from starfold.bench.tables import complete_rows
from starfold.cli.main import app
from starfold.record.benchmark import read_benchmark
from starfold.run.truth import rare_f1


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def declare(methods, tables=("blobs",), more=""):
    side = np.arange(400) % 2
    points = np.random.default_rng(0).normal(size=(400, 2)) + 8 * side[:, None]
    np.savetxt("t.csv", np.c_[points, side], "%g", ",", header="x,y,side", comments="")
    Path("bench").mkdir()
    Path("bench/suite.toml").write_text(
        '[cases.blobs]\ntable = "t.csv"\noptions.truth = "side"\n'
        f"[benchmarks.b]\ntables = {list(tables)}\nmethods = {list(methods)}\n{more}\n"
    )


def bench(*words):
    CliRunner().invoke(app, ["bench", *words, "--jobs", "1"], catch_exceptions=False)
    return read_benchmark(max(Path("bench/results/b").glob("2*")))


def test_rivals_need_no_entry_and_find_two_blobs():
    # The others take long to compile, or are not among the developers' tools.
    declare(["kmeans_told_k", "kmeans_silhouette", "mixture_bic", "hdbscan"])
    record = bench("b")
    assert [cell.groups for cell in record.cells] == [2] * 4
    assert min(cell.recovery for cell in record.cells) > 0.9
    assert [each.told_k for each in record.methods.values()] == [True, False, False, False]


def test_an_entry_adds_to_a_rival_unless_it_names_its_own_code():
    more = '[methods.leiden]\ngrid = { resolution = [1, 2] }\n[methods.evoc]\nfunction = "my:own"'
    declare(["leiden", "evoc"], more=more)
    methods = read_suite().benchmarks["b"].methods
    swept, own = methods["leiden@resolution=2"], methods["evoc"]
    assert (swept.function, swept.params) == ("starfold.rivals.leiden:cluster", {"resolution": 2})
    assert (own.function, own.title, own.input_scaling) == ("my:own", "", "standard")


@pytest.mark.parametrize("words", [[], ["b", "--keep"]])
def test_a_missing_library_is_named_before_anything_runs(monkeypatch, words):
    monkeypatch.setattr(rivals, "find_spec", lambda name: None if name == "igraph" else name)
    declare(["kmeans_told_k", "leiden"])
    with pytest.raises(InputError, match=r"leiden needs igraph.*\[rivals\]"):
        bench(*words)
    assert not list(Path("bench").rglob("*.json"))


def test_astrolink_is_held_to_starfolds_level(monkeypatch, require):
    require(find_spec("astrolink"), "needs astrolink")
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # compiling takes longer than these tables
    entry = '[methods.lax]\nfunction = "starfold.rivals.astrolink:cluster"\nparams.alpha = 0.5'
    declare(["astrolink", "lax"], ["blobs", "banana", "triangle", "log_normal"], entry)
    groups = np.reshape([cell.groups for cell in bench("b").cells], (2, -1))
    assert groups[0, 0] > 1
    assert groups[0, 1:].tolist() == [1, 1, 1]
    assert groups[1, 1:].max() > 1


def given(table, scaling="by_table"):
    method = MethodEntry(name="m", function="m:f", scaling=scaling)
    return complete_rows(Case(name="t", table=table))[0].job(method, 0).rows


def test_columns_of_one_unit_keep_their_proportions():
    spreads = load_dataset("digits").features.std(axis=0)
    assert given("digits").std(axis=0) == pytest.approx(spreads[spreads > 0] / spreads.max())
    assert given("digits", "standard").std(axis=0) == pytest.approx(1)
    assert given("gaussian").std(axis=0) == pytest.approx(1)


def test_an_embedding_keeps_its_proportions():
    vectors = np.random.default_rng(0).normal(size=(200, 128)) * np.linspace(1, 2, 128)
    np.save("vectors.npy", vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    assert given("vectors.npy").std(axis=0).min() < 0.6


def test_fluorescence_passes_through_an_arcsinh(registry_table):
    registry_table("flow")
    usual = np.arcsinh(load_dataset("flow").features / 150)
    assert np.allclose(given("flow"), (usual - usual.mean(axis=0)) / usual.std(axis=0).max())


def test_the_smallest_class_is_scored_by_its_best_group_and_never_by_noise():
    truth, labels = np.repeat([0, 2], [14, 6]), np.array([0] * 12 + [1] * 4 + [-1] * 4)
    assert rare_f1(labels, truth) == pytest.approx(f1_score(truth == 2, labels == 1))
    assert rare_f1(np.full(20, -1), truth) == 0
