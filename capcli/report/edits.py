"""Read the text that a person has reviewed, as the report saves it or as a spreadsheet saves `--format csv`."""

from dataclasses import dataclass
from pathlib import Path

from capcli.errors import InputError
from capcli.records import document_id
from capcli.report.escapes import from_spreadsheet_cell
from capcli.tables.reading import Columns, read_table
from capcli.tables.rows import Row, all_or_error

MAX_CHARACTERS = 10_000
COLUMNS = Columns(
    {
        "id": ("id", "figure id"),
        "alt text": ("alt text", "alt", "alternative text", "description"),
        "caption": ("caption", "new caption"),
        "model": ("model",),
    },
    ("id",),
)


@dataclass(frozen=True)
class Text:
    text: str | None
    model: str | None
    """What wrote it, or its first draft."""


@dataclass(frozen=True)
class Review:
    path: Path
    digest: str
    texts: dict[str, Text]
    """By id in lower case."""


def read_review(path: Path) -> Review:
    """Where a row has no alt text, its caption serves."""
    texts: dict[str, tuple[Text, Row]] = {}

    def take(row: Row) -> None:
        text = from_spreadsheet_cell(row.optional("alt text") or row.optional("caption") or "")
        if len(text) > MAX_CHARACTERS:
            raise row.error(f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
        if text in ("#NAME?", "#VALUE!", "#REF!", "#ERROR!"):
            raise row.error(
                f"the text is {text}: the spreadsheet took it for a formula, so start it with an apostrophe"
            )
        new = Text(text or None, row.optional("model"))
        earlier, first = texts.setdefault(row.required("id").casefold(), (new, row))
        if earlier.text != new.text:
            raise row.error(f"{row.text('id')} is given twice, and differently ({first.where})")

    all_or_error(take, read_table(path, COLUMNS), "Nothing was written")
    if not any(each.text for each, _ in texts.values()):
        raise InputError(str(path), "no row has anything in an alt_text or caption column. Nothing was written")
    return Review(path, document_id(path), {name: text for name, (text, _) in texts.items()})
