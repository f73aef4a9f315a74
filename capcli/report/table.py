"""One Rich table per document."""

from collections.abc import Mapping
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
        captioned = "caption" in records[0]
        table = Table(box=box.ROUNDED, show_lines=True, expand=True)
        table.add_column("Figure", overflow="fold")
        table.add_column("Page", justify="right")
        table.add_column("Author's caption", ratio=1, overflow="fold")
        table.add_column("New caption" if captioned else "Context", ratio=1, overflow="fold")
        for record in records:
            last = _rated(record["caption"], record["rating"]) if captioned else _context(record)
            original = _rated(record["original_caption"], record["original_rating"])
            table.add_row(_text(record["label"]), str(record["page"]), original, last)
        self._console.print(Text(printable(records[0]["source"]), "bold"), soft_wrap=True)
        self._console.print(table)

    def close(self) -> None:
        """Every table is whole as it is."""


def _text(value: str | None) -> Text:
    # Text, unlike a string, is never read as Rich markup.
    return Text(printable(value)) if value else Text("none", "dim")


def _rated(caption: str | None, rating: float | None) -> Text:
    return _text(caption) + Text(f"\nRated {rating:.1f} of 6" if rating else "", "dim")


def _context(record: Mapping[str, Any]) -> Text:
    counts = f"mentions: {len(record['mentions'])}, lines of inner text: {len(record['ocr'])}"
    first = [(printable(mention) + "\n") for mention in record["mentions"][:1]]
    return Text.assemble(*first, (counts, "dim"))
