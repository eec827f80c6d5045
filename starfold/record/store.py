"""A run on disk: `record.json` and `arrays.npz`."""

import io
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import msgspec
import numpy as np
from numpy.lib import format as npy

from starfold.base.arrays import Array
from starfold.base.errors import InputError
from starfold.base.files import replace_files
from starfold.record.labels import labels_csv
from starfold.record.migrations import Stored, migrated
from starfold.record.schema import FORMAT, Record, Run

RECORD = "record.json"
ARRAYS = "arrays.npz"
LABELS = "labels.csv"
REPORT = "report.html"
JOURNAL = "unfinished.sqlite"

# NumPy pickles text of varying length, so such an array is stored as the bytes of a JSON list.
_TEXT = ".json"
_REMEDY = "restore the file, or remove the folder and make the run again"
_Kind = TypeVar("_Kind")


@contextmanager
def reading(path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror or error}); {remedy}") from error
    except MemoryError:
        raise
    except Exception as error:  # a changed byte can call up any codec, each with its own error
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged or truncated ({cause}); {remedy}") from error


def read_json(
    path: Path,
    kind: type[_Kind],
    remedy: str,
    newest: int = 1,
    migrate: Callable[[Stored], Stored] = dict,
) -> _Kind:
    """A stored object whose format, if it names one, is at most `newest`."""
    with reading(path, remedy):
        stored = msgspec.json.decode(path.read_bytes(), type=dict)
        if 1 <= (found := stored.get("format", 1)) <= newest:
            return msgspec.convert(migrate(stored), kind)
    remedy = "a newer starfold wrote it, so upgrade" if found > newest else remedy
    raise InputError(f"{path} has format {found}, and this starfold reads up to {newest}; {remedy}")


def as_json(stored: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(stored), indent=1) + b"\n"


def read_record(folder: str | Path) -> Record:
    path = Path(folder, RECORD)
    exists = os.path.exists(path)  # noqa: PTH110  `Path.exists` raises in a forbidden folder
    remedy = _REMEDY if exists else "name the folder of a finished run"
    record = read_json(path, Record, remedy, FORMAT, migrated)
    if not record.metrics:
        raise InputError(f"{path} is damaged (it holds no metrics); {remedy}")
    return record


def read_run(folder: str | Path) -> Run:
    """Read a run folder, or a slim record."""
    record, path = read_record(folder), Path(folder, ARRAYS)
    with reading(path, _REMEDY):
        arrays, owner = decode_arrays(path)
        arrays.setdefault("levels", arrays["labels"][None])  # format 1 has one level
    # Where a slim record's labels were altered, `check` has more to say.
    if owner not in ("", record.fingerprint) or ("ids" in arrays and not _fits(arrays, record)):
        raise InputError(f"{path} is damaged or truncated, or of another run; {_REMEDY}")
    return Run(record, arrays)


def _fits(arrays: Mapping[str, Array], record: Record) -> bool:
    sizes = np.unique(arrays["labels"][arrays["labels"] >= 0], return_counts=True)[1]
    return bool(sizes.tolist() == [group.size for group in record.groups])


def write_run(run: Run, folder: str | Path) -> None:
    """Write a run, without its report, into a folder that holds no file of a run."""
    folder = Path(folder)
    with writing_to(folder):
        if folder.exists():
            require_vacant(folder, {path.name for path in folder.iterdir()})
            fill_folder(run, folder)
        else:
            with staging(folder) as staged:
                fill_folder(run, staged)


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """An empty folder to fill, which then becomes the new `folder` in one step."""
    with writing_to(folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
            staged = Path(scratch, "run")
            staged.mkdir()
            yield staged
            staged.rename(folder)


def fill_folder(run: Run, folder: Path) -> None:
    """The record comes last and in one step, so a folder that holds it has the whole run."""
    # The pool closes first, so an interrupt never removes the scratch folder under its thread.
    with (
        writing_to(folder),
        TemporaryDirectory(prefix=".", dir=folder) as scratch,
        ThreadPoolExecutor(1) as pool,
    ):
        written = pool.submit(_write_arrays, run, Path(scratch, ARRAYS))
        contents = {name: text.encode() for name, text in labels_file(run).items()}
        contents[RECORD] = as_json(run.record)
        written.result()
        replace_files({Path(scratch, name): content for name, content in contents.items()})
        for name in [ARRAYS, *contents]:
            Path(scratch, name).replace(folder / name)


def labels_file(run: Run) -> dict[str, str]:
    """The name and text of labels.csv. A slim run has none."""
    names, level = run.record.group_names, run.record.level
    return {LABELS: labels_csv(run.arrays, names, level)} if "ids" in run.arrays else {}


def require_vacant(folder: Path, names: set[str]) -> None:
    """`names` are those of the files in the folder."""
    if names & {RECORD, JOURNAL}:
        raise InputError(f"{folder} holds another run; choose another folder, or remove that one")
    if taken := names & {ARRAYS, LABELS, REPORT}:
        raise InputError(f"{folder} already holds {min(taken)}; choose another folder, or move it")


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write to {folder} ({error.strerror}); choose another folder"
        ) from error


def _write_arrays(run: Run, path: Path) -> None:
    """As `np.savez` would, but with the run's fingerprint, and without copying each array."""
    # A full run is mostly floats, which are slow to compress and barely shrink.
    compression = zipfile.ZIP_STORED if "ids" in run.arrays else zipfile.ZIP_DEFLATED
    with path.open("xb") as file:
        with zipfile.ZipFile(file, "w", compression) as archive:
            archive.comment = run.record.fingerprint.encode()
            for name, array in run.arrays.items():
                if array.dtype.kind in "OT":
                    name += _TEXT
                    array = np.frombuffer(msgspec.json.encode(array.tolist()), np.uint8)
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    npy.write_array_header_1_0(member, npy.header_data_from_array_1_0(array))
                    member.write(array.ravel("A").view(np.uint8).data)
        file.flush()
        os.fsync(file.fileno())


def decode_arrays(path: Path) -> tuple[dict[str, Array], str]:
    """Also the fingerprint of their run, if it has one and its format stored it."""
    with zipfile.ZipFile(path) as archive:
        # A damaged length turns the rest of the directory into a comment, which no checksum covers.
        if any(member.comment for member in archive.infolist()):
            raise ValueError("its list of arrays is cut short")
        # Only a member that is read whole has its checksum tested.
        members = ((name, io.BytesIO(archive.read(name))) for name in archive.namelist())
        arrays = {name.removesuffix(".npy"): npy.read_array(m) for name, m in members}
        owner = archive.comment.decode()
    for name in [name for name in arrays if name.endswith(_TEXT)]:
        texts = msgspec.json.decode(arrays.pop(name).tobytes(), type=list[str])
        arrays[name.removesuffix(_TEXT)] = np.array(texts, dtype=object)
    return arrays, owner
