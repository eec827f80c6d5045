"""`starfold figures`: a run's figures or a benchmark's ranking, as files for a paper."""

import logging
import warnings
from pathlib import Path
from typing import Annotated, Literal

import typer

from starfold.base.errors import InputError


def figures(
    source: Annotated[
        Path,
        typer.Argument(metavar="RUN|BENCHMARK", help="A run folder, or a benchmark or its folder."),
    ],
    file_format: Annotated[
        Literal["pdf", "svg", "png"], typer.Option("--format", help="PDF and SVG keep real text.")
    ] = "pdf",
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where they go. Default: RUN/figures, or figures/NAME."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace files of the same names that differ.")
    ] = False,
) -> None:
    """Save every figure of a run, or a benchmark's ranking as tables and figures."""
    from starfold.record.benchmark import BENCHMARK, read_benchmark
    from starfold.record.store import read_run, writing_to
    from starfold.report.figures import run_figures
    from starfold.report.ranking_charts import ranking_files

    folder = _recorded(source)
    # It would report each fallback font that lacks a bold or a normal weight.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        if (folder / BENCHMARK).exists():
            record = read_benchmark(folder)
            out = out or Path("figures", Path(record.name).name)
            files = ranking_files(record, file_format)
        else:
            run, out = read_run(folder), out or folder / "figures"
            drawn = run_figures(run, on_page=False).items()
            files = {f"{name}.{file_format}": each.file(file_format) for name, each in drawn}
    if not files:
        raise InputError(f"the arrays of {folder} hold no figures; make the run again")
    with writing_to(out):
        # A figure that was retouched by hand must not be lost.
        paths = {out / Path(name).name: content for name, content in files.items()}
        for path, content in paths.items():
            if not force and path.exists() and path.read_bytes() != content:
                raise InputError(f"{path} exists and differs; choose another --out, or add --force")
        out.mkdir(parents=True, exist_ok=True)
        for path, content in paths.items():
            path.write_bytes(content)
            print(path)
    if file_format != "svg" and any("missing from font" in str(each.message) for each in warned):
        typer.echo(
            "Some letters show as boxes, since no installed font that starfold tries has them. "
            "Use --format svg, or result.plot with a font of your own.",
            err=True,
        )


def _recorded(source: Path) -> Path:
    """A benchmark's name stands for its baseline, or else its latest run."""
    from starfold.bench.suite import SUITE_FILE, read_suite
    from starfold.record.benchmark import BENCHMARK
    from starfold.record.store import RECORD

    if not SUITE_FILE.exists() or any((source / name).exists() for name in (RECORD, BENCHMARK)):
        return source
    suite = read_suite()
    if str(source) not in suite.benchmarks:
        return source
    if (folder := suite.current(suite.benchmarks[str(source)])) is None:
        raise InputError(f"the benchmark {source} has no record; run starfold bench {source}")
    return folder
