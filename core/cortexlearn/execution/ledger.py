"""Finished work, saved as it completes."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from pathlib import Path

from cortexlearn._utils.errors import InputError


class Ledger:
    """Outcomes by key, in SQLite: a save is whole or absent, whatever stops the run.

    An open ledger holds its file's lock. The system releases that when the process ends, however
    it ends, so it is also what keeps a second run out of the folder.
    """

    def __init__(self, path: Path | None) -> None:
        try:
            self._open(path)
        except sqlite3.DatabaseError as error:
            self.close()
            if path and error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
                mend = "Wait for it to end, or choose another --out."
                raise InputError(
                    "another run is using this folder", mend, path.parents[1]
                ) from None
            if path is None or error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise
            for file in path.parent.glob(f"{path.name}*"):  # it holds nothing that cannot be redone
                file.unlink()
            self._open(path)

    def _open(self, path: Path | None) -> None:
        self._database = sqlite3.connect(path or ":memory:", timeout=0.2)
        # With an exclusive lock, the log needs no shared memory and so works on network drives.
        self._database.executescript(
            """
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            BEGIN EXCLUSIVE;
            CREATE TABLE IF NOT EXISTS outcomes (key TEXT PRIMARY KEY, json TEXT);
            COMMIT;
            """
        )

    def keys(self) -> set[str]:
        return {key for (key,) in self._database.execute("SELECT key FROM outcomes")}

    def save(self, keys: Iterable[str], outcomes: Iterable[str]) -> None:
        with self._database:
            rows = zip(keys, outcomes, strict=True)
            self._database.executemany("INSERT OR REPLACE INTO outcomes VALUES (?, ?)", rows)

    def load(self, key: str) -> str:
        query = self._database.execute("SELECT json FROM outcomes WHERE key = ?", [key])
        return str(query.fetchone()[0])

    def close(self) -> None:
        if hasattr(self, "_database"):
            self._database.close()
