"""Gather a suite's records for its site, with what changed from each run to the next."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar

from starfold.base.errors import InputError
from starfold.bench.changes import comparable, input_changes
from starfold.bench.differences import compared, label_distance, version_changes
from starfold.bench.results import Recording, assembled, read_recording
from starfold.bench.suite import STUDIES, Plan, Suite
from starfold.catalogue.metrics import lookup
from starfold.record.benchmark import BenchmarkTable
from starfold.record.study import read_study
from starfold.report.ranking import Results
from starfold.report.site_content import Content, Entry, History, Moment, Standing
from starfold.report.text import listed

KEY_NUMBERS = ("groups.count", "refits.recurrence_mean", "truth.recovery")
Read = TypeVar("Read")


@dataclass
class Gatherer:
    """A record that is missing or damaged costs the site only its own pages."""

    suite: Suite
    notices: list[str] = field(default_factory=list)
    damaged: list[str] = field(default_factory=list)

    def content(self) -> Content:
        cases, benchmarks = (
            [history for plan in plans.values() if (history := self._history(plan))]
            for plans in (self.suite.cases, self.suite.benchmarks)
        )
        current = [m.entry for case in cases for m in case.moments if m.standing and m.entry]
        paths = sorted((self.suite.results / STUDIES).glob("*.json"))
        studies = {path.stem: study for path in paths if (study := self._try(read_study, path))}
        return Content(current, cases, benchmarks, studies, self.notices + self.damaged)

    def _try(self, read: Callable[[Path], Read], path: Path) -> Read | None:
        try:
            return read(path)
        except InputError as error:
            self.damaged.append(str(error))
            return None

    def _history(self, plan: Plan) -> History | None:
        folders, baseline, problems = self.suite.runs(plan), plan.entry.baseline, []
        read = partial(_publishable, plan)
        found = [(folder.name, run) for folder in folders if (run := self._try(read, folder))]
        runs = dict(sorted(found, key=lambda pair: pair[1].record.started))
        current = baseline if baseline in runs else next(reversed(runs), "")
        if baseline and self.suite.baseline(plan) not in folders:
            instead = "its latest run is shown instead" if runs else "it has no other run"
            problems.append(f"the baseline of {plan.name}, {baseline}, is missing; {instead}")
        if current and not plan.case and (changed := _changed_since(plan, runs[current])):
            problems.append(f"the benchmark {plan.name} has changed since this run: {changed}")
        self.notices += problems
        if not current:
            return None
        moments: list[Moment] = []
        for name, run in runs.items():
            standing: Standing = ""
            if name == current:
                standing = "baseline" if name == baseline else "latest"
            changes = _changes(plan, moments[-1].run, runs[moments[-1].run], run) if moments else []
            entry = _case_entry(plan, name, run, standing) if plan.case else None
            started, commit, numbers = run.record.started, run.record.commit, _numbers(plan, run)
            moments.append(Moment(name, started, commit, standing, [*changes], numbers, entry))
        evidence = {
            place: Entry(" ".join(map(str, (plan.name, *place))), result.run)
            for place, result in runs[current].results.items()
            if result.run
        }
        return History(plan.name, moments, problems, runs[current].record, evidence)


def _publishable(plan: Plan, folder: Path) -> Recording:
    recording = read_recording(plan, folder)
    for run in (result.run for result in recording.results.values() if result.run):
        Entry(plan.name, run)  # refuses a run without figures
    return recording


def _changed_since(plan: Plan, run: Recording) -> str:
    """By the suite's words alone, since a site is built without the tables."""
    tables = {name: BenchmarkTable(options=c.public_options()) for name, c in plan.tables.items()}
    return listed([*input_changes(run.record, assembled(plan, tables, {}).record)])


def _numbers(plan: Plan, run: Recording) -> dict[str, float | None]:
    if plan.case:
        return {lookup(key).title: run.run.record.metrics.get(key) for key in KEY_NUMBERS}
    results = Results(run.record)
    return {name: results.mean("recovery", name, results.scored) for name in run.record.methods}


def _case_entry(plan: Plan, name: str, run: Recording, standing: Standing) -> Entry:
    title = plan.name if standing else f"{plan.name} {name}"
    return Entry(title, run.run, plan.name, standing, _changed_since(plan, run))


def _changes(plan: Plan, name: str, before: Recording, after: Recording) -> Iterator[str]:
    """What `check` would say of the later run, with the earlier one as its baseline."""
    yield from input_changes(before.record, after.record)
    if versions := version_changes(plan, before.record, after.record):
        yield f"versions: {listed(versions)}"
    if places := comparable(after.results, before, after.record):
        found, summary = compared(plan, before, after, places, name)
        if defaults := [str(each) for each in found if each.name.startswith("config.")]:
            yield f"defaults: {listed(defaults)}"
        yield summary
    if plan.case:
        old, new = before.run.record, after.run.record
        if old.verdict != new.verdict:
            yield f"the verdict went from {old.verdict} to {new.verdict}".replace("_", " ")
        a, b = before.run.arrays["labels"], after.run.arrays["labels"]
        if old.table.is_same(new.table) and len(a) == len(b) and (a != b).any():
            yield f"the labels moved: ARI {1 - label_distance(a, b):.3f} with the run before"
