"""One reader for each file format, chosen by the file's suffix."""

import warnings
from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any

from starfold.base.errors import InputError
from starfold.tables.options import TableOptions
from starfold.tables.readers import parquet
from starfold.tables.readers.arff import read_arff
from starfold.tables.readers.astro import described_format, read_described, read_votable
from starfold.tables.readers.delimited import OPENERS, read_delimited
from starfold.tables.readers.excel import read_xlsx
from starfold.tables.readers.fcs import read_fcs
from starfold.tables.readers.fits import read_fits
from starfold.tables.readers.matrices import matrix_of_10x, read_10x, read_mtx, read_npy, read_npz
from starfold.tables.readers.stores import is_zarr, read_h5ad, read_zarr

_READERS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ""], read_delimited),
    **dict.fromkeys([".ecsv", ".mrt", ".tbl", ".ipac"], read_delimited),  # told by their content
    **dict.fromkeys(parquet.SUFFIXES, parquet.read_parquet),
    **dict.fromkeys([".xlsx", ".xlsm"], read_xlsx),
    **dict.fromkeys([".fits", ".fit", ".fts"], read_fits),
    **dict.fromkeys([".vot", ".votable", ".xml"], read_votable),
    ".zarr": read_zarr,
    ".h5ad": read_h5ad,
    ".arff": read_arff,
    ".fcs": read_fcs,
    ".npy": read_npy,
    ".npz": read_npz,
    ".mtx": read_mtx,
}


def is_text(path: Path) -> bool:
    """Whether it is not a format that another reader claims."""
    return path.is_file() and _READERS.get(suffix_of(path), read_delimited) is read_delimited


def table_name(path: Path) -> str:
    return _uncompressed(path).stem


def suffix_of(path: Path) -> str:
    return _uncompressed(path).suffix.lower()


def read_file(path: Path, options: TableOptions) -> Any:
    """A `RawTable`, or the AnnData or bare matrix that the file holds."""
    suffix = suffix_of(path)
    if path.is_dir():
        suffix = ".zarr" if is_zarr(path) else ".mtx" if matrix_of_10x(path) else ".parquet"
    elif not path.is_file():
        raise InputError("this is not a regular file; save the table as one file")
    if suffix not in _READERS:
        raise InputError(
            f"{suffix} files cannot be read; save the table as .csv, .tsv, .parquet, .xlsx, "
            ".fits, .ecsv, .vot, .h5ad, .zarr, .arff, .fcs, .npy, .npz or .mtx"
        )
    reader = read_10x if suffix == ".mtx" and matrix_of_10x(path) else _READERS[suffix]
    stated = {"header": options.header, "sheet": options.sheet, "hdu": options.hdu}
    stated = {name: value for name, value in stated.items() if value is not None}
    if unfit := stated.keys() - signature(reader).parameters.keys():
        raise InputError(f"--{min(unfit)} does not apply to a {suffix} file; leave it out")
    try:
        with warnings.catch_warnings(action="ignore"):  # on styles, units and old layouts
            if reader is read_delimited and (described := described_format(path)):
                return read_described(path, described)
            return reader(path, **stated)
    except InputError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        cause = "".join(filter(str.isprintable, str(error).partition("\n")[0]))[:200]
        raise InputError(
            f"cannot be read as a {suffix} file ({cause or type(error).__name__}); "
            "check that it is complete and has the right suffix"
        ) from error


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in OPENERS else path
