"""A method's author, from an installed wheel and an empty repository to the files for her paper."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import scikit_posthocs
from matplotlib.figure import Figure
from scipy.stats import friedmanchisquare

CHECKOUT = Path(__file__).parents[2]
METHOD = """\
def cluster(X, seed, cut):
    return X.sum(axis=1) > cut
"""
SUITE = """\
[methods.mine]
function = "mine:cluster"
grid = {{ cut = [0, 1, 2] }}

[benchmarks.paper]
tables = {tables}
methods = ["mine", "kmeans_told_k", "mixture_bic"]
"""


def install(folder):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={folder}"]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    pip = [sys.executable, "-m", "uv", "pip", "install", "--offline", "--no-deps", "--no-cache"]
    target = [f"--python={sys.executable}", f"--target={folder / 'site-packages'}"]
    subprocess.run([*pip, *target, *folder.glob("*.whl")], check=True, capture_output=True)
    return folder / "site-packages"


def write_repository(root):
    rng, side = np.random.default_rng(0), np.arange(120) % 2
    tables = [f"t{at}" for at in range(12)]
    suite = SUITE.format(tables=tables)
    for at, name in enumerate(tables):
        points = rng.normal(size=(120, 2)) + (2 + at / 12) * side[:, None]
        np.savetxt(
            root / f"{name}.csv", np.c_[points, side], "%g", ",", header="x,y,k", comments=""
        )
        suite += f'[cases.{name}]\ntable = "{name}.csv"\noptions.truth = "k"\n'
    (root / "bench").mkdir()
    (root / "bench/suite.toml").write_text(suite)
    (root / "mine.py").write_text(METHOD)


def joined_in_diagram(path):
    """The mean ranks, as printed, of the methods whose lines each thick bar crosses."""
    svg, lines, bars = ElementTree.parse(path), [], []
    for each in svg.iterfind(".//{*}path[@clip-path]"):
        heights = [float(y) for y in re.findall(r"[ML] \S+ (\S+)", each.get("d"))]
        (bars if "stroke-width: 2.5" in each.get("style") else lines).append(heights)
    ranks = re.findall(r">(\d\.\d)  \w", path.read_text())
    return {
        tuple(rank for rank, line in zip(ranks, lines, strict=True) if top <= line[0] <= bottom)
        for top, bottom in bars
    }


def joined_by_scikit_posthocs(cells):
    scores = cells.pivot(index="table", columns="method", values="recovery")
    assert friedmanchisquare(*scores.T.values).pvalue < 0.05
    ranks = scores.rank(axis=1, ascending=False).mean()
    p = scikit_posthocs.posthoc_wilcoxon(cells, "recovery", "method", p_adjust="holm")
    drawn = scikit_posthocs.critical_difference_diagram(ranks, p, ax=Figure().subplots())
    ends = [np.ravel(bar)[0].get_xdata() for bar in drawn["crossbars"]]
    return {tuple(f"{r:.1f}" for r in sorted(ranks) if min(e) <= r <= max(e)) for e in ends}


def test_a_sweep_against_two_rivals_is_recorded_checked_and_saved_for_a_paper(tmp_path):
    packages, root = install(tmp_path / "wheel"), tmp_path / "repository"
    root.mkdir()
    write_repository(root)

    def run(*words):
        environment = os.environ | {"PYTHONPATH": str(packages)}
        done = subprocess.run(words, cwd=root, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert str(packages) in run(sys.executable, "-c", "import starfold; print(starfold.__file__)")
    starfold = packages / "bin/starfold"
    run(starfold, "bench", "paper", "--accept", "--jobs=1")
    assert "60 cells" in run(starfold, "check", "paper", "--jobs=1")
    run(starfold, "figures", "paper", "--format=svg")

    (record,) = root.glob("bench/results/paper/*/benchmark.json")
    cells = pd.DataFrame(json.loads(record.read_text())["cells"])
    latex, means = (
        (root / "figures/paper/ranking.tex").read_text(),
        cells.groupby("method").recovery,
    )
    assert f"mine (cut=0){{*}} & {means.mean()['mine@cut=0']:.2f} &" in latex
    assert f"k-means (told k) & {means.mean()['kmeans_told_k']:.2f} &" in latex
    joined = joined_in_diagram(root / "figures/paper/differences.svg")
    assert joined == joined_by_scikit_posthocs(cells)
    assert 1 < max(map(len, joined)) < 5
