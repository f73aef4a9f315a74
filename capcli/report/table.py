"""One Rich table per document."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from capcli.report.formats import Records
from capcli.report.terminal import printable


class TablePrinter:
    def __init__(self, stream: TextIO) -> None:
        self._console = Console(file=stream)

    def add(self, records: Records) -> None:
        if not records:
            return
        title, last_cell = next(column for field, column in _LAST_COLUMNS.items() if field in records[0])
        table = Table(box=box.ROUNDED, show_lines=True, expand=True)
        table.add_column("Figure", overflow="fold")
        table.add_column("Page", justify="right")
        table.add_column("Author's caption", ratio=1, overflow="fold")
        table.add_column(title, ratio=1, overflow="fold")
        for record in records:
            original = _rated(record["original_caption"], record["original_rating"])
            table.add_row(_text(_label(record)), str(record["page"]), original, last_cell(record))
        self._console.print(Text(printable(records[0]["source"]), "bold"), soft_wrap=True)
        self._console.print(table)

    def close(self) -> None:
        """Every table is whole as it is."""


def _label(record: Mapping[str, Any]) -> str | None:
    return " ".join(filter(None, (record.get("label_word"), record["label"]))) or None


def _text(value: str | None) -> Text:
    # Text, unlike a string, is never read as Rich markup.
    return Text(printable(value)) if value else Text("none", "dim")


def _rated(caption: str | None, rating: float | None) -> Text:
    return _text(caption) + Text(f"\nRated {rating:.1f} of 6" if rating else "", "dim")


def _context(record: Mapping[str, Any]) -> Text:
    counts = f"mentions: {len(record['mentions'])}, lines of inner text: {len(record['ocr'])}"
    first = [(printable(mention) + "\n") for mention in record["mentions"][:1]]
    return Text.assemble(*first, (counts, "dim"))


def _new_caption(record: Mapping[str, Any]) -> Text:
    text = _rated(record["caption"], record["rating"])
    if words := [printable(each) for each in record["unsupported"]]:
        text.highlight_regex(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?![.,]?\d| of 6$)", "underline yellow")
        text.append(f"\nNot found in the paper: {', '.join(words)}", "yellow")
    return text


def _remarks(record: Mapping[str, Any]) -> Text:
    parts = list(map(_text, record["remarks"] or [None]))
    if "caption" in record:
        is_better = record["rating"] > record["original_rating"]
        worse = Text("No suggestion: the new caption is rated no higher.", "dim")
        parts.append(Text.assemble(("Suggestion: ", "bold"), _new_caption(record)) if is_better else worse)
    return Text("\n\n").join(parts)


# By the field that tells which command wrote a record.
_LAST_COLUMNS: dict[str, tuple[str, Callable[[Mapping[str, Any]], Text]]] = {
    "remarks": ("Remarks", _remarks),
    "caption": ("New caption", _new_caption),
    "alt_text": ("Alt text", lambda record: _text(record["alt_text"])),
    "mentions": ("Context", _context),
}
