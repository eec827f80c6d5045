"""The walk-throughs and the page on reports, run as they are written, and what they claim."""

import json
import shutil
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.sparse import csr_matrix

from starfold.tables.registry import entries, local_copy

DOCS = Path(__file__).parents[2] / "docs"
PAGE = DOCS / "walkthroughs.md"


@pytest.fixture
def fetch(require, workdir):
    def copy(name):
        entry = entries()[name]
        path = local_copy(entry, entry.files[0])
        require(path, f"needs the table {name}; set STARFOLD_DATA to a folder that holds it")
        assert entry.files[0].url in PAGE.read_text("utf-8")
        shutil.copy(path, workdir)

    yield copy
    pyplot.close("all")


def test_the_stars(fetch, follow):
    fetch("ngc2323")
    names = follow(PAGE, "Finding the star cluster NGC 2323")
    result, cluster = names["result"], names["cluster"]
    assert result.groups.loc[cluster, "status"] == "distinct"
    assert result.groups.loc[cluster, "size"] == pytest.approx(800, abs=100)
    borders = result.borders.query("level == @result.level and (a == @cluster or b == @cluster)")
    assert set(borders["kind"]) == {"peak"}
    distinct = result.groups.query("status == 'distinct'")
    assert distinct["size"].drop(cluster).tolist() == pytest.approx([30], abs=10)
    assert set(distinct["recurrence"]) == {1} and result.metrics["calibration.p"] > 0.05
    members = pd.read_csv("members.csv")
    assert len(members) > 600
    centre = members[["pmra", "pmdec", "parallax"]].median().tolist()
    assert centre == pytest.approx([-0.75, -0.6, 1], abs=0.05)
    assert Path("ngc2323.pdf").exists()


def test_the_cells(follow):
    rng, kind = np.random.default_rng(0), np.arange(450) % 3
    components = rng.normal(size=(450, 10)) + 10 * np.eye(10)[kind]
    cells = anndata.AnnData(csr_matrix(rng.poisson(0.3 + 5 * np.eye(30)[kind]).astype("f4")))
    cells.obsm["X_pca"] = components
    cut = np.where((kind == 0) & (components[:, 5] > 0), 3, kind)
    cells.obs["louvain"] = pd.Categorical(cut.astype(str))
    cells.obs["bulk_labels"] = pd.Categorical.from_codes(kind, ["T", "B", "Dendritic"])
    cells.obs["phase"] = pd.Categorical(rng.choice(["G1", "S"], 450))
    cells.write_h5ad("pbmc.h5ad")
    names = follow(PAGE, "Auditing clusters of blood cells")
    assert (names["result"].groups["status"] == "distinct").tolist() == [False, True, True, False]
    assert (
        pd.crosstab(kind, names["cells"].obs["starfold_level_0"].to_numpy()) > 0
    ).sum().sum() == 3


def test_the_penguins(fetch, follow):
    fetch("penguins")
    names = follow(PAGE, "The penguins")
    birds = pd.read_csv("penguins.csv")[names["result"].labels == names["group"]]
    assert set(birds["species"]) == {"Gentoo"}
    status = names["result"].groups["status"]
    assert status.pop(names["group"]) == "distinct" and set(status) == {"undecided"}
    assert "100% Gentoo" in Path("penguins-run/report.html").read_text("utf-8")
    assert Path("penguins-run/figures/map.pdf").exists()


def test_the_figure_for_a_paper(result, follow):
    result.save("RUN")
    page = Path("figures.md")
    python = (DOCS / "reports.md").read_text("utf-8").split("```python")[1].split("```")[0]
    page.write_text(f"```python{python}```", "utf-8")
    pyplot.close(follow(page)["figure"])
    assert Path("figure_1.pdf").stat().st_size > 10_000


def test_a_later_season(fetch, follow):
    fetch("penguins")
    names = follow(PAGE, "A later season of penguins")
    again, birds = names["again"], pd.read_csv("penguins.csv")
    gentoo = np.bincount(again.labels[(birds.species == "Gentoo") & (again.labels >= 0)]).argmax()
    later = json.loads(Path("later/replication.json").read_bytes())
    assert [group["status"] for group in later["groups"]] == ["replicated"] * 2
    assert not later["new_groups"]
    [shift] = names["heavier"].query(f"group == {gentoo}").itertuples()
    assert shift.after - shift.before == pytest.approx(800, abs=100)
