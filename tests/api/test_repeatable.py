"""The same record however a run is spread out, broken off or compiled."""

import os
import signal
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from numpy._core._multiarray_umath import __cpu_dispatch__

import starfold
from starfold.record.store import JOURNAL
from starfold.run.journal import Journal

RUN = ["run", "stars.csv", "--truth", "kind", "--against", "kind"]


@pytest.fixture
def stars(make_stars):
    """Groups that touch, with errors, so that any change to a fit would show."""
    frame = make_stars()
    noise = np.random.default_rng(1).normal(0, 2.5, (len(frame), 3))
    frame[["fe_h", "mg_fe", "age"]] += noise
    return frame.assign(fe_h_err=0.3)


def outcome(folder):
    found = starfold.load(folder)
    files = [Path(folder, name).read_bytes() for name in ("labels.csv", "arrays.npz")]
    return replace(found.record, provenance=None), files


@pytest.fixture(scope="module")
def outcomes():
    return {}


@pytest.fixture
def unbroken(cli, outcomes):
    if not outcomes:
        assert cli(*RUN, "--out", "unbroken", "--jobs", 2).code == 0
        outcomes["unbroken"] = outcome("unbroken")
    return outcomes["unbroken"]


def wait_for_journal(process, folder, writes):
    """Until the journal has been seen to change so many times."""
    log, seen = Path(folder, f"{JOURNAL}-wal"), set()
    while len(seen) <= writes:
        assert process.poll() is None, process.communicate()
        seen.add(log.exists() and log.stat().st_mtime_ns)
        time.sleep(0.002)


def test_one_job_gives_the_bits_of_two(cli, unbroken):
    assert cli(*RUN, "--out", "run", "--jobs", 1).code == 0
    assert outcome("run") == unbroken


def test_shuffled_rows_give_the_same_bits_by_id(cli, stars, unbroken):
    stars.sample(frac=1, random_state=0).to_csv("stars.csv", index=False)
    assert cli(*RUN, "--out", "run").code == 0
    (record, (labels, _)), (expected, (expected_labels, _)) = outcome("run"), unbroken
    assert (record.metrics, record.groups) == (expected.metrics, expected.groups)
    assert labels != expected_labels
    assert sorted(labels.splitlines()) == sorted(expected_labels.splitlines())


def test_a_generic_cpu_with_no_writable_cache_gives_the_same_bits(launch, unbroken, workdir):
    environment = os.environ | {
        "NUMBA_CPU_NAME": "generic",
        "NUMBA_CPU_FEATURES": "",
        "NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__),
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(workdir / "stars.csv" / "under a file"),
    }
    process = launch(*RUN, "--out", "run", env=environment)
    notes = process.communicate()[1]
    assert process.returncode == 0, notes
    assert "Compiling" in notes
    (record, (labels, _)), (expected, (expected_labels, _)) = outcome("run"), unbroken
    assert record.calibration
    assert (record, labels) == (expected, expected_labels)


def test_a_run_killed_five_times_ends_like_an_unbroken_one(cli, launch, unbroken):
    for writes in np.random.default_rng(0).integers(1, 12, 5):
        process = launch(*RUN, "--out", "run", "--jobs", "1")
        wait_for_journal(process, "run", writes)
        process.kill()
        process.wait()
        assert not Path("run/record.json").exists()
    assert "Resuming" in cli(*RUN, "--out", "run").err
    assert outcome("run") == unbroken
    assert not list(Path("run").glob(f"{JOURNAL}*"))


def test_a_run_broken_off_while_writing_is_finished_without_a_fit(cli, unbroken, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", interrupt)
        assert cli(*RUN, "--out", "run").code == 130
    Path("run/labels.csv").write_text("id,gro")
    monkeypatch.setattr(Journal, "__setitem__", lambda *_: pytest.fail("fitted"))
    assert cli(*RUN, "--out", "run").code == 0
    assert outcome("run") == unbroken
    assert len(list(Path("run").iterdir())) == 4


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
def test_ctrl_c_ends_promptly_and_the_run_resumes(cli, launch, unbroken):
    def heed_ctrl_c():  # a shell starts its background jobs deaf to it
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = launch(*RUN, "--out", "run", preexec_fn=heed_ctrl_c)
    wait_for_journal(process, "run", 5)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    notes = process.communicate(timeout=2)[1]
    assert process.returncode == 130
    assert "Traceback" not in notes
    assert not any(worker.is_running() for worker in workers)
    assert "Resuming" in cli(*RUN, "--out", "run").err
    assert outcome("run") == unbroken


def test_two_commands_on_one_folder_leave_one_whole_run(launch, unbroken):
    processes = [launch(*RUN, "--out", "run") for _ in range(2)]
    notes = [process.communicate()[1] for process in processes]
    assert sum("another command" in text or "already holds" in text for text in notes) == 1
    assert outcome("run") == unbroken
    assert len(list(Path("run").iterdir())) == 4
