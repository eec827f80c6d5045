"""Rerun a case or a benchmark, and hold it against its baseline."""

from collections.abc import Collection

from msgspec.structs import replace

from starfold.base.errors import listed
from starfold.base.workers import Progress
from starfold.bench.cells import run_cells
from starfold.bench.changes import comparable, input_changes
from starfold.bench.differences import compared, version_changes
from starfold.bench.entries import Tolerances, require_known
from starfold.bench.formats import Checked, Status
from starfold.bench.results import Recording, assembled, read_recording
from starfold.bench.suite import Case, Plan, Suite, plan_of
from starfold.bench.tables import load_tables
from starfold.catalogue.flags import FLAGS
from starfold.catalogue.metrics import METRICS
from starfold.record.schema import Record
from starfold.run.budget import resolved
from starfold.tables.table import Table


def check_plan(
    suite: Suite, plan: Plan, only: Collection[str], n_jobs: int, progress: Progress
) -> Checked:
    """What the user changed makes a cell not comparable; what the code changed is a difference.

    `only` names the methods to check, or is empty for all.
    """
    remedy = f"to record a baseline, run: starfold bench {plan.name} --accept"
    folder = suite.baseline(plan)
    if folder is None or not folder.exists():
        missing = f"its baseline {folder} is missing, and may need committing"
        reason = missing if folder else "it has no baseline"
        return Checked(plan.name, "not comparable", f"{reason}; {remedy}")
    baseline = read_recording(plan, folder)
    data, tables = load_tables(plan, baseline.record.tables)
    stated = plan
    if plan.case and isinstance(table := data[plan.name], Table):
        _check_names(plan.case.tolerances, baseline.run.record)
        stated = plan_of(_in_effect(plan.case, table, baseline))
    asked = assembled(stated, tables, {}).record
    wanted = plan.places_of(only) if only else plan.places
    places = comparable(wanted, baseline, asked)
    rerun = assembled(plan, tables, run_cells(plan, data, tables, places, n_jobs, progress))

    found, summary = compared(plan, baseline, rerun, places, folder.name)
    status: Status = "passed"
    notes = [summary] if places else []
    failed = [cell.place for cell in rerun.record.cells if cell.status == "failed"]
    if again := sum(baseline.results[place].labels is None for place in failed):
        notes.append(f"{again} failed, as in the baseline")
    if broken := [m for m in baseline.record.failed_methods if m in rerun.record.failed_methods]:
        notes.append(f"{listed(broken)} failed in every cell, so nothing of it is checked")
    if places != wanted:
        status = "not comparable"
        notes += [*input_changes(baseline.record, asked), remedy]
    return Checked(
        plan.name,
        "changed" if broken or any(not each.tolerated for each in found) else status,
        "; ".join(notes),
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
