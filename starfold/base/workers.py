"""The one place where work is handed out: to threads, to processes or to a Dask cluster."""

import logging
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, Literal, NamedTuple, Self, TypeVar
from uuid import uuid4
from weakref import WeakSet

import joblib
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import ThreadpoolController

from starfold.base.arrays import Outcome
from starfold.base.errors import InputError, import_extra

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Value = TypeVar("Value")
FinishedTasks = MutableMapping[str, Outcome]
Progress = Callable[[str, float, float], None]

_CONNECT_SECONDS = 10
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


class _Workers(NamedTuple):
    """They hold the shared object, so `submit` takes only a function and a task."""

    submit: Callable[[Any, Any], Any]
    as_completed: Callable[[Any], Iterator[Any]] = as_completed


class Dispatcher:
    """Runs tasks in parallel. Each carries its own seed, so the workers cannot change a result.

    Prefer processes for work that holds the GIL. A backend chosen by `joblib.parallel_config`
    overrides that. Workers stay between maps, until the dispatcher's `with` block ends.
    """

    def __init__(
        self,
        n_jobs: int | None = -1,
        journal: FinishedTasks | None = None,
        progress: Progress | None = None,
        prefer: Literal["threads", "processes"] = "threads",
    ) -> None:
        if n_jobs == 0:
            raise InputError("the number of jobs is 0; give a positive number, or -1 for all cores")
        self._backend, configured_jobs = joblib.parallel.get_active_backend(prefer=prefer)
        self.n_jobs = n_jobs or configured_jobs or 1
        self._journal = journal
        self._progress = progress
        self._planned: dict[str, tuple[int, float]] = {}
        self._done: Counter[str] = Counter()
        self._cleanup = ExitStack()
        self._workers: tuple[object, _Workers] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._dismiss()

    def expect(self, stage: str, n_tasks: int, cost_per_task: float | None = None) -> None:
        """Announce or revise a stage's work, for the estimate of the time that remains."""
        self._planned[stage] = n_tasks, cost_per_task or self._planned.get(stage, (0, 0.0))[1]

    def map(
        self,
        stage: str,
        function: Callable[[Shared, Task], Outcome],
        tasks: Sequence[Task],
        shared: Shared,
    ) -> list[Outcome]:
        """`function(shared, task)` for each task, in order. Journalled tasks are not run again."""
        journal = {} if self._journal is None else self._journal
        keys = [f"{stage}-{self._done[stage] + offset}" for offset in range(len(tasks))]
        outcomes = {key: found for key in keys if (found := journal.get(key)) is not None}
        self._advance(stage, len(outcomes))
        pending = {key: task for key, task in zip(keys, tasks, strict=True) if key not in outcomes}
        try:
            workers = self._hire(shared)
            running = {workers.submit(function, task): key for key, task in pending.items()}
            with self._backend.retrieval_context():  # inside a Dask task, frees its thread
                for future in workers.as_completed(running):
                    journal[running[future]] = outcomes[running[future]] = future.result()
                    self._advance(stage, 1)
        except BaseException:
            self._workers = None
            with self._cleanup:  # stops the other tasks, and may reword the error
                raise
        return [outcomes[key] for key in keys]

    def aside(self, work: Callable[[], Value]) -> Callable[[], Value]:
        """Start local work beside what follows, if there are jobs to spare. Returns its waiter."""
        if self.n_jobs == 1:
            return work
        pool = ThreadPoolExecutor(1, "starfold")
        future = pool.submit(work)
        pool.shutdown(wait=False)
        return future.result

    def _hire(self, shared: object) -> _Workers:
        if self._workers is None or self._workers[0] is not shared:
            self._dismiss()
            if hasattr(self._backend, "client"):
                workers = _dask_workers(self._backend.client, shared)
            else:
                count = self._backend.effective_n_jobs(self.n_jobs)
                local = count == 1 or getattr(self._backend, "uses_threads", False)
                workers = (_threads if local else _processes)(count, shared)
            self._workers = shared, self._cleanup.enter_context(workers)
        return self._workers[1]

    def _dismiss(self) -> None:
        self._workers = None
        self._cleanup.close()

    def _advance(self, stage: str, n_tasks: int) -> None:
        self._done[stage] += n_tasks
        if self._progress is not None:
            plan = self._planned.items()
            done = sum(min(self._done[name], count) * cost for name, (count, cost) in plan)
            self._progress(stage, done, sum(count * cost for _, (count, cost) in plan))


