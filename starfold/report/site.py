"""The static site: runs, studies, the method and a page for each metric, from records alone."""

import io
import re
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from itertools import cycle

import numpy as np
from latex2mathml.converter import convert
from markupsafe import Markup
from matplotlib.axes import Axes

from starfold.base.config import Config
from starfold.base.errors import InputError
from starfold.catalogue import examples, references
from starfold.catalogue.metrics import by_section
from starfold.evidence import calibration
from starfold.methods.search import choice, full_fit, merit, space
from starfold.record.schema import Run
from starfold.record.study import Study, StudyTable
from starfold.report import verdict
from starfold.report.drawing import Figure, chart, key, name_ticks
from starfold.report.environment import render
from starfold.report.figures import run_figures
from starfold.report.run_page import render_run

METHOD_PAGES = {
    "stages": "How the stages fit together",
    "copies": "Copies and gaps",
    "refits": "Refits",
    "calibration": "The calibration test",
    "limits": "What is not claimed",
    "flags": "Flags",
    "glossary": "Glossary",
}
FRONT_STUDIES = ("recovery", "speed", "false_positives")
CURVE_STUDIES = ("injection",)
# Metric pages quote these cases if they are recorded, and otherwise the first two.
EXAMPLE_CASES = ("digits", "apogee")


@dataclass(frozen=True)
class Entry:
    name: str
    run: Run
    current: bool = True  # False for a run that is not its case's baseline

    def __post_init__(self) -> None:
        if not any(name.startswith("figure.") for name in self.run.arrays):
            raise InputError(f"the arrays of the run {self.name} hold no figures; make it again")


def render_site(entries: Sequence[Entry], studies: Mapping[str, Study]) -> dict[str, str]:
    """Every page, by its path within the site."""
    runs = _by_path(entries)
    current = [path for path, entry in runs.items() if entry.current]
    quoted = [path for name in EXAMPLE_CASES for path in current if runs[path].name == name]
    sections = by_section()
    shared = {
        "runs": runs,
        "quoted": [
            (path, runs[path], run_figures(runs[path].run)) for path in quoted or current[:2]
        ],
        "studies": studies,
        "front_studies": [name for name in FRONT_STUDIES if name in studies],
        "curves": {name: _curves(name, studies[name]) for name in CURVE_STUDIES if name in studies},
        "method_pages": METHOD_PAGES,
        "sections": sections,
        "defaults": Config(),
        # The prose reads the method's constants from its code.
        "method": {
            "space": space,
            "choice": choice,
            "merit": merit,
            "fit": full_fit,
            "test": calibration,
        },
        "examples": examples,
        "works": references,
        "verdict": verdict,
        "mathml": _mathml,
        "output_of": _output_of,
    }

    def page(path: str, template: str = "", **context: object) -> tuple[str, str]:
        root = "../" * path.count("/")
        return path, render(f"site/{template or path}", root=root, path=path, **shared, **context)

    return dict(
        [
            page("index.html"),
            *([page("studies.html")] if studies.keys() - FRONT_STUDIES else []),
            *(page(f"method/{name}.html", name=name) for name in METHOD_PAGES),
            page("metrics/index.html", "metrics.html"),
            *(
                page(f"metrics/{metric.key}.html", "metric.html", metric=metric, section=section)
                for section, metrics in sections.items()
                for metric in metrics
            ),
            *((path, render_run(entry.run, site_root="../")) for path, entry in runs.items()),
        ]
    )


def _by_path(entries: Sequence[Entry]) -> dict[str, Entry]:
    runs: dict[str, Entry] = {}
    for entry in entries:
        stem = re.sub(r"[^a-z0-9_]+", "-", entry.name.lower())[:120].strip("-") or "run"
        path, number = f"runs/{stem}.html", 1
        while path in runs:
            number += 1
            path = f"runs/{stem}-{number}.html"
        runs[path] = entry
    return runs


def _curves(name: str, study: Study) -> list[Figure]:
    """Each table that holds only numbers, as its first column against the rest."""
    return [
        Figure(name, table.title, "The table above, as a curve.", [_curve(table)])
        for table in study.tables
        if table.rows and not any(isinstance(cell, str) for row in table.rows for cell in row[1:])
    ]


def _curve(table: StudyTable) -> Markup:
    steps, *series = zip(*table.rows, strict=True)

    def draw(ax: Axes) -> None:
        for name, values, dash in zip(table.columns[1:], series, cycle(("-", "--", ":", "-."))):
            ax.plot(np.array(values, dtype=float), marker="o", ms=4, linestyle=dash, label=name)
        name_ticks(ax, "x", [str(step) for step in steps])
        ax.set_xlabel(table.columns[0])
        key(ax, columns=2)

    return chart(draw, f"{table.title}: {', '.join(table.columns[1:])} against {table.columns[0]}.")


@cache
def _mathml(latex: str) -> Markup:
    return Markup(convert(latex, display="block"))


@cache
def _output_of(example_code: str) -> str:
    """Run one of the catalogue's own examples, so that its page cannot drift from the code."""
    with redirect_stdout(io.StringIO()) as output:
        exec(example_code, {})
    return output.getvalue().rstrip()
