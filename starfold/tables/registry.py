"""The public tables that starfold knows by name, and where their files are."""

import hashlib
import os
import tomllib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from starfold.base.errors import InputError
from starfold.tables.objects import from_array, from_matrix
from starfold.tables.options import DEFAULTS, TableOptions
from starfold.tables.raw import RawTable
from starfold.tables.readers import read_file

CLASS_COLUMN = "class"


@dataclass(frozen=True)
class File:
    path: str
    sha256: str
    url: str | None = None


@dataclass(frozen=True, kw_only=True)
class Entry:
    name: str
    title: str
    suite: str
    rows: int
    columns: int
    classes: int | None = None
    id: str | None = None
    layout: Literal["parquet", "text", "mat", "npy"]
    credit: str
    package: str | None = None
    files: tuple[File, ...]

    def with_defaults(self, options: TableOptions) -> TableOptions:
        truth = CLASS_COLUMN if self.classes else None
        exclude = (*options.exclude, *filter(None, [self.id, truth]))  # if others take their roles
        id_ = options.id or self.id
        return replace(options, id=id_, truth=options.truth or truth, exclude=exclude)


@cache
def entries() -> dict[str, Entry]:
    text = files("starfold").joinpath("_datasets/registry.toml").read_text(encoding="utf-8")
    return {
        name: msgspec.convert({"name": name, **fields}, Entry)
        for name, fields in tomllib.loads(text).items()
    }


def read_entry(entry: Entry) -> RawTable:
    paths = [fetch(entry, file) for file in entry.files]
    match entry.layout:
        case "parquet":
            return replace(read_file(paths[0], DEFAULTS), curated=True)
        case "text":  # CSV or ARFF, with the class last
            cells = np.loadtxt(paths[0], object, delimiter=",", comments=("%", "@"))
            values, classes = cells[:, :-1].astype(np.float64), cells[:, -1].astype(str)
            with suppress(ValueError):  # numbers need no Arrow, which is slow to import
                classes = classes.astype(np.int64)
        case "mat":
            from scipy.io import loadmat

            variables = loadmat(paths[0])
            values, classes = variables["X"], variables["Y"].ravel()
        case "npy":
            values, classes = (np.load(path) for path in paths)
    return RawTable(from_matrix(values) + from_array(CLASS_COLUMN, classes), curated=True)


def local_copy(entry: Entry, file: File) -> Path | None:
    """Where the file already is, unchecked: with its package, in STARFOLD_DATA or in the cache."""
    if entry.package:
        spec = find_spec(entry.package)  # finds the package without the cost of importing it
        folders = [Path(spec.origin).parent] if spec and spec.origin else []
    else:
        mirror = os.environ.get("STARFOLD_DATA")
        folders = [Path(mirror).expanduser()] if mirror else []
        folders.append(cache_folder())
    return next((folder / file.path for folder in folders if (folder / file.path).is_file()), None)


def cache_folder() -> Path:
    from platformdirs import user_cache_path  # as pooch.os_cache, which is slower to import

    return user_cache_path("starfold")


def fetch(entry: Entry, file: File) -> Path:
    """A verified copy of the file, downloaded if there is none."""
    remedy = (
        f"to work offline, save {file.url} as {file.path} in the folder that STARFOLD_DATA names"
        if file.url
        else f"reinstall {entry.package}"
    )
    if path := local_copy(entry, file):
        found = hashlib.sha256(path.read_bytes()).hexdigest()
        if found == file.sha256:
            return path
        if not path.is_relative_to(cache_folder()):  # a damaged download is ours to replace
            raise InputError(f"{path} has SHA-256 {found}, not {file.sha256}; {remedy}")
    if file.url is None:
        raise InputError(f"{file.path} is missing; {remedy}")
    import pooch

    target = cache_folder() / file.path
    try:
        pooch.retrieve(file.url, f"sha256:{file.sha256}", target.name, target.parent)
    except ValueError as error:
        problem = f"the download of {file.path} does not have SHA-256 {file.sha256}"
        raise InputError(f"{problem}; {remedy}") from error
    except OSError as error:
        problem = f"could not download {file.path} to {target.parent} ({type(error).__name__})"
        raise InputError(f"{problem}; {remedy}") from error
    return target
