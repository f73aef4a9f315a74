"""A row of a user's table, and its cells as text, lists and ratings."""

import ast
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from capcli.errors import InputError

MAX_ERRORS_SHOWN = 10
_NO_VALUE = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
# A spreadsheet saves a ticked box as TRUE in its own language.
_YES = {"true", "yes", "y", "x", "1", "1.0", "ok", "approved", "✓", "✔", "☑", "ja", "oui", "si", "sí", "sì", "sim"}
_YES |= {"wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar", "prawda", "истина", "да", "是"}
_NO = {"false", "no", "n", "0", "0.0", "☐", "nein", "non", "não", "nee"}
_NO |= {"falsch", "faux", "falso", "onwaar", "fałsz", "ложь", "нет", "否"}
_RATING = re.compile(r"'?\+?(?P<value>\d+(?:[.,]\d*)?(?:e[+-]?\d+)?)(?:\s*(?:/|of|out of)\s*(?P<scale>\d+))?")

Given = TypeVar("Given")
Read = TypeVar("Read")


@dataclass(frozen=True, eq=False)
class Row:
    where: str
    """The file and the line."""
    cells: Mapping[str, Any]

    def error(self, cause: str) -> InputError:
        return InputError(self.where, cause)

    def text(self, name: str) -> str:
        """On one line, and empty where the cell is."""
        value = self.cells.get(name)
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, str | None):
            raise self.error(f"the {name} must be one text or number, not {json.dumps(value):.60}")
        return _tidy(value or "")

    def optional(self, name: str) -> str | None:
        """None also for what programs and people write in place of a value."""
        text = self.text(name)
        return None if text.casefold() in _NO_VALUE else text

    def required(self, name: str) -> str:
        if text := self.text(name):
            return text
        raise self.error(f"the {name} is missing")

    def texts(self, name: str) -> tuple[str, ...]:
        """A list, a list as JSON or Python prints it into a cell, or a cell's lines."""
        value = self.cells.get(name)
        if isinstance(value, str):
            value = _printed_list(value) or ([] if self.optional(name) in (None, "[]") else value.splitlines())
        return tuple(text for text in map(_tidy, _flatten(value)) if text)

    def is_ticked(self, name: str) -> bool:
        value = self.cells.get(name)
        if isinstance(value, bool):
            return value
        text = (self.optional(name) or "no").casefold()
        if text not in _YES | _NO:
            raise self.error(f"{name} must be yes, no or empty, not {self.text(name)!r:.60}")
        return text in _YES

    def rating(self, name: str, highest: int) -> float | None:
        text = self.optional(name)
        if text is None:
            return None
        found = _RATING.fullmatch(unicodedata.normalize("NFKC", text).casefold())
        if found and int(found["scale"] or highest) == highest:
            value = float(found["value"].replace(",", "."))
            if 1 <= value <= highest:
                return value
        raise self.error(f"the {name} must be a number from 1 to {highest}, not {text!r:.60}")


def each_or_error(read: Callable[[Given], Read], rows: Iterable[Given | InputError]) -> Iterator[Read | InputError]:
    """A bad row costs only itself."""
    for row in rows:
        try:
            yield row if isinstance(row, InputError) else read(row)
        except InputError as error:
            yield error


def all_or_error(read: Callable[[Given], Read], rows: Iterable[Given | InputError], outcome: str) -> list[Read]:
    """For files that are of no use in part. The error names several bad rows, to save fixing them one by one."""
    results = list(each_or_error(read, rows))
    if errors := [each for each in results if isinstance(each, InputError)]:
        others = [str(error) for error in errors[1:MAX_ERRORS_SHOWN]]
        more = [f"and {len(errors) - MAX_ERRORS_SHOWN} more"] if len(errors) > MAX_ERRORS_SHOWN else []
        raise InputError(errors[0].source, "; ".join([errors[0].cause, *others, *more]) + f". {outcome}")
    return [each for each in results if not isinstance(each, InputError)]


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\0", " ").split())


def _printed_list(text: str) -> list[Any] | None:
    if re.match(r"\s*\[[\s\[]*['\"]", text):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return list(parse(text.strip()))
    return None


def _flatten(value: Any) -> list[str]:
    if isinstance(value, list):
        return [text for each in value for text in _flatten(each)]
    return [] if value is None else [str(value)]
