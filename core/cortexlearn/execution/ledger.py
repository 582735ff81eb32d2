"""The results of finished tasks, saved as they complete."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path

# SQLite's own locks fail on many network file systems. The caller holds the folder instead.
_WITHOUT_LOCKS = "win32-none" if os.name == "nt" else "unix-none"


class Ledger:
    """Results by key, in SQLite: a save is whole or absent, whatever stops the run.

    Only one process may have a file open at a time. With no path, the ledger is in memory.
    """

    def __init__(self, path: Path | None) -> None:
        try:
            self._open(path)
        except sqlite3.DatabaseError as error:
            self.close()
            if path is None or error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise
            os.truncate(path, 0)  # it holds nothing that cannot be redone; its permissions stay
            self._open(path)

    def _open(self, path: Path | None) -> None:
        name = f"{path.absolute().as_uri()}?vfs={_WITHOUT_LOCKS}" if path else ":memory:"
        # A network path in a URI has its host where SQLite wants none.
        name = name if name.startswith("file:///") else name.replace("file://", "file:////")
        self._database = sqlite3.connect(name, uri=True)
        # In exclusive mode, the log needs no shared memory and so works on network drives.
        self._database.executescript(
            """
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS outcomes (key TEXT PRIMARY KEY, json TEXT);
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
