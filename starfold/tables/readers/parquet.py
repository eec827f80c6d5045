"""Parquet files, and the folders of parts that Spark, Dask and Arrow write."""

import re
from dataclasses import replace
from pathlib import Path

from starfold.base.errors import InputError, import_extra
from starfold.tables.cells import Kind
from starfold.tables.objects import from_arrow_table, read_object
from starfold.tables.raw import RawTable, check_size

SUFFIXES = (".parquet", ".parq", ".pq")
_ASTROPY = b"table_meta_yaml"
_HIDDEN = re.compile(r"[._][^=]*")  # such as _SUCCESS and _temporary


def read_parquet(path: Path) -> RawTable:
    import pyarrow.parquet as pq

    if path.is_dir():
        return _read_parts(path)
    with pq.ParquetFile(path, pre_buffer=False) as file:  # or it would hold the whole file too
        check_size(file.metadata.num_rows, len(file.schema_arrow))
        if b"__serialized_columns__" not in (file.metadata.metadata or {}).get(_ASTROPY, b""):
            return RawTable(from_arrow_table(file.read()))
    # astropy keeps masks, times and positions in columns that only it can put together again.
    astropy = import_extra("astropy.table", "astro", "reading a Parquet file from astropy")
    return read_object(astropy.Table.read(path, format="parquet"))


def _read_parts(folder: Path) -> RawTable:
    import pyarrow as pa
    import pyarrow.dataset as ds

    files = [
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in (*SUFFIXES, *[""] * (folder.suffix in SUFFIXES))
        and file.is_file()
        and not any(_HIDDEN.fullmatch(part) for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError("this folder is no zarr store and holds no Parquet files; name a file")
    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            "the files of a Delta or Iceberg table include deleted rows; export it to Parquet"
        )
    parts = ds.dataset(
        [file.as_posix() for file in sorted(files, key=_two_before_ten)],
        format="parquet",
        partitioning="hive",
        partition_base_dir=folder.as_posix(),
    )
    schemas = [part.physical_schema for part in parts.get_fragments()]
    for name, schema in zip(parts.files, schemas, strict=True):
        if odd := set(schema.names) ^ set(schemas[0].names):
            raise InputError(
                f"{Path(name).name} and {Path(parts.files[0]).name} are not parts of one table, "
                f"since only one has {min(odd)!r}; name one file"
            )
    check_size(parts.count_rows(), len(parts.schema))
    widest = pa.unify_schemas([parts.schema, *schemas], promote_options="permissive")
    whole = ds.FileSystemDataset(
        list(parts.get_fragments()), widest, parts.format, parts.filesystem
    )
    keys = set(parts.schema.names) - set(schemas[0].names)  # from the names of the folders
    columns = from_arrow_table(whole.to_table())
    return RawTable([replace(c, kind=Kind.CATEGORIES) if c.name in keys else c for c in columns])


def _two_before_ten(file: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix())
