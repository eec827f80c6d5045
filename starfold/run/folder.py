"""The output folder of `starfold run`: new, unfinished, finished, or taken."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from starfold.base.errors import InputError
from starfold.base.files import replace_files
from starfold.record.store import JOURNAL, LABELS, RECORD, read_record, require_vacant, writing_to
from starfold.run.journal import Journal


@contextmanager
def claim(folder: Path, fingerprint: str, versions: dict[str, str]) -> Iterator[Journal | None]:
    """Lock the folder for this run and give its journal, or None if the run is finished there."""
    owner = f"{fingerprint} {versions}"  # another library version may plan other fits
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        names = {path.name for path in folder.iterdir()}
    if RECORD not in names:
        if JOURNAL not in names:
            require_vacant(folder, names)
        with _locked(folder, owner) as journal:
            # Another command may have finished the run just before the lock came free.
            if not (folder / RECORD).exists():
                _require_owner(folder, journal, fingerprint, owner)
                try:
                    yield journal
                finally:
                    if (folder / RECORD).exists() or not journal:
                        journal.close()
                        _remove_journal(folder)
                return
    if read_record(folder).fingerprint != fingerprint:
        raise InputError(
            f"{folder} holds a run with another table, configuration, seed or version; "
            "choose another folder with --out, or remove that one"
        )
    _remove_journal(folder)
    yield None


def mend(folder: Path, companions: Mapping[str, str]) -> list[str]:
    """Write, and name, the files of a finished run that are missing or not as its record says."""
    wrong = {}
    with writing_to(folder):
        for name, text in companions.items():
            path, content = folder / name, text.encode()
            found = path.read_bytes() if path.exists() else b""
            if name == LABELS and not content.startswith(found.rstrip(b"\0")):
                raise InputError(  # it may hold the user's own work
                    f"{path} was edited, or is another run's; move it away, and the same command "
                    "writes it again"
                )
            if found != content:
                wrong[path] = content
        replace_files(wrong)
    return [path.name for path in wrong]


@contextmanager
def _locked(folder: Path, owner: str) -> Iterator[Journal]:
    try:
        with closing(Journal(folder / JOURNAL, owner)) as journal:
            yield journal
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            message = f"another command is writing to {folder}; wait for it, or change --out"
        elif isinstance(error, sqlite3.OperationalError):
            message = f"cannot write to {folder} ({error}); choose another folder"
        else:
            message = f"{folder / JOURNAL} is damaged ({error}); remove {folder} to start afresh"
        raise InputError(message) from error


def _require_owner(folder: Path, journal: Journal, fingerprint: str, owner: str) -> None:
    if journal.owner != owner:
        same_input = journal.owner.startswith(fingerprint)
        other = "library versions" if same_input else "table, configuration, seed or version"
        raise InputError(
            f"{folder} holds an unfinished run that differs in its {other}; "
            "choose another folder with --out, or remove that one"
        )


def _remove_journal(folder: Path) -> None:
    for suffix in ("-wal", "-journal", ""):
        with suppress(OSError):
            (folder / f"{JOURNAL}{suffix}").unlink()
