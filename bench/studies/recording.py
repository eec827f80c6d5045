"""What the studies share."""

from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from starfold.base.config import Config
from starfold.record.provenance import versions
from starfold.record.study import Study, write_study

RESULTS = Path("bench/results/studies")


@cache
def _workers():
    return ProcessPoolExecutor()  # kept, so that what they compile serves the whole study


def each(function, cases):
    """`function(*case)` for every case, one to a core."""
    return list(_workers().map(function, *zip(*cases, strict=True)))


def record(name, title, method, tables, headline, engine="fast"):
    command = f"python -m bench.studies.{name}"
    study = Study(title, method, command, tables, headline, versions(Config(engine=engine)))
    for table in tables:
        print(table.title)
        for row in (table.columns, *table.rows):
            print(*(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row), sep="\t")
    write_study(study, RESULTS / f"{name}.json")
