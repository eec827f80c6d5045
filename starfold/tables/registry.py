"""The public and generated tables that starfold knows by name, and where their files are."""

import hashlib
import os
import tomllib
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np

from starfold.base import seeds
from starfold.base.arrays import Floats
from starfold.base.errors import InputError, nearest
from starfold.base.files import shipped
from starfold.tables import populations
from starfold.tables.objects import from_array, from_matrix
from starfold.tables.options import DEFAULTS, TableOptions
from starfold.tables.raw import RawTable
from starfold.tables.readers import read_file
from starfold.tables.where import rows_where

CLASS_COLUMN = "class"
RETRIES = 3
_DECIMALS = 5  # of a generated table: the last bits of exp, sin and BLAS vary with the CPU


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
    classes: int | None = None  # 1 for a table that is known to have no groups
    synthetic: bool = False
    one_unit: bool = False  # whether all features share it, so that standardising would distort
    cofactor: float | None = None  # of the asinh(x / cofactor) that is usual for such values
    id: str | None = None
    truth: str = CLASS_COLUMN
    features: tuple[str, ...] = ()  # where the file holds other columns too
    members: str | None = None  # where the classes are members and field: the cut, as in --where
    layout: Literal["parquet", "file", "text", "spaced", "mat", "npy", "arff", "fcs", "generated"]
    credit: str
    licence: str = "not known"
    package: str | None = None
    files: tuple[File, ...] = ()

    @property
    def has_groups(self) -> bool:
        return self.classes is not None and self.classes > 1

    def with_defaults(self, options: TableOptions) -> TableOptions:
        truth = self.truth if self.has_groups else None
        exclude = (*options.exclude, *filter(None, [self.id, truth]))  # if others take their roles
        taken = {name.casefold() for name in (*options.against, options.truth or "")}
        return replace(
            options,
            columns=options.columns or tuple(f for f in self.features if f.casefold() not in taken),
            categories=options.categories or self.layout == "arff",
            id=options.id or self.id,
            truth=options.truth or truth,
            exclude=exclude,
        )


@cache
def entries() -> dict[str, Entry]:
    text = (shipped("datasets") / "registry.toml").read_text(encoding="utf-8")
    return {
        name: msgspec.convert({"name": name, **fields}, Entry)
        for name, fields in tomllib.loads(text).items()
    }


def find_entry(name: str) -> Entry:
    if name not in entries():
        raise InputError(f"there is no table {name!r}; the nearest are {nearest(name, entries())}")
    return entries()[name]


def suites() -> dict[str, list[str]]:
    """The names of the tables in each suite."""
    members: dict[str, list[str]] = {}
    for entry in entries().values():
        members.setdefault(entry.suite, []).append(entry.name)
    return members


def read_entry(entry: Entry) -> RawTable:
    paths = [fetch(entry, file) for file in entry.files]
    match entry.layout:
        case "file" | "arff":
            raw = _columns(paths[0])
            return _with_members(raw, entry.members) if entry.members else raw
        case "fcs":  # and then each event's gate
            raw, gates = _columns(paths[0]), np.loadtxt(paths[1], str, quotechar='"')
            gates[gates == "Unlabeled"] = ""
            return replace(raw, columns=raw.columns + from_array(CLASS_COLUMN, gates))
        case "generated":
            values = _generated(entry)
            if not entry.classes or not entry.has_groups:
                return RawTable(from_matrix(values), curated=True)
            classes = np.arange(entry.rows) % entry.classes
        case "spaced":  # classes count from 1, and 0 marks a row that belongs to none
            values = np.loadtxt(paths[0])
            classes = np.ma.masked_equal(np.loadtxt(paths[1], np.int64), 0)
        case "parquet":
            return replace(_columns(paths[0]), curated=True)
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


def _columns(path: Path) -> RawTable:
    raw: RawTable = read_file(path, DEFAULTS)
    return raw


def _generated(entry: Entry) -> Floats:
    draw = getattr(populations, entry.name)
    return np.asarray(draw(seeds.generator(0, "registry", entry.name), entry.rows).round(_DECIMALS))


def _with_members(raw: RawTable, cut: str) -> RawTable:
    """With a class column, which is blank where a row passes neither the cut nor its negation."""
    sides = [rows_where(raw, cut), rows_where(raw, f"not ({cut})")]
    classes = np.select(sides, ["member", "field"], "")
    return replace(raw, columns=raw.columns + from_array(CLASS_COLUMN, classes))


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
        pooch.create(
            cache_folder(),
            base_url="",
            registry={file.path: f"sha256:{file.sha256}"},
            urls={file.path: file.url},
            retry_if_failed=RETRIES,
        ).fetch(file.path)
    except ValueError as error:
        problem = f"the download of {file.path} does not have SHA-256 {file.sha256}"
        raise InputError(f"{problem}; {remedy}") from error
    except OSError as error:
        problem = f"could not download {file.path} to {target.parent} ({type(error).__name__})"
        raise InputError(f"{problem}; {remedy}") from error
    return target
