"""Know files by their content, and merge a run's inputs with those of the runs before it."""

import os
import stat
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from capcli.documents.identity import identify_document, includes_other_files
from capcli.documents.limits import MAX_FILE_BYTES
from capcli.pipeline.inputs import Source
from capcli.pipeline.store.ledger import Entry

HASHING_THREADS = 4
FILES_AT_ONCE = 256


def identify(sources: Sequence[Source], earlier: Sequence[Entry]) -> list[Entry]:
    """A file is hashed again only if its size or times have changed. One that cannot be read gets no document."""
    known = {entry.source.path: entry for entry in earlier}
    entries: list[Entry] = []
    with ThreadPoolExecutor(HASHING_THREADS) as threads:
        for start in range(0, len(sources), FILES_AT_ONCE):
            some = sources[start : start + FILES_AT_ONCE]
            entries += threads.map(lambda source: _identify(source, known.get(source.path)), some)
    return entries


def still_wanted(earlier: Sequence[Entry], current: Sequence[Entry]) -> list[Entry]:
    """Earlier inputs that this run does not name keep their results, unless they have only been moved."""
    paths, documents = {entry.source.path for entry in current}, {entry.document for entry in current}
    return [
        entry
        for entry in earlier
        if entry.source.path not in paths and (entry.document not in documents or os.path.lexists(entry.source.path))
    ]


def _identify(source: Source, earlier: Entry | None) -> Entry:
    path = Path(source.path)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            return Entry(replace(source, problem=source.problem or "not a regular file"))
        if status.st_size > MAX_FILE_BYTES:
            return Entry(source)
        # The change time moves even when a tool sets the modification time back.
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        if earlier and earlier.stamp == stamp and not includes_other_files(path):
            return Entry(source, stamp, earlier.document)
        return Entry(source, stamp, identify_document(path))
    except OSError:
        return Entry(source)
