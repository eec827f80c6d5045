"""A run's report: one HTML file that needs nothing else."""

from collections import defaultdict
from dataclasses import asdict
from functools import partial
from pathlib import Path

from starfold.catalogue.metrics import by_section
from starfold.record.figure_data import MOST_DRAWN
from starfold.record.profiles import LEAST_NAMED
from starfold.record.public import slim
from starfold.record.schema import Column, Run
from starfold.report import advice, descriptions, reliance, verdict
from starfold.report.drawing import Figure
from starfold.report.environment import render
from starfold.report.explorer import explorer_data
from starfold.report.figures import run_figures
from starfold.report.levels import borders_of, levels_of, most_listed
from starfold.report.site_content import Content, Entry
from starfold.report.treatments import treated

MOST_BYTES = 4_900_000
# These keep the file small whatever the table; record.json has the rest.
LIMITS = {"detailed": 30, "columns": 100, "profiles": 12}
_DESCRIBING = ("truth", "covariates")  # these sections come before the evidence
_ROWS_GO_HERE = "<!--rows-->"  # users' text cannot forge it, since its "<" is escaped


def render_run(
    run: Run,
    site_root: str | None = None,
    entry: Entry | None = None,
    folder: Path | None = None,
    site: Content | None = None,
    figures: dict[str, Figure] | None = None,
) -> str:
    """On a site, `site_root` is the way back to its front page, and no row is shown.

    `entry` gives its name there, and its place in a history. `folder` holds the run.
    """
    run = run if site_root is None else slim(run)
    record = run.record
    levels, marked_first = levels_of(record), reliance.marked_first(record)
    sections = by_section(record.metrics).items()
    page = render(
        "run/page.html",
        root=site_root,
        content=site or Content([]),
        entry=entry,
        record=record,
        metrics=record.metrics,
        verdict=verdict,
        advice=advice,
        steps=advice.next_steps(record, folder),
        figures_command=advice.figures_command(folder or Path("RUN")),
        marked_first=marked_first,
        groups_in_order=[record.groups[node.group] for node in marked_first],
        marked=reliance.marked(record),
        batches=reliance.batches(record),
        supported=reliance.is_supported(record),
        descriptions=descriptions,
        in_words=descriptions.is_told_in_words(record),
        sections=dict(sorted(sections, key=lambda each: each[0].topic not in _DESCRIBING)),
        figures=figures or run_figures(run),
        levels=levels,
        nodes=levels[record.level],
        borders_of=partial(borders_of, record),
        most_listed=partial(most_listed, record),
        explorable="ids" in run.arrays,
        sample=_sample_note(run),
        treatments=treated(record.treatments),
        roles=_by_role(record.table.columns),
        most=LIMITS,
        least_named=LEAST_NAMED,
        config=asdict(record.config),
    )
    if _ROWS_GO_HERE not in page:
        return page
    return page.replace(_ROWS_GO_HERE, explorer_data(run, MOST_BYTES - len(page.encode())))


def _sample_note(run: Run) -> str:
    rows = int(run.record.metrics["table.rows"] or 0)
    drawn = f"A sample of {MOST_DRAWN:,} of the {rows:,} rows is drawn, some from every group."
    return drawn if "map" in run.arrays and rows > MOST_DRAWN else ""


def _by_role(columns: list[Column]) -> list[tuple[str, str, list[str]]]:
    """Columns that share a role and a reason take one line, the features first."""
    names = defaultdict(list)
    for column in sorted(
        columns, key=lambda each: (each.role != "feature", each.role == "ignored")
    ):
        names[column.role, column.reason].append(column.name)
    return [(role, reason, found) for (role, reason), found in names.items()]
