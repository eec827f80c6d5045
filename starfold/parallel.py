"""The one place where work is handed out."""

from collections import Counter
from collections.abc import Callable, MutableMapping, Sequence
from typing import TypeVar

from joblib import Parallel, delayed

from starfold.arrays import Array

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = dict[str, Array]
Journal = MutableMapping[str, Outcome]
Progress = Callable[[str, float, float], None]


class Dispatcher:
    """Runs tasks in parallel. Each carries its own seed, so the workers cannot change a result."""

    def __init__(
        self, n_jobs: int = -1, journal: Journal | None = None, progress: Progress | None = None
    ) -> None:
        self.n_jobs = n_jobs
        self._journal = journal
        self._progress = progress
        self._planned: dict[str, tuple[int, float]] = {}
        self._done: Counter[str] = Counter()

    def expect(self, stage: str, n_tasks: int, cost_per_task: float) -> None:
        """Announce or revise a stage's work, for the estimate of the time that remains."""
        self._planned[stage] = n_tasks, cost_per_task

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
        outcomes = {key: journal[key] for key in keys if key in journal}
        pending = {key: task for key, task in zip(keys, tasks, strict=True) if key not in outcomes}
        self._advance(stage, len(outcomes))
        pool = Parallel(self.n_jobs, prefer="threads", return_as="generator")
        results = pool(delayed(function)(shared, task) for task in pending.values())
        for key, outcome in zip(pending, results, strict=True):
            journal[key] = outcomes[key] = outcome
            self._advance(stage, 1)
        return [outcomes[key] for key in keys]

    def _advance(self, stage: str, n_tasks: int) -> None:
        self._done[stage] += n_tasks
        if self._progress is not None:
            plan = self._planned.items()
            done = sum(min(self._done[name], count) * cost for name, (count, cost) in plan)
            self._progress(stage, done, sum(count * cost for _, (count, cost) in plan))
