"""Records for a spreadsheet, a Markdown page and a LaTeX source."""

import csv
import io
import json
import re
from collections.abc import Mapping
from typing import Any, TextIO

from capcli.records import figure_name
from capcli.report.authorship import drafts_of
from capcli.report.escapes import markdown_text, spreadsheet_cell
from capcli.report.formats import Records
from capcli.report.latex import latex_text
from capcli.report.terminal import printable

# What a reviewer reads comes first. Paragraphs are left out, since they can be longer than a cell may be.
COLUMNS = (
    *("version", "id", "source", "page", "label", "original_caption", "original_rating", "remarks", "caption"),
    *("rating", "alt_text", "unsupported", "quality", "model", "image", "document", "mentions", "ocr"),
)
# Only some records have these, so the first record cannot tell whether a column is needed.
OPTIONAL_COLUMNS = (
    *("long_description", "approved", "contradictions", "original_alt_text", "written_by", "error", "label_word"),
    *("file", "line", "latex_label", "bbox", "fingerprint", "drafts"),
)
# Without it, Excel reads UTF-8 as the system's old encoding.
BYTE_ORDER_MARK = "\ufeff"
FIELDS = {
    "Author's caption": "original_caption",
    "New caption": "caption",
    "Alt text in the document": "original_alt_text",
    "Alt text": "alt_text",
    "Long description": "long_description",
    "The model wrote nothing": "error",
}
RATINGS = {"original_caption": "original_rating", "caption": "rating"}


class CsvPrinter:
    def __init__(self, stream: TextIO) -> None:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace", newline="")
        self._stream, self._writer = stream, csv.writer(stream)
        self._columns: list[str] = []

    def add(self, records: Records) -> None:
        for record in records:
            if not self._columns:
                self._start([name for name in COLUMNS if name in record])
            row = {**record, "drafts": drafts_of(record), "approved": "yes" if record.get("approved") else None}
            self._writer.writerow(spreadsheet_cell(_cell(name, row.get(name))) for name in self._columns)
        self._stream.flush()

    def close(self) -> None:
        if not self._columns:
            self._start(list(COLUMNS))

    def _start(self, columns: list[str]) -> None:
        self._columns = [*columns, *OPTIONAL_COLUMNS]
        self._stream.write(BYTE_ORDER_MARK)
        self._writer.writerow(self._columns)


def markdown(records: Records) -> str:
    lines = [f"## {markdown_text(records[0]['source'])}"]
    for record in records:
        lines.append(f"### {markdown_text(_title(record))}")
        for title, name in FIELDS.items():
            if record.get(name) and (name != "original_alt_text" or record[name] != record.get("alt_text")):
                rating = record.get(RATINGS.get(name, ""))
                rated = f", rated {rating:.1f} of 6" if rating else ""
                lines.append(f"**{title}{rated}:** {markdown_text(record[name])}")
        if record.get("unsupported"):
            lines.append(f"**Not found in the paper:** {markdown_text(', '.join(record['unsupported']))}")
        lines += [f"**Contradicted by the figure:** {markdown_text(each)}" for each in contradictions(record)]
        if record.get("remarks"):
            lines.append("\n".join(f"- {markdown_text(each)}" for each in record["remarks"]))
    return "".join(f"{line}\n\n" for line in lines)


def latex(records: Records) -> str:
    """The new caption, or else the author's. Only ACM's class has a description of its own."""
    lines = [f"% {latex_text(records[0]['source'])}", r"\providecommand{\Description}[2][]{}"]
    for record in records:
        caption = record.get("caption") or record["original_caption"] or ""
        lines += ["", f"% {latex_text(_title(record))}"]
        if record.get("unsupported"):
            lines.append(f"% Not found in the paper: {latex_text(', '.join(record['unsupported']))}")
        lines += [r"\begin{figure}", rf"  \caption{{{latex_text(caption)}}}"]
        if re.fullmatch(r"[^\\{}%#^~\n]+", label := printable(record.get("latex_label") or "")):
            lines.append(rf"  \label{{{label}}}")
        lines += [rf"  \Description{{{latex_text(record.get('alt_text') or caption)}}}", r"\end{figure}"]
    return "\n".join([*lines, "", ""])


def contradictions(record: Mapping[str, Any]) -> list[str]:
    """Without those that stand among the remarks too."""
    return [each for each in record.get("contradictions") or () if each not in record.get("remarks", ())]


def _title(record: Mapping[str, Any]) -> str:
    place = f"{record['file']}:{record.get('line') or 1}" if record.get("file") else f"page {record['page']}"
    return f"{figure_name(record['label'], record.get('label_word'))}, {place}"


def _cell(name: str, value: object) -> object:
    if not isinstance(value, list):
        return value
    if name in ("mentions", "ocr", "bbox"):
        return json.dumps(value, ensure_ascii=False)
    return (" " if name in ("remarks", "contradictions") else ", ").join(value)
