"""Run a case, and record the run."""

import secrets
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from starfold.base.errors import InputError
from starfold.base.workers import Progress
from starfold.bench.suite import Case, Suite
from starfold.record.schema import Run
from starfold.record.store import slim, write_run
from starfold.run.pipeline import run_table
from starfold.tables.load import load_table
from starfold.tables.table import Table

# A record's configuration is resolved, so it cannot tell what the user stated from a default.
STATEMENT = "case.json"


def load_case_table(case: Case) -> Table:
    return load_table(case.table, case.table_options(), min_rows=case.configuration().min_rows)


def run_case(case: Case, table: Table, n_jobs: int, progress: Progress | None = None) -> Run:
    """The slim form of the case's run."""
    run = run_table(table, case.configuration(), case.seed, n_jobs, progress=progress)
    provenance = replace(run.record.provenance, command=f"starfold bench {case.name}")
    return slim(Run(replace(run.record, provenance=provenance), run.arrays))


def record_run(suite: Suite, case: Case, run: Run) -> Path:
    """Write the run into a folder of its own, whose name sorts by time."""
    started = datetime.fromisoformat(run.record.provenance.started)
    folder = suite.results / case.name / f"{started:%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"
    stated = msgspec.json.format(msgspec.json.encode(statement(case)), indent=1).decode()
    write_run(run, folder, {STATEMENT: stated + "\n"})
    return folder


def statement(case: Case) -> dict[str, Any]:
    """What the case asks for. The table is known by its checksum, so its file may move."""
    return {"seed": case.seed, "options": case.options, "config": case.config}


def read_statement(folder: Path) -> dict[str, Any]:
    try:
        return msgspec.json.decode((folder / STATEMENT).read_bytes(), type=dict[str, Any])
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(
            f"{folder / STATEMENT} is missing or damaged ({error}); restore the file, "
            "or record the case again"
        ) from error
