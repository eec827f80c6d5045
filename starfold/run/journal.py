"""The finished fits of an unfinished run. SQLite makes each write atomic, and holds the lock."""

import sqlite3
from collections.abc import Iterator, MutableMapping
from pathlib import Path

import msgspec
import numpy as np

from starfold.base.arrays import Outcome

_Packed = dict[str, tuple[str, tuple[int, ...], bytearray]]


class Journal(MutableMapping[str, Outcome]):
    """Locked from opening to `close`; the system frees the lock of a process that is killed."""

    def __init__(self, path: Path, owner: str) -> None:
        """`owner` is written into a new journal. An existing one keeps its own."""
        self._database = sqlite3.connect(
            path, timeout=0.5, isolation_level=None, check_same_thread=False
        )
        run = self._database.execute
        try:
            run("BEGIN EXCLUSIVE")
            run("PRAGMA locking_mode = EXCLUSIVE")
            run("CREATE TABLE IF NOT EXISTS fits (key TEXT PRIMARY KEY, outcome BLOB)")
            run("CREATE TABLE IF NOT EXISTS owner (name TEXT)")
            run("INSERT INTO owner SELECT ? WHERE NOT EXISTS (SELECT * FROM owner)", (owner,))
            run("COMMIT")
            # Safe against a power cut too, without a flush for every fit.
            run("PRAGMA journal_mode = WAL")
            run("PRAGMA synchronous = NORMAL")
            self.owner: str = run("SELECT name FROM owner").fetchone()[0]
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def __getitem__(self, key: str) -> Outcome:
        row = self._database.execute("SELECT outcome FROM fits WHERE key = ?", (key,)).fetchone()
        if row is None:
            raise KeyError(key)
        try:
            packed = msgspec.msgpack.decode(row[0], type=_Packed).items()
            return {
                n: np.frombuffer(data, kind).reshape(shape) for n, (kind, shape, data) in packed
            }
        except (ValueError, TypeError) as error:  # a damaged fit is made again
            raise KeyError(key) from error

    def __setitem__(self, key: str, outcome: Outcome) -> None:
        arrays = {name: np.asarray(value) for name, value in outcome.items()}
        packed = {name: (a.dtype.str, a.shape, a.tobytes()) for name, a in arrays.items()}
        self._database.execute(
            "REPLACE INTO fits VALUES (?, ?)", (key, msgspec.msgpack.encode(packed))
        )

    def __delitem__(self, key: str) -> None:
        if not self._database.execute("DELETE FROM fits WHERE key = ?", (key,)).rowcount:
            raise KeyError(key)

    def __iter__(self) -> Iterator[str]:
        return iter([key for (key,) in self._database.execute("SELECT key FROM fits")])

    def __len__(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM fits").fetchone()[0])
