"""One reader for each file format, chosen by the file's suffix."""

from pathlib import Path

from starfold.tables.memory import from_arrow_table
from starfold.tables.options import TableOptions
from starfold.tables.raw import RawTable


def table_name(path: Path) -> str:
    return path.stem


def read_file(path: Path, options: TableOptions) -> RawTable:
    import pyarrow.parquet as pq

    return RawTable(from_arrow_table(pq.ParquetFile(path).read()))
