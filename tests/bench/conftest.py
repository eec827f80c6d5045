import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from starfold.cli.main import app

SUITE = """\
# Our tables.
[suites]
nightly = ["stars"]

[cases.stars]  # the main one
table = "data/stars.csv"
seed = 1   # chosen once
options = { id = "name" }

# Small, to be quick.
[cases.stars.config]
n_trials = 3
n_refits = 4
calibrate = false
"""


def write_stars(path, seed=0):
    """Three blobs that overlap a little, so that results depend on the details of the method."""
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(150, 3)) + 4 * np.eye(3)[np.arange(150) % 3]
    rows = [f"star-{row},{x:.5f},{y:.5f},{z:.5f}" for row, (x, y, z) in enumerate(points)]
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["name,x,y,z", *rows, ""]))


@pytest.fixture(scope="session")
def stars():
    return write_stars


@pytest.fixture(scope="session")
def starfold():
    """Run a command in this process. An InputError is raised, as `main` would receive it."""
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="session")
def stated_suite():
    return SUITE


@pytest.fixture(scope="session")
def _accepted(tmp_path_factory, starfold):
    root = tmp_path_factory.mktemp("accepted")
    write_stars(root / "data/stars.csv")
    (root / "bench").mkdir()
    (root / "bench/suite.toml").write_text(SUITE)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        assert starfold("bench", "nightly", "--accept").exit_code == 0
    return root


@pytest.fixture
def baseline(_accepted, tmp_path, monkeypatch):
    """Work in a clone of a user's repository, and give the folder of its one baseline."""
    monkeypatch.chdir(shutil.copytree(_accepted, tmp_path / "clone"))
    (folder,) = Path("bench/results/stars").iterdir()
    return folder
