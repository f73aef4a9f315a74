"""Walk a JSON or JSON Lines text value by value, knowing each one's line."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from capcli.errors import InputError
from capcli.files import place

# Numbers stay as they are written: as a float, the arXiv id 1707.05190 would lose its zero.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
_GAP = re.compile(r"(?:[\s,\x1a\ufeff]+|(?:#|//|```).*)*")
_LINE_OF_ITS_OWN = re.compile(r"^\{.*\}[\s,]*$", re.MULTILINE)


@dataclass(frozen=True)
class Item:
    where: str
    value: Any
    section: str | None = None
    """The key of the list that it stands in."""


def looks_like_json(text: str) -> bool:
    return bool(re.match(r"\{|\[\s*[{\]]", text[_skip(text, 0) :][:1000]))


def json_items(path: Path, text: str) -> Iterator[Item | InputError]:
    """The values of one list, or values that follow each other. In JSON Lines, a broken line costs only itself."""
    scanner = _Scanner(path, text)
    while scanner.peek():
        if scanner.peek() == "[":
            yield from scanner.elements()
            continue
        where = scanner.where()
        try:
            yield Item(where, scanner.value())
        except InputError as error:
            if not _LINE_OF_ITS_OWN.search(text):
                raise
            yield InputError(where, error.cause)
            scanner.skip_line()


def json_sections(path: Path, text: str) -> Iterator[Item]:
    """The values of each list in one object, such as COCO's "images" and "annotations"."""
    scanner = _Scanner(path, text)
    scanner.expect("{")
    while scanner.peek() != "}":
        key = scanner.value()
        scanner.expect(":")
        if scanner.peek() == "[":
            yield from scanner.elements(str(key))
        else:
            scanner.value()


def _skip(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


class _Scanner:
    def __init__(self, path: Path, text: str) -> None:
        self._path, self._text = path, text
        self._at = self._counted = 0
        self._line = 1

    def peek(self) -> str:
        self._at = _skip(self._text, self._at)
        return self._text[self._at : self._at + 1]

    def where(self) -> str:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return place(self._path, self._line)

    def expect(self, mark: str) -> None:
        if self.peek() != mark:
            raise InputError(self.where(), f"not the JSON that was expected: a {mark} should stand here")
        self._at += 1

    def value(self) -> Any:
        self.peek()
        try:
            value, self._at = _DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            raise InputError(place(self._path, error.lineno), f"not valid JSON ({error.msg})") from error
        return value

    def elements(self, section: str | None = None) -> Iterator[Item]:
        self.expect("[")
        while self.peek() != "]":
            yield Item(self.where(), self.value(), section)
        self.expect("]")

    def skip_line(self) -> None:
        self._at = self._text.find("\n", self._at) + 1 or len(self._text)
