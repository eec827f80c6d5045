import re
import shutil
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from starfold.base.errors import InputError
from starfold.catalogue.flags import FLAGS
from starfold.catalogue.metrics import METRICS
from starfold.cli.main import app
from starfold.record.store import write_run
from starfold.report.site_content import Entry
from starfold.report.site_folder import write_site


def build(*arguments):
    return CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


def test_every_metric_and_flag_has_its_page(site):
    for key, metric in METRICS.items():
        page = (site / f"metrics/{key}.html").read_text("utf-8")
        assert ("<math" in page) == bool(metric.formula), key
        assert bool(re.search(r'class="output"[^>]*>\s*[^<\s]', page)) == bool(metric.example), key
    flags = (site / "method/flags.html").read_text("utf-8")
    assert [name for name in FLAGS if f'id="{name}"' not in flags] == []


def test_a_metric_with_bands_is_explained_in_full():
    for metric in METRICS.values():
        parts = (
            metric.explanation,
            metric.example,
            metric.formula,
            metric.misleads,
            metric.references,
        )
        assert not metric.bands or all(parts), metric.key


def test_every_link_within_the_site_leads_somewhere(site):
    pages = {path: path.read_text("utf-8") for path in site.rglob("*.*")}
    for path, page in pages.items():
        for link in re.findall(r'href="(?!https://|data:)([^"]*)"', page):
            name, _, anchor = link.partition("#")
            target = pages[(path.parent / name).resolve() if name else path]
            assert not anchor or f'id="{anchor}"' in target, (path, link)


def words(path):
    body = path.read_text("utf-8").partition("<main>")[2]
    return " ".join(re.sub(r"<[^>]*>", " ", body).split())


def test_the_front_page_leads_with_its_purpose_a_picture_the_install_line_and_the_ranking(site):
    front = (site / "index.html").read_text("utf-8")
    places = [front.index(part) for part in ("<h1>", "pip install", "<svg", "Mean rank", '"runs"')]
    assert places == sorted(places)
    assert "The baseline of unrun, 0, is missing" in front


def test_a_benchmarks_page_shows_losses_failures_and_false_claims(site):
    page = words(site / "benchmarks/race.html")
    score = r"0\.\d\d 0\.\d\d\u20130\.\d\d 0\.50 \d\.\d"
    assert re.search(rf"starfold {score} 0 of 1 \S+ labels alone 0\.\d\d 0\.50 1 of 1 ", page)
    assert re.search(rf"kmeans told k {score} n/a ", page)
    assert "broken 10 cells failed 0.00 0.00\u20130.00 0.00 4.0" in page
    assert "broken 8 0 0 0.047 starfold" in page  # 6 pairs x 2 / 2**8
    assert "Where starfold is beaten most" in page
    assert "odd has changed (params.eps changed)" in page
    assert "with uncommitted changes" in page
    assert len((site / "benchmarks/race.csv").read_text().splitlines()) == 1 + 4 * 10


def test_a_history_marks_the_baseline_and_says_what_changed(site):
    history = words(site / "cases/stars.html")
    assert "baseline UTC · run 1" in history
    assert "The verdict went from groups supported to not" in history
    assert "not the current run of stars" in words(site / "runs/stars-2.html")
    assert "current run" not in words(site / "runs/stars.html")
    assert "has not been accepted" in words(site / "runs/cloud.html")


def test_a_damaged_record_costs_a_suites_site_only_its_own_pages(site, tmp_path, monkeypatch):
    shutil.copytree(site.parent / "bench/results/race", tmp_path / "bench/results/race")
    shutil.copy(site.parent / "bench/suite.toml", tmp_path / "bench")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bench/results/race/1/benchmark.json").write_text("{")
    with pytest.raises(InputError, match=r"1/benchmark\.json is damaged"):
        build()
    assert "The race" in words(tmp_path / "reports/index.html")


def test_the_metric_pages_quote_the_baseline(site):
    assert "0.987" in (site / "runs/stars-2.html").read_text("utf-8")
    assert "0.612" in (site / "metrics/search.gap.html").read_text("utf-8")


def test_a_curve_is_drawn_only_along_a_scale(site):
    assert re.findall(
        "<title>(\\w+)\\. The table above", (site / "studies.html").read_text("utf-8")
    ) == ["Found"]


def test_a_metrics_page_shows_no_green_for_groups_that_are_not_supported(invented, tmp_path):
    write_run(invented(borders=("continuous",)), tmp_path / "cloud")
    write_run(invented(), tmp_path / "stars")
    build(tmp_path / "cloud", tmp_path / "stars", "--out", tmp_path)
    page = (tmp_path / "metrics/refits.recurrence_mean.html").read_text("utf-8")
    tiles = page.partition('<div class="tiles">')[2]
    assert re.findall(r'class="badge (\w+)', tiles) == ["plain", "strong"]


def test_a_second_build_has_the_same_bytes(site, tmp_path, monkeypatch):
    monkeypatch.chdir(site.parent)
    build("--out", tmp_path)
    assert contents(tmp_path) == contents(site)


def test_named_runs_need_no_suite_and_publish_no_ids(invented, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("a/run", "b/RUN"):
        write_run(invented(), folder)
    build("a/run", "b/RUN")
    pages = sorted((tmp_path / "reports/runs").iterdir())
    assert [page.name for page in pages] == ["run-2.html", "run.html"]
    assert "id of" not in pages[0].read_text("utf-8")


def test_a_damaged_record_is_named_and_nothing_is_written(invented, tmp_path):
    write_run(invented(), tmp_path / "run")
    (tmp_path / "run/record.json").write_text('{"format": 1, "ver')
    with pytest.raises(InputError, match=r"record\.json is damaged"):
        build(tmp_path / "run", "--out", tmp_path / "site")
    assert not (tmp_path / "site").exists()


def test_a_run_without_its_figures_is_named(invented):
    run = replace(invented(), arrays={})
    with pytest.raises(InputError, match="stars"):
        Entry("stars", run)


def test_only_the_sites_own_pages_are_replaced_or_removed(tmp_path):
    write_site({"index.html": "1", "runs/old.html": "1"}, tmp_path)
    (tmp_path / "runs/mine.html").write_text("mine")
    write_site({"index.html": "2"}, tmp_path)
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["mine.html"]
    with pytest.raises(InputError, match=r"mine\.html was not made by starfold report"):
        write_site({"index.html": "3", "runs/mine.html": "3"}, tmp_path)
    assert (tmp_path / "runs/mine.html").read_text() == "mine"
    assert (tmp_path / "index.html").read_text() == "2\n"
