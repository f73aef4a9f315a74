"""The files of a project. Nothing outside the main file's folder is read, and no link is followed."""

import codecs
import hashlib
import os
import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path

from capcli.documents import limits
from capcli.errors import InputError

MAX_SOURCE_BYTES = 20_000_000  # of all files together; a long book has two million
LINE_END = re.compile(r"\r\n|\r|\n")
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class NotReadError(Exception):
    """Says why, as the end of a sentence that starts with the file's name."""


class MissingError(NotReadError):
    pass


class Project:
    """Files go by their paths from the main file's folder, with forward slashes."""

    def __init__(self, main: Path) -> None:
        self.folder, self.main = main.parent, main.name
        self.texts: dict[str, str] = {}
        """Bytes that are not UTF-8 are surrogates, so that each text gives its very bytes back."""
        self.notices: list[str] = []
        self._line_starts: dict[str, list[int]] = {}
        self.size = 0

    def find(self, names: Iterable[str]) -> str:
        """The first that is a file. As TeX does, it overlooks a name's case if nothing else is found."""
        paths, refusal = [posixpath.normpath(name) for name in names], None
        for path in (*paths, *map(self._in_any_case, paths)):
            if cause := self._refusal(path):
                refusal = refusal or NotReadError(cause)
            elif os.path.isfile(self.folder / path):  # noqa: PTH113
                return path
        raise refusal or MissingError("is missing")

    def read(self, name: str) -> str:
        if name not in self.texts:
            path = self.folder / name
            try:
                self.size += path.stat().st_size
                limits.check_limit(self.size, MAX_SOURCE_BYTES, "bytes of LaTeX")
                data = path.read_bytes()
            except OSError as error:
                raise self.error(f"{name} cannot be read ({error.strerror})") from None
            if data.startswith(_UTF16) or data.count(0) > len(data) / 4:
                raise self.error(f"{name} is UTF-16 or not text, which TeX cannot read either: save it as UTF-8")
            self.texts[name] = data.decode(errors="surrogateescape")
        return self.texts[name]

    def line(self, name: str, offset: int) -> int:
        if name not in self._line_starts:
            self._line_starts[name] = [end.end() for end in LINE_END.finditer(self.texts[name])]
        return bisect_right(self._line_starts[name], offset) + 1

    def place(self, name: str, offset: int) -> str:
        return f"{name}:{self.line(name, offset)}"

    def error(self, cause: str) -> InputError:
        return InputError(str(self.folder / self.main), cause)

    def digest(self, others: Iterable[str]) -> str:
        """Of the files read and of `others`, but not of the main file's name."""
        digest = hashlib.sha256()
        for name, text in self.texts.items():
            digest.update(ascii((name != self.main and name, text)).encode())
        for name in others:
            try:
                with (self.folder / name).open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            except OSError:
                digest.update(b"unreadable")
        return digest.hexdigest()[:16]

    def _refusal(self, path: str) -> str | None:
        parts = path.split("/")
        if parts[0] in ("", "..") or path.startswith("~") or re.search(r"[:\\\0]", path):
            return "lies outside the main file's folder"
        steps = (self.folder.joinpath(*parts[:count]) for count in range(1, len(parts) + 1))
        return "lies behind a link" if any(map(os.path.islink, steps)) else None

    def _in_any_case(self, path: str) -> str:
        found = "."
        for part in path.split("/"):
            if self._refusal(found) or not os.path.isdir(self.folder / found) or part in ("", ".."):
                return path
            names = sorted(each.name for each in (self.folder / found).iterdir())
            alike = (name for name in (part, *names) if name in names and name.casefold() == part.casefold())
            found = posixpath.normpath(f"{found}/{next(alike, part)}")
        return found
