"""What the studies share."""

from pathlib import Path

from joblib import Parallel, delayed

from starfold.base.config import Config
from starfold.record.provenance import versions
from starfold.record.study import Study, write_study

RESULTS = Path("bench/results/studies")


def each(function, cases):
    """`function(*case)` for every case, one to a core."""
    return Parallel(-1)(delayed(function)(*case) for case in cases)


def record(name, title, method, tables, headline, engine="fast"):
    command = f"python -m bench.studies.{name}"
    study = Study(title, method, command, tables, headline, versions(Config(engine=engine)))
    for table in tables:
        print(table.title)
        for row in (table.columns, *table.rows):
            print(*(f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row), sep="\t")
    write_study(study, RESULTS / f"{name}.json")
