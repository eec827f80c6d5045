"""Rerun a case or a benchmark, and hold it against its baseline."""

import dataclasses
from collections.abc import Collection

from msgspec.structs import replace

from starfold.base.errors import listed
from starfold.base.workers import Progress
from starfold.bench.cells import run_cells
from starfold.bench.changes import comparable, input_changes
from starfold.bench.differences import Difference, compared, version_changes
from starfold.bench.entries import Tolerances
from starfold.bench.formats import Checked, Status
from starfold.bench.results import Recording, assembled, read_recording
from starfold.bench.suite import Case, Plan, Suite, plan_of, require_known
from starfold.bench.tables import load_tables
from starfold.catalogue.flags import FLAGS
from starfold.catalogue.metrics import METRICS
from starfold.record.schema import Record
from starfold.run.budget import resolved
from starfold.tables.table import Table


def check_plan(
    suite: Suite, plan: Plan, only: Collection[str], n_jobs: int, progress: Progress | None = None
) -> Checked:
    """What the user changed makes a cell not comparable; what the code changed is a difference.

    A table or method that cannot be compared holds up no other's cells.
    """
    remedy = f"to record a baseline, run: starfold bench {plan.name} --accept"
    folder = suite.baseline(plan)
    if folder is None or not folder.exists():
        missing = f"its baseline {folder} is missing, and may need committing"
        reason = missing if folder else "it has no baseline"
        return Checked(plan.name, "not comparable", f"{reason}; {remedy}")
    baseline = read_recording(plan, folder)
    if only:
        plan = dataclasses.replace(plan, methods=plan.methods_named(only))
    loaded, errors = load_tables(plan, baseline.record.tables)
    tables, stated = {name: each.described for name, each in loaded.items()}, plan
    if plan.case and loaded and isinstance(table := loaded[plan.name].data, Table):
        _check_names(plan.case.tolerances, baseline.run.record)
        stated = plan_of(_in_effect(plan.case, table, baseline))
    changes = input_changes(baseline.record, assembled(stated, tables, {}).record)
    places = [p for p in comparable(plan.places, baseline, changes) if p.table in loaded]
    rerun = assembled(plan, tables, run_cells(suite, plan, loaded, places, n_jobs, progress))

    reread = [Difference("table", "", "", each.text) for each in changes if each.kind == "reread"]
    found, summary = compared(plan, baseline, rerun, places, folder.name, reread if places else [])
    notes = [summary] if places else []
    failed = [result.cell for result in rerun.results.values() if result.labels is None]
    if again := sum(baseline.results[cell.place].labels is None for cell in failed):
        notes.append(f"{again} failed, as in the baseline")
    if broken := [m for m in baseline.record.failed_methods if m in rerun.record.failed_methods]:
        notes.append(f"{listed(broken)} failed in every cell, so nothing of it is checked")
    obstacles = [each.text for each in changes if each.kind in ("added", "table", "method")]
    status: Status = "not comparable" if obstacles else "passed"
    if errors or broken or any(not each.tolerated for each in found):
        status = "error" if errors else "changed"
    return Checked(
        plan.name,
        status,
        "; ".join([*notes, *errors, *obstacles, *([remedy] if obstacles else [])]),
        sorted(found, key=lambda each: each.tolerated),
        version_changes(plan, baseline.record, rerun.record),
        sum(cell.seconds for cell in rerun.record.cells),
    )


def _check_names(tolerances: Tolerances, baseline: Record) -> None:
    """The baseline's names count too, since it may come from another version of starfold."""
    for key in [*tolerances.metrics, *tolerances.bands]:
        require_known(key, [*METRICS, *baseline.metrics], "its tolerances name no metric")
    for flag in tolerances.flags:
        require_known(flag, [*FLAGS, *baseline.flags], "its tolerances name no flag")


def _in_effect(case: Case, table: Table, baseline: Recording) -> Case:
    """An entry that was added or removed is no change if the run gets the same value."""
    (method,) = baseline.record.methods.values()
    used, now = vars(baseline.run.record.config), vars(resolved(case.configuration(), table))
    alike = {key for key in used if used[key] == now[key]}
    same = {k: v for k, v in method.stated["config"].items() if k in alike}
    return replace(case, config=same | {k: v for k, v in case.config.items() if k not in alike})
