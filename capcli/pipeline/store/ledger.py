"""A run's state in SQLite: its settings, its inputs in order, and the records of each finished document."""

import json
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from capcli.errors import UsageError
from capcli.pipeline.inputs import Source

LEDGER_VERSION = 1
# Paths are stored as bytes, since a file's name need not be valid Unicode.
SCHEMA = f"""
BEGIN;
CREATE TABLE settings (json TEXT NOT NULL);
CREATE TABLE inputs (
    path BLOB PRIMARY KEY, position INTEGER NOT NULL, name BLOB NOT NULL, stamp TEXT, document TEXT, error TEXT
);
CREATE TABLE documents (document TEXT PRIMARY KEY, records TEXT NOT NULL, files TEXT NOT NULL);
PRAGMA user_version = {LEDGER_VERSION};
COMMIT;
"""

Record = dict[str, Any]


@dataclass(frozen=True)
class Entry:
    source: Source
    stamp: str | None = None
    """The file's size and times when `document` was worked out from its content."""
    document: str | None = None
    error: str | None = None


class Ledger:
    """Holds the file's lock until it is closed. With no path, the ledger is a temporary file."""

    def __init__(self, path: Path | None) -> None:
        self._database = sqlite3.connect(path or "", timeout=0)
        try:
            self._open(path)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def settings(self) -> Record | None:
        row = self._database.execute("SELECT json FROM settings").fetchone()
        return json.loads(row[0]) if row else None

    def restart(self, settings: Mapping[str, Any]) -> None:
        with self._database:
            for table in ("settings", "inputs", "documents"):
                self._database.execute(f"DELETE FROM {table}")
            self._database.execute("INSERT INTO settings VALUES (?)", [json.dumps(settings)])

    def entries(self) -> Iterator[Entry]:
        rows = self._database.execute("SELECT name, path, stamp, document, error FROM inputs ORDER BY position")
        for name, path, stamp, document, error in rows:
            yield Entry(Source(os.fsdecode(name), os.fsdecode(path)), stamp, document, error and json.loads(error))

    def set_entries(self, entries: Sequence[Entry]) -> None:
        rows = (
            (os.fsencode(entry.source.path), position, os.fsencode(entry.source.name), entry.stamp, entry.document)
            for position, entry in enumerate(entries)
        )
        with self._database:
            self._database.execute("DELETE FROM inputs")
            self._database.executemany("INSERT INTO inputs VALUES (?, ?, ?, ?, ?, NULL)", rows)

    def fail(self, source: Source, cause: str) -> None:
        with self._database:
            update = "UPDATE inputs SET error = ? WHERE path = ?"
            self._database.execute(update, [json.dumps(cause), os.fsencode(source.path)])

    def finish(self, document: str, records: Sequence[Record], files: Sequence[str]) -> None:
        with self._database:
            insert = "INSERT OR REPLACE INTO documents VALUES (?, ?, ?)"
            self._database.execute(insert, [document, json.dumps(records), json.dumps(files)])

    def files(self, document: str | None) -> list[str] | None:
        """What was written for a document, or None if it is not finished."""
        row = self._database.execute("SELECT files FROM documents WHERE document = ?", [document]).fetchone()
        return json.loads(row[0]) if row else None

    def all_files(self) -> Iterator[str]:
        for (files,) in self._database.execute("SELECT files FROM documents"):
            yield from json.loads(files)

    def records(self, entry: Entry) -> list[Record]:
        """Copies of a file share one document's records, each under its own name."""
        row = self._database.execute("SELECT records FROM documents WHERE document = ?", [entry.document]).fetchone()
        return [record | {"source": entry.source.name} for record in json.loads(row[0])] if row else []

    def all_records(self) -> Iterator[Record]:
        return (record for entry in self.entries() if not entry.error for record in self.records(entry))

    def _open(self, path: Path | None) -> None:
        # The system drops this lock when its process dies, so a killed run never blocks the next.
        self._database.execute("PRAGMA locking_mode = EXCLUSIVE")
        try:
            self._database.executescript("BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.DatabaseError as error:
            if path and error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise UsageError(f"{path.parent} is in use by another run") from error
            if path and error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise UsageError(f"{path} is damaged: delete it and pass --overwrite, or use another --out") from error
            raise
        (version,) = self._database.execute("PRAGMA user_version").fetchone()
        if version == 0:
            self._database.executescript(SCHEMA)
        elif version != LEDGER_VERSION:
            raise UsageError(f"{path} has version {version}, which is not known to this capcli: upgrade it")
