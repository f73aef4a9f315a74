"""One Rich table per document."""

import re
from collections.abc import Callable, Mapping
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from capcli.report.authorship import Author
from capcli.report.documents import contradictions
from capcli.report.formats import Records
from capcli.report.terminal import printable


class TablePrinter:
    def __init__(self, stream: TextIO) -> None:
        self._console = Console(file=stream)

    def add(self, records: Records) -> None:
        if not records:
            return
        title, last_cell = next(column for field, column in _LAST_COLUMNS.items() if field in records[0])
        has_alt_texts = "runtime" in records[0] and any(record.get("alt_text") for record in records)
        table = Table(box=box.ROUNDED, show_lines=True, expand=True)
        table.add_column("Figure", overflow="fold")
        table.add_column("Line" if records[0].get("file") else "Page", justify="right", overflow="fold", max_width=16)
        table.add_column("Author's caption", ratio=1, overflow="fold")
        table.add_column(f"{title} and alt text" if has_alt_texts else title, ratio=1, overflow="fold")
        for record in records:
            original = _rated(record["original_caption"], record["original_rating"])
            place = f"{record['file']}:{record['line']}" if record.get("file") else str(record["page"])
            table.add_row(_text(_label(record)), _text(place), original, last_cell(record))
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


def _contradictions(record: Mapping[str, Any]) -> list[Text]:
    return [Text(f"Contradicted by the figure: {printable(each)}", "red") for each in contradictions(record)]


def _error(record: Mapping[str, Any]) -> list[Text]:
    return [Text(f"The model wrote nothing: {printable(record['error'])}", "red")] if record.get("error") else []


def _written(record: Mapping[str, Any]) -> Text:
    text = Text("\n").join([_new_caption(record), *_contradictions(record), *_error(record)])
    return text + Text.assemble(("\n\nAlt text: ", "bold"), _text(record["alt_text"])) if record["alt_text"] else text


def _alt_text(record: Mapping[str, Any]) -> Text:
    author = [Text(_AUTHORS[record["written_by"]], "dim")] if record.get("written_by") else []
    caption = [Text.assemble(("\nNew caption: ", "bold"), _text(record["caption"]))] if record.get("caption") else []
    return Text("\n").join([_text(record["alt_text"]), *author, *caption, *_error(record)])


def _new_caption(record: Mapping[str, Any]) -> Text:
    text = _rated(record["caption"], record["rating"])
    if words := [printable(each) for each in record["unsupported"]]:
        text.highlight_regex(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?![.,]?\d| of 6$)", "underline yellow")
        text.append(f"\nNot found in the paper: {', '.join(words)}", "yellow")
    return text


def _remarks(record: Mapping[str, Any]) -> Text:
    parts = [*_contradictions(record), *map(_text, record["remarks"])] or [_text(None)]
    if "caption" in record:
        is_better = (record["rating"] or 0) > record["original_rating"]
        worse = Text("No suggestion: the new caption is rated no higher.", "dim")
        parts.append(Text.assemble(("Suggestion: ", "bold"), _new_caption(record)) if is_better else worse)
    return Text("\n\n").join(parts)


_AUTHORS = {
    Author.MODEL: "By a model",
    Author.PERSON: "By a person",
    Author.BOTH: "By a person, from a model's draft",
    Author.DOCUMENT: "Was in the document",
}
# By the field that tells which command wrote a record.
_LAST_COLUMNS: dict[str, tuple[str, Callable[[Mapping[str, Any]], Text]]] = {
    "remarks": ("Remarks", _remarks),
    "runtime": ("New caption", _written),
    "alt_text": ("Alt text", _alt_text),
    "mentions": ("Context", _context),
}
