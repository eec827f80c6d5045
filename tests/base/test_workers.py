import os
import signal
import socket
import subprocess
import sys
import threading
import time
from uuid import uuid4

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info

from starfold.base import workers
from starfold.base.errors import InputError
from starfold.base.workers import Dispatcher, use_scheduler


def values(outcomes):
    return [outcome["value"].item() for outcome in outcomes]


def add(shared, task):
    return {"value": np.array(shared + task)}


def copies_seen(dispatcher, crash_flag=None):
    """The (process, copy of the shared object) pairs that serve three maps.

    The task is a local function because workers cannot import this module.
    """

    def identify(shared, task):
        if task == 5 and crash_flag and crash_flag.exists():
            crash_flag.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.02)
        copy = shared.setdefault("copy", uuid4().hex)
        return {"value": np.array(task), "seen": np.array([str(os.getpid()), copy])}

    shared, seen = {}, set()
    for stage in "abc":
        outcomes = dispatcher.map(stage, identify, range(8), shared)
        assert values(outcomes) == list(range(8))
        seen |= {(int(outcome["seen"][0]), outcome["seen"][1]) for outcome in outcomes}
    return seen


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_results_are_journalled_as_they_finish_and_returned_in_order():
    journal = {}

    def first_is_last(shared, task):
        wait_until(lambda: task > 0 or len(journal) == 3)
        return add(shared, task)

    assert values(Dispatcher(2, journal).map("s", first_is_last, range(4), 10)) == [10, 11, 12, 13]
    assert list(journal)[-1] == "s-0"


def test_journalled_tasks_are_not_run_again():
    journal = {"s-1": add(0, -1), "s-2": add(0, -2)}
    dispatcher = Dispatcher(1, journal)
    assert values(dispatcher.map("s", add, [0, 1], 10)) == [10, -1]
    assert values(dispatcher.map("s", add, [2, 3], 20)) == [-2, 23]


def test_progress_is_weighted_by_cost():
    calls = []
    dispatcher = Dispatcher(1, progress=lambda *call: calls.append(call))
    dispatcher.expect("cheap", 2, 1.0)
    dispatcher.expect("dear", 1, 8.0)
    dispatcher.map("cheap", add, [0, 1], 0)
    dispatcher.map("dear", add, [0], 0)
    assert calls[2] == ("cheap", 2, 10)
    assert calls[-1] == ("dear", 10, 10)


def test_a_failure_cancels_the_tasks_that_wait():
    started, release = [], threading.Event()

    def fail_first(_, task):
        started.append(threading.current_thread())
        assert task and release.wait(60)

    dispatcher = Dispatcher(1)
    with pytest.raises(AssertionError):
        dispatcher.map("s", fail_first, range(20), 0)
    release.set()
    started[0].join()
    assert len(started) <= 2
    assert values(dispatcher.map("s", add, [1], 0)) == [1]


def test_a_task_s_libraries_get_one_openmp_thread():
    import sklearn.cluster  # noqa: F401

    def openmp_threads(*_):
        pools = [pool for pool in threadpool_info() if pool["user_api"] == "openmp"]
        return {"value": np.max([pool["num_threads"] for pool in pools])}

    assert values(Dispatcher(1).map("s", openmp_threads, [0], None)) == [1]


def test_zero_jobs_are_refused():
    with pytest.raises(InputError, match="jobs"):
        Dispatcher(0)


def test_each_process_gets_the_shared_object_once_and_ends_with_the_dispatcher():
    with Dispatcher(2, prefer="processes") as dispatcher:
        seen = copies_seen(dispatcher)
    workers = dict(seen)
    assert os.getpid() not in workers
    assert len(seen) == len(workers) <= 2
    assert not any(map(is_running, workers))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_processes_stop_quietly_with_tasks_still_waiting():
    with pytest.raises(ValueError, match="negative"):
        Dispatcher(2, prefer="processes").map("s", lambda _, t: time.sleep(t), [-1] + [60] * 20, 0)


def test_a_joblib_backend_overrides_the_preference():
    with joblib.parallel_config(backend="threading"), Dispatcher(2, prefer="processes") as threads:
        assert list(dict(copies_seen(threads))) == [os.getpid()]


def test_each_dask_worker_gets_the_shared_object_once(dask_cluster, tmp_path):
    crash_flag = tmp_path / "crash"
    crash_flag.touch()
    with dask_cluster.get_client() as client, joblib.parallel_config(backend="dask"):
        with Dispatcher() as dispatcher:
            seen = copies_seen(dispatcher, crash_flag)
        client.wait_for_workers(2)
        plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert not crash_flag.exists()
    assert os.getpid() not in dict(seen)
    assert len(seen) == len(dict(seen))
    assert "starfold" not in str(plugins)


def test_a_task_s_error_comes_back_from_the_cluster(dask_cluster):
    with use_scheduler(dask_cluster.scheduler_address), pytest.raises(ZeroDivisionError):
        Dispatcher().map("s", lambda shared, task: shared / task, [0], 1)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=address), use_scheduler(address):
            pass


ENDLESS = """
import os, sys
import numba
from starfold.cli.interrupt import exit_promptly_on_interrupt
from starfold.base.workers import Dispatcher

def spin(*_):
    @numba.njit("float64(float64)", nogil=True)
    def forever(x):
        while x > 0:
            x = x**0.5
        return x
    os.write(1, b"%d\\n" % os.getpid())
    forever(2.0)

exit_promptly_on_interrupt()
spin() if sys.argv[1] == "main" else Dispatcher(2, prefer=sys.argv[1]).map("s", spin, [0], None)
"""


@pytest.mark.parametrize(
    ("place", "number"),
    [
        ("main", signal.SIGINT),
        ("threads", signal.SIGINT),
        ("processes", signal.SIGINT),
        ("processes", signal.SIGKILL),
    ],
)
def test_a_signal_ends_an_endless_kernel_and_leaves_no_worker(place, number):
    # A shell's background jobs inherit an ignored SIGINT.
    script = "import signal; signal.signal(2, signal.default_int_handler)" + ENDLESS
    with subprocess.Popen([sys.executable, "-c", script, place], stdout=subprocess.PIPE) as command:
        try:
            worker = int(command.stdout.readline())
            time.sleep(0.1)
            command.send_signal(number)
            assert command.wait(60) in (130, -number)
        finally:
            command.kill()
    wait_until(lambda: not is_running(worker))


def test_a_pool_can_start_while_another_thread_imports():
    """Starting one lists the loaded libraries, and an import loads more."""
    script = """if True:
        import sys
        from threading import Thread
        import numpy as np
        from starfold.base.workers import Dispatcher

        sys.setswitchinterval(2e-4)
        importer = Thread(target=exec, args=["import matplotlib.figure, scipy.stats"])
        importer.start()
        while importer.is_alive():
            with Dispatcher(1) as dispatcher:
                dispatcher.map("stage", lambda *_: {"x": np.zeros(1)}, [0], None)
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


def test_the_blas_that_the_reference_engine_loads_late_has_one_thread():
    code = """
import numpy, starfold, threadpoolctl
from starfold.run import pipeline
def gather_evidence(*_):
    import scipy.linalg
    raise SystemExit(max(each["num_threads"] for each in threadpoolctl.threadpool_info()) + 10)
pipeline.gather_evidence = gather_evidence
table = numpy.random.default_rng(0).normal(size=(100, 3))
starfold.recover(table, starfold.Config(engine="umap-learn"), n_jobs=1)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 11
