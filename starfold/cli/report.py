"""`starfold report`."""

import sys
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from starfold.base.errors import InputError


def report(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[RUN_DIR]...",
            help="Run folders. Without any, every run recorded for bench/suite.toml.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write.")] = Path("reports"),
) -> None:
    """Build a static site from recorded runs: rankings, histories, the method and each metric."""
    from starfold.bench.history import Gatherer
    from starfold.bench.suite import read_suite
    from starfold.record.public import slim
    from starfold.record.store import read_run
    from starfold.report.site import render_site
    from starfold.report.site_content import Content, Entry
    from starfold.report.site_folder import write_site

    damaged = []
    if folders:
        # A site is made to be published, so it shows no ids and no local paths.
        content = Content([Entry(each.resolve().name, slim(read_run(each))) for each in folders])
    else:
        gatherer = Gatherer(read_suite())
        content, damaged = replace(gatherer.content(), project=_project()), gatherer.damaged
    write_site(render_site(content), out)
    print(out / "index.html")
    for problem in content.problems[: -1 if damaged else None]:
        print(f"starfold: {problem}", file=sys.stderr)
    if damaged:
        raise InputError(f"{damaged[-1]}; the site was built without it")


def _project() -> str:
    """Its name as a Python package, or else that of its folder."""
    try:
        return str(tomllib.loads(Path("pyproject.toml").read_text("utf-8-sig"))["project"]["name"])
    except (OSError, ValueError, KeyError):
        return Path.cwd().name
