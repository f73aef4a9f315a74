"""Print records as they come, one document at a time."""

import json
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, Protocol, TextIO

Records = Sequence[Mapping[str, Any]]


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    JSONL = "jsonl"


class Printer(Protocol):
    def add(self, records: Records) -> None: ...

    def close(self) -> None: ...


class JsonLinesPrinter:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def add(self, records: Records) -> None:
        self._stream.writelines(f"{json.dumps(record)}\n" for record in records)
        self._stream.flush()

    def close(self) -> None:
        """Every line is whole as it is."""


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
    if kind is Format.TABLE:
        from capcli.report.table import TablePrinter

        return TablePrinter(stream)
    return JsonPrinter(stream) if kind is Format.JSON else JsonLinesPrinter(stream)
