"""Read the user's text files, and write files whole."""

import codecs
import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from capcli.errors import InputError, OutputError, UsageError

_NOT_UTF8_TEXT = {
    codecs.BOM_UTF16_LE: "the file is UTF-16: save it as UTF-8",
    codecs.BOM_UTF16_BE: "the file is UTF-16: save it as UTF-8",
    b"PK\x03\x04": "the file is a workbook or an archive, not text: save it as CSV UTF-8",
    b"\xd0\xcf\x11\xe0": "the file is a workbook, not text: save it as CSV UTF-8",
}


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """UTF-8 with or without a BOM, and every line ending as a newline. A failure names the file and its cause."""
    try:
        with path.open("rb") as file:
            for start, cause in _NOT_UTF8_TEXT.items():
                if file.peek(len(start)).startswith(start):
                    raise InputError(str(path), cause)
            yield io.TextIOWrapper(file, encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(str(path), "the file is not UTF-8: save it as UTF-8 (in Excel, as CSV UTF-8)") from error
    except OSError as error:
        raise InputError(str(path), f"the file cannot be read ({error.strerror})") from error


def read_text(path: Path) -> str:
    with open_text(path) as file:
        return file.read()


def place(path: Path, line: int) -> str:
    return f"{path}, line {line}"


@contextmanager
def whole_file(path: Path, *, is_shared: bool = False) -> Iterator[Path]:
    """A file to write, which then takes the place of `path`: a reader, a crash or a full disk never finds a part.

    With `is_shared`, other processes may be writing the same file.
    """
    # The name itself may be as long as the disk allows.
    short = hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]
    partial = path.with_name(f".{short}{f'.{os.getpid()}' * is_shared}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error


def write_whole(path: Path, chunks: Iterable[bytes], *, sync: bool = True, is_shared: bool = False) -> None:
    with whole_file(path, is_shared=is_shared) as partial, partial.open("wb") as file:
        file.writelines(chunks)
        if sync:
            file.flush()
            os.fsync(file.fileno())


def write_text(path: Path, text: str) -> None:
    write_whole(path, [text.encode(errors="replace")])


def use_utf8(stream: TextIO) -> None:
    """For output that is meant for a file. Windows would write it in a code page that has no Greek."""
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(encoding="utf-8", errors="replace")


def prepare_folder(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file, not a folder")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot write to {folder}: {error.strerror}") from error


def refuse_to_replace(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    read = {path.resolve() for path in inputs if path}
    for path in outputs:
        if path and path.resolve() in read:
            raise UsageError(f"{path} is an input, and would be written over: choose another place for the output")
