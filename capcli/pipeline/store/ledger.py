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
from capcli.pipeline.store.own_files import FIRST_RELEASE
from capcli.report.authorship import drafts_of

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
# The first release has neither table, and passes over both.
LATER_TABLES = (
    "CREATE TABLE notes (name TEXT PRIMARY KEY, json TEXT NOT NULL)",
    "CREATE TABLE copies (copy BLOB PRIMARY KEY, json TEXT NOT NULL)",
)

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
        self._notes: dict[str, Any] = {}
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

    def set_settings(self, settings: Mapping[str, Any]) -> None:
        with self._database:
            self._database.execute("UPDATE settings SET json = ?", [json.dumps(settings)])

    def note(self, name: str) -> Any:
        """Notes outlast a restart."""
        if name not in self._notes:
            row = self._database.execute("SELECT json FROM notes WHERE name = ?", [name]).fetchone()
            self._notes[name] = json.loads(row[0]) if row else None
        return self._notes[name]

    def set_note(self, name: str, value: object) -> None:
        with self._database:
            self._database.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, json.dumps(value)])
        self._notes[name] = value

    def copy(self, name: str) -> Record | None:
        """What is known of an annotated copy, by its path in the run's folder. That outlasts a restart too."""
        row = self._database.execute("SELECT json FROM copies WHERE copy = ?", [os.fsencode(name)]).fetchone()
        return json.loads(row[0]) if row else None

    def set_copy(self, name: str, known: Record | None) -> None:
        with self._database:
            self._database.execute("DELETE FROM copies WHERE copy = ?", [os.fsencode(name)])
            if known:
                self._database.execute("INSERT INTO copies VALUES (?, ?)", [os.fsencode(name), json.dumps(known)])

    def copies(self) -> Iterator[Record]:
        return (json.loads(known) for (known,) in self._database.execute("SELECT json FROM copies ORDER BY copy"))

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

    def stored_records(self, document: str | None) -> list[Record]:
        row = self._database.execute("SELECT records FROM documents WHERE document = ?", [document]).fetchone()
        return json.loads(row[0]) if row else []

    def records(self, entry: Entry) -> list[Record]:
        """Copies of a file share one document's records, each under its own name."""
        return [record | {"source": entry.source.name} for record in self.stored_records(entry.document)]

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
        if not self._database.execute("SELECT 1 FROM sqlite_master WHERE name = 'notes'").fetchone():
            self._add_later_tables(path)

    def _add_later_tables(self, path: Path | None) -> None:
        settings, time = self.settings(), path.stat().st_mtime if path else None
        with self._database:
            self._database.execute("BEGIN")
            for table in LATER_TABLES:
                self._database.execute(table)
            if settings is not None:
                figures = list(map(_first_figure, self.all_records()))
                inputs = {entry.source.path: entry.document for entry in self.entries() if not entry.error}
                self.set_note(FIRST_RELEASE, {"settings": settings, "time": time, "inputs": inputs, "figures": figures})


def _first_figure(record: Record) -> Record:
    """What the first release's edits do not say: which figure they are about, and whose drafts they began from."""
    known = {name: record.get(name) for name in ("id", "source", "page", "label", "bbox", "original_caption", "model")}
    return known | {"drafts": drafts_of(record)}
