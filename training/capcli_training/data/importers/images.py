"""Find the image file that a row names."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PureWindowsPath

from capcli.errors import UsageError
from capcli.pipeline.inputs import SUFFIXES
from capcli.tables.rows import Row
from capcli_training.data.dataset import find_split


def files_under(folder: Path) -> Iterator[Path]:
    """By name, without hidden files and the stubs that macOS puts into archives."""
    visited: set[str] = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and os.path.realpath(Path(parent, name)) not in visited
        )
        yield from (Path(parent, name) for name in sorted(files) if not name.startswith("."))


class ImageFinder:
    """A name may be written for Windows, in another letter case, or without its folders or its suffix."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise UsageError(f"{folder} is not a folder")
        self._folder = folder

    def find(self, row: Row, column: str, split: str | None = None) -> Path:
        name = row.required(column)
        if name.casefold().startswith(("http://", "https://")):
            raise row.error(f"{name} is an address, and nothing is downloaded: give the path of a file")
        written = PureWindowsPath(name.strip('"'))
        for path in (self._folder / str(row.cells[column]).strip(), self._folder / written.as_posix()):
            if os.path.isfile(path):  # noqa: PTH113 - pathlib raises on a name that is too long
                return path
        wanted = _parts(written)
        found = [
            path
            for path, parts in self._by_name.get(_fold(written.name), [])
            # An absolute path is from another machine, and only its end can still be right.
            if parts[-len(wanted) :] == wanted or (written.anchor and wanted[-len(parts) :] == parts)
        ]
        if len(found) > 1 and split:
            found = [path for path in found if find_split(str(path.parent.relative_to(self._folder))) == split] or found
        if len(found) > 1:
            raise row.error(f"the image {name} could be {found[0]} or {found[1]}")
        if not found:
            raise row.error(f"the image {name} is not under {self._folder} (unzip the images, or give --images)")
        return found[0]

    @cached_property
    def _by_name(self) -> dict[str, list[tuple[Path, list[str]]]]:
        files = defaultdict(list)
        for path in files_under(self._folder):
            if path.suffix.lower() in SUFFIXES - {".pdf"}:
                relative = PureWindowsPath(path.relative_to(self._folder))
                for spelling in (relative, relative.with_suffix("")):
                    files[_fold(spelling.name)].append((path, _parts(spelling)))
        return files


def _parts(path: PureWindowsPath) -> list[str]:
    return list(map(_fold, path.parts))


def _fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
