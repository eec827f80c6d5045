import os

import pytest

from starfold.tables.load import load_table
from starfold.tables.registry import entries, local_copy


@pytest.fixture(scope="session")
def require():
    """`require(condition, reason)` skips the test, or fails it under STARFOLD_REQUIRE_ALL=1."""

    def check(condition, reason):
        if not condition:
            (pytest.fail if os.environ.get("STARFOLD_REQUIRE_ALL") == "1" else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def registry_table(require):
    """`registry_table(name)` loads a table of the registry, and never downloads it."""

    def load(name):
        entry = entries()[name]
        at_hand = all(local_copy(entry, file) for file in entry.files)
        require(at_hand, f"needs the table {name}; set STARFOLD_DATA to a folder that holds it")
        return load_table(name)

    return load


@pytest.fixture(scope="module")
def dask_cluster():
    """A scheduler and two worker processes on loopback. A worker that dies is replaced."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as cluster:
        yield cluster
