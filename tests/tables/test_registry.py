import hashlib
import subprocess
import sys
import threading
import time
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from sklearn.datasets import load_digits
from typer.testing import CliRunner

from starfold import load_dataset
from starfold.base.errors import InputError
from starfold.cli.main import app
from starfold.tables import registry
from starfold.tables.load import load_table
from starfold.tables.options import TableOptions
from starfold.tables.registry import File, entries, fetch


def test_digits_is_scikit_learns():
    table, digits = load_table("digits"), load_digits()
    assert np.array_equal(table.values[table.row_of], digits.data[:, digits.data.std(axis=0) > 0])
    assert table.truth.tolist() == digits.target.astype(str).tolist()


@pytest.mark.parametrize(("truth", "why"), [(None, "by the registry"), ("x1", "named in --truth")])
def test_a_role_names_an_option_only_if_it_was_given(truth, why):
    columns = load_table("digits", TableOptions(truth=truth)).summary.columns
    assert [column.reason for column in columns if column.role == "known class"] == [why]


def test_digits_loads_no_heavy_library():
    code = (
        "import sys; from starfold.tables.load import load_table; load_table('digits');"
        "print({'pandas', 'sklearn', 'scipy', 'pyarrow', 'pooch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize("name", entries())
def test_each_table_is_as_listed_and_reads_the_same_as_a_users_csv(name, registry_table, load_csv):
    entry, table = entries()[name], registry_table(name)
    columns = table.summary.columns
    assert len(table.row_of) == entry.rows
    used = [c for c in columns if c.role in ("feature", "category") or c.reason == "constant"]
    assert sum(not c.name.startswith("categories[") for c in used) == entry.columns
    if entry.has_groups:
        assert len(set(table.truth) - {""}) == entry.classes
    else:
        assert table.truth is None
    dataset = load_dataset(name)
    assert dataset.features.shape == (entry.rows, entry.columns)
    assert len(dataset.class_names) == (entry.classes or 0)
    if entry.features or dataset.categories:  # a user's file already, with blanks
        return
    rows = (",".join(map(repr, row)) for row in table.values[table.row_of].tolist())
    saved = load_csv("\n".join([",".join(table.features), *rows]))
    assert np.array_equal(saved.values, table.values)
    assert (saved.scaling, saved.metric) == ("adaptive", "euclidean")


def test_known_classes_never_become_a_feature():
    assert "class" not in load_table("digits", TableOptions(truth="x5")).features


def test_apogee_keeps_its_ids(registry_table, roles):
    table = registry_table("apogee")
    assert roles(table)["source_id"] == "id"
    assert max(map(len, table.ids)) == 19


def test_load_dataset_gives_scikit_learns_digits():
    ours, theirs = load_dataset("digits"), load_digits()
    assert np.array_equal(ours.features, theirs.data)
    assert np.array_equal(ours.classes, theirs.target)
    assert "Alpaydin" in ours.credit
    with pytest.raises(InputError, match="nearest are 'digits'"):
        load_dataset("digit")


def test_rows_that_belong_to_no_class_are_unknown(registry_table):
    table, dataset = registry_table("hdbscan_demo"), load_dataset("hdbscan_demo")
    assert 0 < (table.truth == "").sum() == (dataset.classes == -1).sum()
    assert "0" not in dataset.class_names


def test_the_members_of_m67_are_its_cut(registry_table):
    assert registry_table("m67").errors is not None
    stars = load_dataset("m67")
    parallax, pmra, pmdec = stars.features.T
    inside = (np.hypot(pmra + 10.97, pmdec + 2.93) <= 0.8) & (abs(parallax - 1.15) <= 0.4)
    assert np.array_equal(stars.classes == stars.class_names.index("member"), inside)
    assert np.array_equal(stars.classes == -1, np.isnan(pmra))


def test_the_members_of_ngc2323_are_its_cut(registry_table):
    assert registry_table("ngc2323").errors is not None
    stars = load_dataset("ngc2323")
    assert stars.feature_names == ["pmra", "pmdec", "parallax"]
    pmra, pmdec, parallax = stars.features.T
    inside = (np.hypot(pmra + 0.65, pmdec + 0.6) <= 0.55) & (abs(parallax - 1) <= 0.12)
    assert np.array_equal(stars.classes == stars.class_names.index("member"), inside)


def test_generated_tables_are_the_same_on_every_machine():
    names = registry.suites()["no_groups"]
    assert not load_dataset("cycle").classes.any()
    digest = hashlib.sha256(
        b"".join((load_dataset(name).features + 0.0).tobytes() for name in names)
    )
    assert digest.hexdigest()[:16] == "c9b1a2d692cb94ef"


class QuietHandler(SimpleHTTPRequestHandler):
    refusals = 0

    def do_GET(self):
        if QuietHandler.refusals:
            QuietHandler.refusals -= 1
            self.send_error(503)
        else:
            super().do_GET()

    def log_message(self, *args):
        pass


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A file on a loopback server, with an empty mirror and an empty cache."""
    (tmp_path / "t.npy").write_bytes(b"table")
    (tmp_path / "mirror/rice").mkdir(parents=True)
    monkeypatch.setenv("STARFOLD_DATA", str(tmp_path / "mirror"))
    monkeypatch.setattr(time, "sleep", lambda seconds: None)  # between attempts
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(registry, "cache_folder", lambda: tmp_path / "cache")
    with HTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/t.npy"
        yield File("rice/t.npy", hashlib.sha256(b"table").hexdigest(), url)
        server.shutdown()


def test_the_mirror_comes_first_then_the_cache_then_a_download(served, tmp_path):
    entry, cached = entries()["rice"], tmp_path / "cache/rice/t.npy"
    assert fetch(entry, served) == cached
    assert not any((tmp_path / "mirror/rice").iterdir())
    cached.write_bytes(b"damaged")
    assert fetch(entry, served).read_bytes() == b"table"
    (tmp_path / "t.npy").unlink()
    assert fetch(entry, served) == cached
    (tmp_path / "mirror/rice/t.npy").write_bytes(b"table")
    assert fetch(entry, served) == tmp_path / "mirror/rice/t.npy"


def test_a_download_is_tried_again(served, monkeypatch):
    monkeypatch.setattr(QuietHandler, "refusals", registry.RETRIES)
    assert fetch(entries()["rice"], served).read_bytes() == b"table"
    assert QuietHandler.refusals == 0


def test_failures_name_the_file_and_the_way_to_supply_it(served, tmp_path):
    entry = entries()["rice"]
    for file in (replace(served, url=served.url + "x"), replace(served, sha256="0" * 64)):
        with pytest.raises(InputError, match=r"rice/t\.npy.*STARFOLD_DATA"):
            fetch(entry, file)
    assert not (tmp_path / "cache/rice/t.npy").exists()
    (tmp_path / "mirror/rice/t.npy").write_bytes(b"other")
    with pytest.raises(InputError, match=f"mirror/rice/t.npy has SHA-256.*{served.sha256}"):
        fetch(entry, served)
    assert (tmp_path / "mirror/rice/t.npy").read_bytes() == b"other"


def test_the_datasets_command():
    listing = " ".join(CliRunner().invoke(app, ["datasets"]).stdout.split())
    assert all(e.name in listing and e.credit in listing for e in entries().values())
    assert entries()["rice"].files[1].url in CliRunner().invoke(app, ["datasets", "rice"]).stdout
    assert "'rice'" in str(CliRunner().invoke(app, ["datasets", "rise"]).exception)


def test_tables_from_uci_and_gaia_state_their_terms():
    assert "UCI" in entries()["dry_bean"].credit
    for entry in entries().values():
        assert ("UCI" in entry.credit) == (entry.licence == "CC BY 4.0")
        assert ("Gaia" in entry.credit) == ("ESA/Gaia/DPAC" in entry.licence)
