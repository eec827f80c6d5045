"""Commands that fit nothing must not pay for the libraries that do."""

import subprocess
import sys

import pytest

HEAVY = {"umap", "hdbscan", "optuna", "matplotlib", "sklearn", "numba", "pandas", "scipy"}


def libraries_loaded(words, folder):
    script = "from starfold.cli.main import main; main()"
    command = [sys.executable, "-X", "importtime", "-c", script, *words]
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}


@pytest.mark.parametrize("words", [["--help"], ["run", "--help"]])
def test_help_loads_no_heavy_library(words, tmp_path):
    loaded = libraries_loaded(words, tmp_path)
    assert "typer" in loaded
    assert loaded & {*HEAVY, "numpy", "jinja2"} == set()


def test_eval_partition_loads_no_heavy_library(tmp_path):
    (tmp_path / "a.tsv").write_text("1\ta\n1\tb\n2\tc\n2\td\n")
    loaded = libraries_loaded(["eval", "partition", "a.tsv", "--other", "a.tsv"], tmp_path)
    assert "numpy" in loaded
    assert loaded & HEAVY == set()
