"""`starfold report`."""

from pathlib import Path
from typing import Annotated

import typer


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
    """Build a static site from recorded runs, with the method and a page for each metric."""
    from starfold.bench.suite import STUDIES, read_suite
    from starfold.record.store import read_run, slim
    from starfold.record.study import read_study
    from starfold.report.site import Entry, render_site
    from starfold.report.site_folder import write_site

    if folders:
        # A site is made to be published, so it shows no ids and no local paths.
        entries = [Entry(folder.resolve().name, slim(read_run(folder))) for folder in folders]
        studies = {}
    else:
        suite = read_suite()
        entries = []
        for case in suite.cases.values():
            recorded = suite.runs(case)
            if current := suite.baseline(case) or max(recorded, default=None):
                entries.append(Entry(case.name, read_run(current)))
            entries += [
                Entry(f"{case.name} {folder.name}", read_run(folder), current=False)
                for folder in recorded
                if folder != current
            ]
        paths = sorted((suite.results / STUDIES).glob("*.json"))
        studies = {path.stem: read_study(path) for path in paths}
    write_site(render_site(entries, studies), out)
    print(out / "index.html")
