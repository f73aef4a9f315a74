"""Turn the paths that a user gives into a list of files, in a fixed order."""

import codecs
import os
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from capcli.documents.sniff import LATEX_SUFFIXES, WORD_SUFFIXES, is_whole_source
from capcli.errors import UsageError
from capcli.pipeline.store.own_files import copies_in, run_of_picture

SUFFIXES = frozenset({".pdf", ".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff"})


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


def find_sources(names: Sequence[str], *, only_pdfs: bool = False, manuscripts: bool = False) -> list[Source]:
    """Files stay in the order given, and folders are walked by name. A file that is reached twice counts once."""
    sources: dict[str, Source] = {}
    suffixes, wanted = ({".pdf"}, "PDF") if only_pdfs else (SUFFIXES, "PDF or image")
    if manuscripts:
        suffixes, wanted = LATEX_SUFFIXES | WORD_SUFFIXES, "main LaTeX file or Word file"
    for name in names:
        found = list(_Walk(suffixes, Path(name)).sources(name)) if os.path.isdir(name) else [Source.named(name)]
        if manuscripts and os.path.isdir(name):
            found = [each for each in found if is_whole_source(Path(each.name))]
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


class _Walk:
    """Passes over what runs have written within the folder `top`, but for the copies of a run in `top` itself."""

    def __init__(self, suffixes: Collection[str], top: Path) -> None:
        self._suffixes, self._top = suffixes, top
        self._visited, self._copies = set[str](), set[Path]()

    def sources(self, folder: str) -> Iterator[Source]:
        if (real := os.path.realpath(folder)) in self._visited:
            return
        self._visited.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            yield Source.named(folder, f"the folder cannot be read ({error.strerror})")
            return
        # Hidden names are tools' folders, and the `._paper.pdf` stubs that macOS leaves on other disks.
        for entry in (entry for entry in entries if not entry.name.startswith(".")):
            if not os.path.isdir(entry):
                if Path(entry).suffix.lower() in self._suffixes and not self._is_written(Path(entry)):
                    yield Source.named(entry.path)
            elif (copies := copies_in(Path(entry))) is not None:
                self._copies |= copies
                yield from self.sources(entry.path)

    def _is_written(self, path: Path) -> bool:
        run = run_of_picture(path)
        return path in self._copies or (run is not None and run.is_relative_to(self._top))
