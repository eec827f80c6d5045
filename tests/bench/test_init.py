"""What `starfold init` writes, tried as GitHub would run it."""

import json
import os
import shutil
import subprocess
import sysconfig
import venv
import zipfile
from importlib.metadata import Distribution, distribution
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml

from starfold.bench.init import UNKNOWN_SOURCE, source_of

ROOT = Path(__file__).parents[2]
SUITE, WORKFLOWS = Path("bench/suite.toml"), Path(".github/workflows")
QUICK = """\
[benchmarks.b]
tables = ["two_blobs"]
methods = ["mine"]
[methods.mine]
function = "mine:cluster"
"""


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    (tmp_path / "repository").mkdir()
    monkeypatch.chdir(tmp_path / "repository")


def git(*words):
    author = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *author, *map(str, words)], text=True).strip()


def vendored_wheel():
    """starfold's metadata, with a path file to this checkout and its libraries: no download."""
    own = distribution("starfold")
    info, wheel = f"starfold-{own.version}.dist-info", f"starfold-{own.version}-py3-none-any.whl"
    Path("vendor").mkdir()
    with zipfile.ZipFile(Path("vendor", wheel), "w") as archive:
        for name in ("METADATA", "WHEEL", "entry_points.txt"):
            archive.writestr(f"{info}/{name}", own.read_text(name))
        archive.writestr(f"{info}/RECORD", "")
        archive.writestr("starfold.pth", str(ROOT))
    return f"./vendor/{wheel}"


def test_the_workflows_install_check_and_publish_in_a_fresh_clone(tmp_path):
    venv.create(tmp_path / "venv", with_pip=True, symlinks=True)
    (packages,) = (tmp_path / "venv").glob("lib/*/site-packages")
    (packages / "zz_libraries.pth").write_text(sysconfig.get_path("purelib"))
    summary = tmp_path / "summary.md"
    environment = os.environ | {
        "PATH": f"{tmp_path / 'venv/bin'}{os.pathsep}{os.environ['PATH']}",
        "PIP_NO_INDEX": "1",
        "GITHUB_STEP_SUMMARY": str(summary),
    }

    def shell(script, folder="."):
        return subprocess.call(["bash", "-e", "-c", script], cwd=folder, env=environment)

    SUITE.parent.mkdir()
    SUITE.write_text(QUICK)
    Path("mine.py").write_text("def cluster(X, seed):\n    return X[:, 0] > 0\n")
    wheel = vendored_wheel()
    assert shell(f"pip install --ignore-installed --no-deps {wheel}; starfold init") == 0
    assert wheel in Path("bench/requirements.txt").read_text().splitlines()
    assert shell("starfold bench --accept; pip uninstall --yes starfold") == 0
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "Record")
    git("clone", "--quiet", ".", clone := tmp_path / "clone")

    for name in ("check", "site"):
        (job,) = yaml.safe_load((WORKFLOWS / f"starfold-{name}.yml").read_text())["jobs"].values()
        for step in job["steps"]:
            assert "run" not in step or shell(step["run"], clone) == 0, step
            assert (clone / step.get("with", {}).get("path", "")).exists(), step
        (clone / "mine.py").write_text("raise SystemExit('a report must not import me')")
    assert (tmp_path / "venv/bin/starfold").exists()
    assert "1 passed" in summary.read_text()
    assert ElementTree.parse(clone / "check.xml").find("testsuite").get("failures") == "0"
    assert "mine" in (clone / "reports/index.html").read_text("utf-8")


def test_the_workflows_pass_actionlint(starfold, require):
    require(shutil.which("actionlint"), "needs actionlint on the PATH")
    starfold("init")
    paths = list(WORKFLOWS.iterdir())
    assert len(paths) == 2
    subprocess.run(["actionlint", *paths], check=True)


def test_init_overwrites_nothing_and_pins_the_libraries(starfold):
    SUITE.parent.mkdir()
    SUITE.write_text("mine")
    assert f"kept  {SUITE}" in starfold("init").stdout
    assert SUITE.read_text() == "mine"
    assert f"numpy=={np.__version__}" in Path("bench/requirements.txt").read_text().split()


def installed_from(**origin):
    Path("direct_url.json").write_text(json.dumps(origin))
    return source_of(Distribution.at("."))


def test_the_source_is_where_the_package_came_from(tmp_path):
    url, commit = "https://example.org/us/starfold", {"vcs": "git", "commit_id": "abc"}
    assert source_of(Distribution.at(".")) == UNKNOWN_SOURCE
    assert installed_from(url=url, vcs_info=commit) == f"starfold @ git+{url}@abc"
    assert installed_from(url=f"{url}.whl", archive_info={}) == f"starfold @ {url}.whl"
    assert installed_from(url=f"{url}.whl?token=secret", archive_info={}) == UNKNOWN_SOURCE
    assert installed_from(url=(Path.cwd() / "vendor/it").as_uri(), dir_info={}) == "./vendor/it"
    assert installed_from(url=tmp_path.as_uri(), dir_info={}) == UNKNOWN_SOURCE


@pytest.mark.parametrize(
    ("remote", "known"),
    [
        ("https://example.org/us/starfold.git", True),
        ("https://me:token@example.org/us/starfold.git", True),
        ("git@example.org:us/starfold.git", True),
        ("ssh://git@example.org/us/starfold.git", True),
        ("ssh://git@example.org:2222/us/starfold.git", False),
        ("/srv/starfold.git", False),
        (None, False),
    ],
)
def test_a_clone_gives_its_origin_and_commit_but_no_token(tmp_path, remote, known):
    git("init", "--quiet", clone := tmp_path / "my clone")
    git("-C", clone, "commit", "--quiet", "--allow-empty", "--message", "Begin")
    if remote:
        git("-C", clone, "remote", "add", "origin", remote)
    pinned = "starfold @ git+https://example.org/us/starfold.git@"
    expected = pinned + git("-C", clone, "rev-parse", "HEAD") if known else UNKNOWN_SOURCE
    assert installed_from(url=clone.as_uri(), dir_info={"editable": True}) == expected
