"""The static site: benchmarks, runs, studies, the method and each metric, from records alone."""

import io
import re
from contextlib import redirect_stdout
from functools import cache

from latex2mathml.converter import convert
from markupsafe import Markup

from starfold.borders.parameters import PARAMETERS
from starfold.catalogue import examples
from starfold.catalogue.metrics import by_section
from starfold.methods.search import choice, space
from starfold.record.provenance import DIRTY
from starfold.report import advice, verdict
from starfold.report.environment import environment, render
from starfold.report.figures import run_figures
from starfold.report.ranking import Results
from starfold.report.ranking_charts import ranking_charts
from starfold.report.ranking_table import as_csv
from starfold.report.run_page import render_run
from starfold.report.site_charts import over_time, study_curves
from starfold.report.site_content import Content, Entry
from starfold.tables.registry import entries

CURVE_STUDIES = ("injection",)
QUOTED_RUNS = 2


def render_site(content: Content) -> dict[str, str]:
    """Every page, by its path within the site."""
    runs = _by_path(content)
    path_of = {entry.name: path for path, entry in runs.items()}
    current = dict(list(runs.items())[: len(content.entries)])
    # A user's own tables explain a metric to her better than the public ones do.
    quoted = sorted(current, key=lambda path: runs[path].run.record.table.credit is not None)
    sections, studies, benchmarks = by_section(), content.studies, content.benchmarks
    prose = environment().list_templates(filter_func=lambda name: name.startswith("site/method/"))
    shared = {
        "content": content,
        "runs": current,
        "path_of": path_of,
        "quoted": [
            (path, runs[path], run_figures(runs[path].run)) for path in quoted[:QUOTED_RUNS]
        ],
        "Results": Results,
        "ranking_charts": ranking_charts,
        "registry": entries(),
        "studies": studies,
        "curves": {n: study_curves(studies[n]) for n in CURVE_STUDIES if n in studies},
        "over_time": over_time,
        "DIRTY": DIRTY,
        "sections": sections,
        # The prose reads the method's constants from its code.
        "method": {"space": space, "choice": choice, "borders": PARAMETERS},
        "examples": examples,
        "verdict": verdict,
        "advice": advice,
        "mathml": _mathml,
        "output_of": _output_of,
    }

    def page(path: str, template: str = "", **context: object) -> tuple[str, str]:
        root = "../" * path.count("/")
        return path, render(f"site/{template or path}", root=root, path=path, **shared, **context)

    pages = [
        page("index.html"),
        *([page("studies.html")] if studies else []),
        *(page(f"benchmarks/{b.name}.html", "benchmark.html", history=b) for b in benchmarks),
        *((f"benchmarks/{each.name}.csv", as_csv(each.record)) for each in benchmarks),
        *(page(f"cases/{each.name}.html", "case.html", history=each) for each in content.cases),
        *(page(name.removeprefix("site/")) for name in prose),
        page("metrics/index.html", "metrics.html"),
        *(
            page(f"metrics/{metric.key}.html", "metric.html", metric=metric, section=section)
            for section, metrics in sections.items()
            for metric in metrics
        ),
        *((path, render_run(e.run, "../", e, site=content)) for path, e in runs.items()),
    ]
    return dict(pages)


def _by_path(content: Content) -> dict[str, Entry]:
    """Every run that gets a page, the current ones first."""
    moments = (moment for history in content.cases for moment in history.moments)
    others = [moment.entry for moment in moments if moment.entry and not moment.standing]
    evidence = [entry for each in content.benchmarks for entry in each.evidence.values()]
    runs: dict[str, Entry] = {}
    for entry in [*content.entries, *others, *evidence]:
        stem = re.sub(r"[^a-z0-9_]+", "-", entry.name.lower())[:120].strip("-") or "run"
        path, number = f"runs/{stem}.html", 1
        while path in runs:
            number += 1
            path = f"runs/{stem}-{number}.html"
        runs[path] = entry
    return runs


@cache
def _mathml(latex: str) -> Markup:
    return Markup(convert(latex, display="block"))


@cache
def _output_of(example_code: str) -> str:
    """Run one of the catalogue's own examples, so that its page cannot drift from the code."""
    with redirect_stdout(io.StringIO()) as output:
        exec(example_code, {})
    return output.getvalue().rstrip()
