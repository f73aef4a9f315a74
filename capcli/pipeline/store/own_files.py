"""The names of a run's files, and how to tell them from the user's own in the same folder."""

import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

RUN_FILE = "run.sqlite"
RESULTS = "results.jsonl"
ERRORS = "errors.jsonl"
REPORT = "report.html"
FIGURES = "figures"
DEBUG = "debug"
FIRST_RELEASE = "first release"
"""The ledger's note of what a run of that release held when a later one first opened it."""
_PICTURE = re.compile(rf"(?:^|(?<=/))(?:{FIGURES}/[0-9a-f]{{16}}-|{DEBUG}/[^/]*-[0-9a-f]{{16}}/)[^/]+\.png$")


def run_of_picture(path: Path) -> Path | None:
    """The folder of the run that has written this crop or debug picture, if one has."""
    name = path.as_posix()
    folder = Path(name[: found.start()]) if (found := _PICTURE.search(name)) else None
    return folder if folder and os.path.lexists(folder / RUN_FILE) else None


def copies_in(folder: Path) -> set[Path] | None:
    """The annotated copies that a run has written there. None if any file there may be one."""
    if not os.path.lexists(folder / RUN_FILE):
        return set()
    # Opened as immutable, the file is read even while its run holds the lock.
    address = f"{(folder / RUN_FILE).absolute().as_uri()}?immutable=1"
    try:
        with closing(sqlite3.connect(address, uri=True)) as ledger:
            commands = [json.loads(each)["command"] for (each,) in ledger.execute("SELECT json FROM settings")]
            if "annotate" not in commands:
                return set()
            if ledger.execute("SELECT 1 FROM notes WHERE name = ?", [FIRST_RELEASE]).fetchone():
                return None
            return {folder / os.fsdecode(name) for (name,) in ledger.execute("SELECT copy FROM copies")}
    except sqlite3.Error:
        return None
