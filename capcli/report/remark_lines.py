"""What `score` has found, one remark to a line, as editors and GitHub read them."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from capcli.records import figure_name
from capcli.report.documents import contradictions
from capcli.report.formats import Printer, Records, TextPrinter
from capcli.report.terminal import printable

_IN_MESSAGE = str.maketrans({"%": "%25"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class _Remark(NamedTuple):
    path: str
    line: int | None
    level: str
    text: str


def place_of(record: Mapping[str, Any]) -> str:
    """`file:line` in a LaTeX source, and the page in a PDF."""
    if record.get("file"):
        return f"{_path(record)}:{record['line']}"
    return f"{record['source']}, page {record['page']}" if record.get("bbox") else record["source"]


def editor_lines(records: Records) -> str:
    """As compilers write their warnings."""
    lines = (f"{each.path}{f':{each.line}' * bool(each.line)}: {each.level}: {each.text}" for each in _remarks(records))
    return "".join(f"{printable(line)}\n" for line in lines)


def github_lines(records: Records) -> str:
    """Workflow commands, which GitHub shows beside the lines of a pull request."""
    return "".join(
        f"::{each.level} file={printable(each.path).translate(_IN_PROPERTY)}{f',line={each.line}' * bool(each.line)}"
        f"::{printable(each.text).translate(_IN_MESSAGE)}\n"
        for each in _remarks(records)
    )


class TableWithLines:
    """The remarks on a LaTeX source follow its table as lines, which a terminal or an editor can jump to."""

    def __init__(self, table: Printer, stream: TextIO) -> None:
        self._table, self._lines = table, TextPrinter(stream, editor_lines)

    def add(self, records: Records) -> None:
        has_lines = any(record.get("file") and "remarks" in record for record in records)
        self._table.add([{**each, "remarks": [], "contradictions": []} for each in records] if has_lines else records)
        self._lines.add(records if has_lines else [])

    def close(self) -> None:
        self._table.close()


def _remarks(records: Records) -> Iterator[_Remark]:
    for record in records:
        name = figure_name(record["label"], record.get("label_word"))
        name += f", page {record['page']}" if record.get("bbox") else ""
        for text in (*contradictions(record), *record.get("remarks", ())):
            level = "error" if text in (record.get("contradictions") or ()) else "warning"
            yield _Remark(_path(record), record.get("line"), level, f"{name}: {text}")


def _path(record: Mapping[str, Any]) -> str:
    path = Path(record["source"]).parent / record["file"] if record.get("file") else record["source"]
    return Path(os.path.normpath(path)).as_posix()
