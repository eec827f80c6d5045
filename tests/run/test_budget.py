"""How many jobs the memory allows."""

import joblib
import numpy as np
import pytest

from starfold import Config
from starfold.base.errors import InputError
from starfold.run import budget
from starfold.run.cost import estimate_cost
from starfold.tables.load import table_from_memory

SHAPE = 100, 3
TABLE = table_from_memory(np.random.default_rng(0).normal(size=SHAPE))


@pytest.fixture
def room_for(monkeypatch):
    def limit(jobs):
        monkeypatch.setattr(
            budget, "memory_limit", lambda: estimate_cost(*SHAPE, Config(), jobs)[1]
        )

    return limit


@pytest.mark.parametrize(
    ("room", "asked", "given"), [(8, -1, -1), (3, -1, 3), (1, -1, 1), (8, 5, 5)]
)
def test_all_cores_means_as_many_as_fit(room_for, monkeypatch, room, asked, given):
    monkeypatch.setattr(joblib, "effective_n_jobs", lambda jobs: 8 if jobs < 0 else jobs)
    room_for(room)
    assert budget.affordable(TABLE, Config(), asked)[0] == given


@pytest.mark.parametrize(("room", "asked"), [(0.5, -1), (3, 5)])
def test_a_run_that_does_not_fit_is_refused(room_for, room, asked):
    room_for(room)
    with pytest.raises(InputError, match="use fewer jobs"):
        budget.affordable(TABLE, Config(), asked)


def test_a_cluster_s_jobs_are_not_held_against_this_machine(room_for, dask_cluster):
    room_for(1)
    with pytest.raises(InputError, match="use fewer jobs"):
        budget.affordable(TABLE, Config(), 2)
    with dask_cluster.get_client() as client, joblib.parallel_config(backend="dask"):
        client.wait_for_workers(2)
        assert budget.affordable(TABLE, Config(), -1)[2] == budget.memory_limit()
