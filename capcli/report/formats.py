"""Print records as they come, one document at a time."""

import json
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Any, Protocol, TextIO

from capcli.files import use_utf8

Records = Sequence[Mapping[str, Any]]


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"
    CSV = "csv"
    MARKDOWN = "md"
    LATEX = "latex"
    LINES = "lines"
    GITHUB = "github"


class SummaryFormat(StrEnum):
    """For the commands that print no records."""

    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"


class Printer(Protocol):
    def add(self, records: Records) -> None: ...

    def close(self) -> None: ...


class TextPrinter:
    def __init__(self, stream: TextIO, text_of: Callable[[Records], str]) -> None:
        use_utf8(stream)
        self._stream, self._text_of = stream, text_of

    def add(self, records: Records) -> None:
        if records:
            print(self._text_of(records), end="", file=self._stream, flush=True)

    def close(self) -> None:
        """Every document's text is whole as it is."""


class JsonPrinter:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._is_open = False

    def add(self, records: Records) -> None:
        for record in records:
            self._stream.write((",\n" if self._is_open else "[\n") + json.dumps(record, indent=2))
            self._is_open = True
        self._stream.flush()

    def close(self) -> None:
        self._stream.write("\n]\n" if self._is_open else "[]\n")
        self._stream.flush()


def open_printer(kind: Format, stream: TextIO) -> Printer:
    from capcli.report.remark_lines import TableWithLines, editor_lines, github_lines

    if kind in (Format.LINES, Format.GITHUB):
        return TextPrinter(stream, editor_lines if kind is Format.LINES else github_lines)
    if kind is Format.TABLE:
        from capcli.report.table import TablePrinter

        return TableWithLines(TablePrinter(stream), stream)
    if kind is Format.JSON:
        return JsonPrinter(stream)
    from capcli.report.documents import CsvPrinter, latex, markdown

    if kind is Format.CSV:
        return CsvPrinter(stream)
    return TextPrinter(stream, {Format.JSONL: _json_lines, Format.MARKDOWN: markdown, Format.LATEX: latex}[kind])


def _json_lines(records: Records) -> str:
    return "".join(f"{json.dumps(record)}\n" for record in records)
