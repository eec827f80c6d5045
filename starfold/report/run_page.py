"""A run's report: one HTML file that needs nothing else."""

from collections import defaultdict
from dataclasses import asdict
from typing import Any

import numpy as np

from starfold.catalogue.metrics import by_section
from starfold.record.schema import Column, CrossTable, Run
from starfold.report import colours, paper, verdict
from starfold.report.environment import render
from starfold.report.figures import run_figures
from starfold.report.text import label

# These keep the file small whatever the table; record.json has the rest.
MOST_GROUPS = 300
MOST_DETAILED_GROUPS = 30
MOST_CLASSES = 30
MOST_COLUMNS = 100


def render_run(run: Run, site_root: str | None = None) -> str:
    """On a site, `site_root` is the way back to its front page, and metrics link to their pages."""
    record = run.record
    return render(
        "run/page.html",
        root=site_root,
        record=record,
        metrics=record.metrics,
        verdict=verdict,
        paper=paper,
        sections=by_section(record.metrics),
        figures=run_figures(run),
        group_colour=colours.nth,
        groups=record.groups[:MOST_GROUPS],
        detailed_groups=record.groups[:MOST_DETAILED_GROUPS],
        cross=record.cross_table and _trimmed(record.cross_table),
        roles=_by_role(record.table.columns),
        most_columns=MOST_COLUMNS,
        config=asdict(record.config),
    )


def _trimmed(cross: CrossTable) -> dict[str, Any]:
    """The largest groups, noise, and the commonest classes."""
    counts = np.array(cross.counts)
    kept = np.sort(np.argsort(-counts.sum(axis=0), kind="stable")[:MOST_CLASSES])
    names = [*range(min(len(counts) - 1, MOST_DETAILED_GROUPS)), -1]
    return {
        "headings": [f"#{label(cross.classes[index], 24)}" for index in kept],
        "rows": [
            ("noise" if name < 0 else name, counts[name, kept].tolist(), int(counts[name].sum()))
            for name in names
        ],
        "whole": counts.shape == (len(names), len(kept)),
    }


def _by_role(columns: list[Column]) -> list[tuple[str, str, list[str]]]:
    """Columns that share a role and a reason take one line."""
    names = defaultdict(list)
    for column in columns:
        names[column.role, column.reason].append(column.name)
    return [(role, reason, found) for (role, reason), found in names.items()]