def on_cluster() -> bool:
    """Whether a dispatcher made here would use Dask."""
    return hasattr(joblib.parallel.get_active_backend()[0], "client")


@contextmanager
def use_scheduler(address: str | None) -> Iterator[None]:
    """Dispatchers made inside the block use the Dask scheduler at `address`, if there is one."""
    if address is None:
        yield
        return
    distributed = import_extra("distributed", "cluster", "--scheduler")
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # we report lost contact
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address}; "
            "check that it is running, and give its address as tcp://HOST:PORT"
        ) from error
    with client, joblib.parallel_config(backend="dask", client=client):
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}", file=sys.stderr)
        yield


@contextmanager
def _threads(count: int, shared: object) -> Iterator[_Workers]:
    """Even one job gets a thread, which leaves the main one free to notice Ctrl-C."""
    # OpenMP's limit is set thread by thread; without it, each task would claim every core.
    openmp = ThreadpoolController().select(user_api="openmp")
    pool = ThreadPoolExecutor(count, "starfold", initializer=partial(openmp.limit, limits=1))
    try:
        yield _Workers(lambda function, task: pool.submit(function, shared, task))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _processes(count: int, shared: object) -> Iterator[_Workers]:
    pool = ProcessPoolExecutor(
        count,
        initializer=_start_process,
        initargs=(shared, os.getpid()),
        env=dict.fromkeys(_THREAD_LIMITS, "1"),
    )
    try:
        yield _Workers(partial(pool.submit, _run_in_process))
    except BaseException:
        with pool._work_ids.mutex:  # loky's manager crashes if it is stopped with a backlog
            pool._work_ids.queue.clear()
        pool.shutdown(kill_workers=True)
        raise
    pool.shutdown()


_process_shared: object = None


def _start_process(shared: object, parent: int) -> None:
    global _process_shared
    _process_shared = shared

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _run_in_process(function: Callable[..., Outcome], task: object) -> Outcome:
    return function(_process_shared, task)


@contextmanager
def _dask_workers(client: Any, shared: object) -> Iterator[_Workers]:
    """A plugin reaches each worker once, later ones too. Scattered data can be lost or resent."""
    import distributed
    from distributed.comm import CommClosedError

    class Holder(distributed.WorkerPlugin):  # type: ignore[misc]
        shared: object

    holder, name = Holder(), f"starfold-{uuid4().hex}"
    holder.shared = shared
    futures: WeakSet[Any] = WeakSet()

    # The client's own executor is not used: it fails if a worker dies while results are fetched.
    def submit(function: Callable[..., Outcome], task: object) -> Any:
        # Dask would search bare arguments for keys and tasks of its own.
        future = client.submit(partial(_run_on_dask, name, function, task), pure=False)
        futures.add(future)
        return future

    try:
        client.register_plugin(holder, name=name)
        yield _Workers(submit, partial(distributed.as_completed, loop=client.loop))
    except ModuleNotFoundError as error:
        raise InputError(
            f"the Dask cluster lacks {error.name}; start its scheduler and workers "
            "in an environment like this one"
        ) from error
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise InputError("the Dask scheduler went away; start it, and run again") from error
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.cancel(list(futures))
                client.unregister_worker_plugin(name)


def _run_on_dask(name: str, function: Callable[..., Outcome], task: object) -> Outcome:
    from distributed import get_worker

    return function(get_worker().plugins[name].shared, task)
