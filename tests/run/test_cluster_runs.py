"""Whatever happens to its workers, a run on a Dask cluster ends with the local record."""

import json
import os
import signal

import joblib
import numpy as np
import pytest
from typer.testing import CliRunner

import starfold
from starfold.cli.main import app
from starfold.run.pipeline import run_table
from starfold.tables.load import table_from_memory

RNG = np.random.default_rng(0)
TABLE = RNG.normal(size=(300, 4)) + 6 * RNG.integers(2, size=(300, 1))
SETTINGS = {"n_trials": 4, "n_refits": 4, "n_null_max": 4, "alpha": 0.2}


def contents(folder):
    record = json.loads((folder / "record.json").read_text())
    del record["provenance"]
    with np.load(folder / "arrays.npz") as arrays:
        data = {name: array.tobytes() for name, array in arrays.items()}
    return record, data, (folder / "labels.csv").read_text()


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("input")
    np.save(folder / "table.npy", TABLE)
    (folder / "small.toml").write_text("\n".join(f"{k} = {v}" for k, v in SETTINGS.items()))
    return ["run", str(folder / "table.npy"), "--config", str(folder / "small.toml"), "--out"]


def finish(command, folder, *options):
    result = CliRunner().invoke(app, [*command, str(folder), *options], catch_exceptions=False)
    assert result.exit_code == 0


@pytest.fixture(scope="module")
def unbroken(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    finish(command, folder)
    return contents(folder)


def test_the_scheduler_option_gives_the_local_record(command, unbroken, dask_cluster, tmp_path):
    before = dask_cluster.scheduler.n_tasks
    finish(command, tmp_path, "--scheduler", dask_cluster.scheduler_address)
    assert dask_cluster.scheduler.n_tasks > before
    assert contents(tmp_path) == unbroken


def test_a_dask_worker_killed_midway_changes_nothing(dask_cluster):
    config = starfold.Config(**SETTINGS)
    local = starfold.recover(TABLE, config=config)
    with dask_cluster.get_client() as client, joblib.parallel_config(backend="dask"):
        client.wait_for_workers(2)
        victims = list(client.run(os.getpid).values())[:1]

        def kill_midway(stage, done, total):
            if victims and done > total / 3:
                os.kill(victims.pop(), signal.SIGKILL)

        remote = run_table(table_from_memory(TABLE), config, 0, progress=kill_midway)
    assert not victims
    assert remote.record.metrics == local.metrics
    np.testing.assert_array_equal(remote.arrays["labels"], local.labels)
