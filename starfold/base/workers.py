"""The dispatcher, which hands fits and cells to threads, to processes or to a Dask cluster.

Work that must stay in this process, such as the blocks of one array, goes through `threads`.
"""

import logging
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, Literal, Self, TypeVar
from uuid import uuid4

import joblib
import psutil
from joblib.externals.loky import get_reusable_executor
from threadpoolctl import ThreadpoolController

from starfold.base.arrays import Outcome
from starfold.base.errors import InputError, import_extra
from starfold.base.threads import in_background, spare_threads

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Value = TypeVar("Value")
FinishedTasks = MutableMapping[str, Outcome]
Progress = Callable[[str, float, float], None]
# Gives each call the shared object, and yields what they return as they finish.
_Pool = Callable[[Sequence[Callable[[Any], Any]]], Iterator[Any]]

_CONNECT_SECONDS = 10
_in_this_process: dict[str, object] = {}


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
        self._journal, self._progress = journal, progress
        self._planned: dict[str, tuple[int, float]] = {}
        self._done: Counter[str] = Counter()
        self._pools: dict[int, _Pool] = {}  # by the id of the object that its workers hold
        self._running, self._spared = ExitStack(), ExitStack()

    def __enter__(self) -> Self:
        # A cluster's size says nothing of this machine.
        count = 1 if on_cluster() else self._backend.effective_n_jobs(self.n_jobs)
        self._spared.enter_context(spare_threads(count))
        return self

    def __exit__(self, *_: object) -> None:
        self._spared.close()
        self._running.close()

    def expect(self, stage: str, n_tasks: int, cost_per_task: float | None = None) -> None:
        """Announce or revise a stage's work, for the estimate of the time that remains."""
        self._planned[stage] = n_tasks, cost_per_task or self._planned.get(stage, (0, 0.0))[1]

    def map(
        self,
        stage: str,
        function: Callable[[Shared, Task], Outcome],
        tasks: Sequence[Task],
        shared: Shared,
        keys: Sequence[str] = (),
    ) -> list[Outcome]:
        """`function(shared, task)` for each task, in order. Journalled tasks are not run again.

        The journal knows a task by its key, which by default is its position in the stage.
        """
        journal = {} if self._journal is None else self._journal
        keys = keys or [f"{stage}-{self._done[stage] + offset}" for offset in range(len(tasks))]
        outcomes = {key: found for key in keys if (found := journal.get(key)) is not None}
        self._advance(stage, len(outcomes))
        keyed = zip(keys, tasks, strict=True)
        calls = [partial(_call, function, task, key) for key, task in keyed if key not in outcomes]
        with self._running as running, self._backend.retrieval_context():  # frees a Dask thread
            if id(shared) not in self._pools:
                running.close()
                self._pools[id(shared)] = running.enter_context(self._start_pool(shared))
                running.callback(self._pools.clear)
            for key, outcome in self._pools[id(shared)](calls):
                journal[key] = outcomes[key] = outcome
                self._advance(stage, 1)
            self._running = running.pop_all()  # the pool is closed only on a failure
        return [outcomes[key] for key in keys]

    def submit(self, work: Callable[[], Value]) -> Callable[[], Value]:
        """Start work on a thread, if there are jobs to spare. Call the result for its value."""
        return work if self.n_jobs == 1 else in_background(work)

    def prepare(self, work: Callable[[], object]) -> None:
        """Do now, on all the threads, what the first task would do while the others waited."""
        if getattr(self._backend, "uses_threads", False):
            work()

    def _start_pool(self, shared: object) -> AbstractContextManager[_Pool]:
        if hasattr(self._backend, "client"):
            return _cluster(self._backend.client, shared)
        count = self._backend.effective_n_jobs(self.n_jobs)
        local = count == 1 or getattr(self._backend, "uses_threads", False)
        return (_threads if local else _processes)(count, shared)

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
        remedy = "check that it is running, and give its address as tcp://HOST:PORT"
        raise InputError(f"no Dask scheduler answers at {address}; {remedy}") from error
    with client, joblib.parallel_config(backend="dask", client=client):
        if not client.nthreads():
            print(f"Waiting for a worker to join {address}", file=sys.stderr)
        yield


def _call(function: Callable[..., Outcome], task: object, key: str, shared: object) -> Any:
    return key, function(shared, task)


@contextmanager
def _threads(count: int, shared: object) -> Iterator[_Pool]:
    """Not joblib's: it polls every 10 ms, and one job would keep the main thread from Ctrl-C."""
    # OpenMP's limit is set thread by thread; without it, each task would claim every core.
    openmp = ThreadpoolController().select(user_api="openmp")
    pool = ThreadPoolExecutor(count, "starfold", initializer=partial(openmp.limit, limits=1))
    try:
        yield lambda calls: map(Future.result, as_completed(pool.submit(c, shared) for c in calls))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _processes(count: int, shared: object) -> Iterator[_Pool]:
    start = partial(_start_process, shared, os.getpid())
    with joblib.parallel_config("loky", inner_max_num_threads=1, max_nbytes=None, n_jobs=count):
        pool = joblib.Parallel(return_as="generator_unordered", batch_size=1, initializer=start)
    try:
        yield lambda calls: pool(map(joblib.delayed(_call_in_process), calls))
    finally:
        get_reusable_executor(reuse=True).shutdown()  # joblib would keep them for five minutes


def _start_process(shared: object, parent: int) -> None:
    _in_this_process["shared"], end = shared, psutil.Process(parent).wait
    threading.Thread(target=lambda: (end(), os._exit(1)), daemon=True).start()


def _call_in_process(call: Callable[[Any], Any]) -> Any:
    return call(_in_this_process["shared"])


@contextmanager
def _cluster(client: Any, shared: object) -> Iterator[_Pool]:
    """Not joblib's, which scatters data that die with a worker. A plugin reaches each one once."""
    import distributed

    holder, name = distributed.WorkerPlugin(), f"starfold-{uuid4().hex}"
    holder.shared = shared
    futures: list[Any] = []

    def on_worker(call: Callable[[Any], Any]) -> Any:
        return call(distributed.get_worker().plugins[name].shared)

    def run(calls: Sequence[Callable[[Any], Any]]) -> Iterator[Any]:
        # Dask would search bare arguments for keys and tasks of its own.
        futures[:] = [client.submit(partial(on_worker, call), pure=False) for call in calls]
        return (each.result() for each in distributed.as_completed(futures, loop=client.loop))

    try:
        client.register_plugin(holder, name=name)
        yield run
    except ModuleNotFoundError as error:
        remedy = "start its scheduler and workers in an environment like this one"
        raise InputError(f"the Dask cluster lacks {error.name}; {remedy}") from error
    except Exception as error:
        lost = CancelledError, distributed.comm.CommClosedError
        if client.status == "running" and not isinstance(error, lost):
            raise
        raise InputError("the Dask scheduler went away; start it, and run again") from error
    finally:
        if client.status == "running":
            with suppress(OSError):
                client.cancel(futures)
                client.unregister_worker_plugin(name)
