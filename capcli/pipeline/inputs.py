"""Turn the paths that a user gives into a list of files, in a fixed order."""

import codecs
import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from capcli.errors import UsageError

SUFFIXES = frozenset({".pdf", ".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff"})
# A folder with this file is a run's output, and the crops in it are nobody's input.
RUN_FILE = "run.sqlite"


@dataclass(frozen=True)
class Source:
    name: str
    """As the user gave it."""
    path: str
    """Absolute, with links followed."""
    problem: str | None = None
    """Why it cannot be read, if listing it has shown that."""

    @classmethod
    def named(cls, name: str, problem: str | None = None) -> "Source":
        return cls(name, os.path.realpath(name), problem)


def find_sources(names: Sequence[str], *, only_pdfs: bool = False) -> list[Source]:
    """Files stay in the order given, and folders are walked by name. A file that is reached twice counts once."""
    sources: dict[str, Source] = {}
    suffixes, wanted = ({".pdf"}, "PDF") if only_pdfs else (SUFFIXES, "PDF or image")
    for name in names:
        found = list(_walk(name, suffixes, set())) if os.path.isdir(name) else [Source.named(name)]
        for source in found or [Source.named(name, f"the folder holds no {wanted}")]:
            sources.setdefault(source.path, source)
    return list(sources.values())


def parse_list(listing: bytes) -> list[str]:
    """Paths one to a line, or separated by NUL as `find -print0` writes them."""
    if listing.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise UsageError("the list on standard input is UTF-16: save it as UTF-8")
    if listing.startswith((b"%PDF", b"\x89PNG", b"\xff\xd8")):
        raise UsageError("standard input takes a list of paths, not a file's content")
    text = listing.removeprefix(codecs.BOM_UTF8).decode(sys.getfilesystemencoding(), "surrogateescape")
    if "\0" in text:
        return [name for name in text.split("\0") if name]
    # Windows' "Copy as path" and spreadsheets put quotes around a path.
    lines = (line if os.path.lexists(line) else line.strip().strip('"') for line in re.split(r"[\r\n]", text))
    return [line for line in lines if line]


def _walk(folder: str, suffixes: Collection[str], visited: set[str]) -> Iterator[Source]:
    if (real := os.path.realpath(folder)) in visited:
        return
    visited.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield Source.named(folder, f"the folder cannot be read ({error.strerror})")
        return
    # Hidden names are tools' folders, and the `._paper.pdf` stubs that macOS leaves on other disks.
    for entry in (entry for entry in entries if not entry.name.startswith(".")):
        if os.path.isdir(entry):
            if not os.path.lexists(Path(entry, RUN_FILE)):
                yield from _walk(entry.path, suffixes, visited)
        elif Path(entry).suffix.lower() in suffixes:
            yield Source.named(entry.path)
