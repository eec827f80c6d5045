import getpass
import json
import socket
from dataclasses import replace

import numpy as np
import pytest

from starfold import InputError
from starfold.record.public import slim
from starfold.record.schema import Run
from starfold.record.store import read_run, write_run


@pytest.fixture
def saved(result, tmp_path):
    write_run(result.run, tmp_path / "run")
    return tmp_path / "run"


def test_files_are_plain_json_and_unpickled_arrays(saved):
    record = json.loads((saved / "record.json").read_text())
    assert record["format"] == 3
    assert record["groups"][0]["typical_ids"][0].startswith("5853498713190")
    with np.load(saved / "arrays.npz", allow_pickle=False) as arrays:
        assert dict(arrays)["refit_labels"].shape == (4, 300)


@pytest.mark.parametrize("name", ["record.json", "arrays.npz"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.99, None])
def test_a_truncated_or_missing_file_is_named(saved, name, share):
    content = (saved / name).read_bytes()
    (saved / name).unlink()
    if share is not None:
        (saved / name).write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match=rf"^[^\n]*{name}[^\n]*$"):
        read_run(saved)


def test_a_changed_byte_in_the_arrays_is_an_error_or_harmless(saved, result):
    whole = (saved / "arrays.npz").read_bytes()
    for position in np.random.default_rng(0).integers(len(whole), size=150):
        damaged = bytearray(whole)
        damaged[position] ^= 0x55
        (saved / "arrays.npz").write_bytes(damaged)
        try:
            np.testing.assert_equal(read_run(saved).arrays, result.run.arrays)
        except InputError as error:
            assert "arrays.npz" in str(error)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 4, "groups": "of another shape"}, "newer starfold"),
        ({"verdict": "maybe"}, "verdict"),
        ({"metrics": {"groups.count": "3"}}, "metrics"),
        ({"config": {"n_trials": 0}}, "n_trials"),
    ],
)
def test_a_newer_or_altered_record_is_refused(saved, change, cause):
    path = saved / "record.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        read_run(saved)


def test_pickles_are_refused(saved):
    np.savez(saved / "arrays.npz", labels=np.array([{}], dtype=object))
    with pytest.raises(InputError, match="damaged"):
        read_run(saved)


def test_nothing_is_overwritten(saved, result, tmp_path, contents):
    (tmp_path / "labels.csv").write_text("mine")
    before = contents(saved)
    for folder, cause in [(saved, "another run"), (tmp_path, "labels.csv")]:
        with pytest.raises(InputError, match=cause):
            result.save(folder)
    assert contents(saved) == before
    assert (tmp_path / "labels.csv").read_text() == "mine"


def test_a_failed_write_leaves_nothing(result, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="No space"):
        write_run(result.run, tmp_path / "run")
    assert list(tmp_path.iterdir()) == []


def test_the_slim_form_holds_nothing_private(result, tmp_path):
    home = f"/home/{getpass.getuser()}/my data"
    command = f"starfold run '{home}/stars.csv' --config '{home}/c.toml' --seed 0"
    record = replace(
        result.record,
        provenance=replace(result.record.provenance, command=command),
        clusterer=f"Pipeline(memory='{home}', steps=[])",
    )
    write_run(slim(Run(record, result.run.arrays)), tmp_path)

    run = read_run(tmp_path)
    assert run.record.provenance.command == "starfold run stars.csv --config c.toml --seed 0"
    assert {name for name in run.arrays if not name.startswith("figure.")} == {"labels", "levels"}
    text = (tmp_path / "record.json").read_text()
    for private in ("5853498713190", "/home", f'"{socket.gethostname()}"'):
        assert private not in text
