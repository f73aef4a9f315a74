"""Read the text that a person has reviewed, as the report saves it or as a spreadsheet saves `--format csv`."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from capcli.errors import InputError
from capcli.records import RECORD_VERSION
from capcli.report import traits
from capcli.report.authorship import Author, author_of, had_draft
from capcli.report.escapes import from_spreadsheet_cell
from capcli.report.traits import Traits
from capcli.tables.reading import Columns, read_table
from capcli.tables.rows import Row, all_or_error

MAX_CHARACTERS = 10_000
# It goes through every panel and series.
MAX_LONG_CHARACTERS = 100_000
FORMULA_ERRORS = ("#NAME?", "#VALUE!", "#REF!", "#ERROR!")
COLUMNS = Columns(
    {
        "id": ("id", "figure id"),
        "alt text": ("alt text", "alt", "alternative text", "description"),
        "caption": ("caption", "new caption"),
        "long description": ("long description",),
        "approved": ("approved",),
        **{name: (name,) for name in ("model", "drafts", "written by", "version")},
        **traits.COLUMNS,
    },
    ("id",),
)


@dataclass(frozen=True)
class Text:
    """What a figure is to get."""

    text: str | None = None
    model: str | None = None
    """What wrote it, or its first draft."""
    author: Author | None = None
    long_description: str | None = None
    is_approved: bool = False
    caption: str | None = None
    is_caption_reviewed: bool = False
    """Whether a person has written, changed or approved `caption`."""
    is_blank: bool = False
    """Whether a review asks for no alt text."""


@dataclass(frozen=True)
class Reviewed:
    where: str
    traits: Traits
    text: Text


@dataclass(frozen=True)
class Review:
    path: Path
    rows: Sequence[Reviewed]
    has_alt_texts: bool
    """If not, the captions stand in."""
    only_approved: bool = False

    @cached_property
    def documents(self) -> Mapping[str | None, Sequence[Reviewed]]:
        grouped = defaultdict(list)
        for row in self.rows:
            grouped[row.traits.document].append(row)
        return dict(grouped)

    def digest(self, document: str | None) -> str:
        """Changes when something does that may concern the document."""
        return _digest(self.documents[document]) if document in self.documents else self._whole_digest

    def documents_with(self, keys: Iterable[Hashable]) -> tuple[str, ...]:
        """Those that lay at one of these real paths, or have a figure with one of these `Traits.contents`."""
        return tuple(sorted({document for key in keys for document in self._index.get(key, ())}))

    @cached_property
    def _index(self) -> Mapping[Hashable, set[str]]:
        index = defaultdict(set)
        for known in (row.traits for row in self.rows):
            if document := known.document:
                # The run may have been started here, or where the review lies.
                paths = [Path(known.source), self.path.parent / known.source] if known.source else []
                for key in [*known.contents, *map(os.path.realpath, paths)]:
                    index[key].add(document)
        return index

    @cached_property
    def _whole_digest(self) -> str:
        return _digest(self.rows)


def read_review(path: Path, *, only_approved: bool = False) -> Review:
    """Where a review has alt texts, a blank one means none. Where it has none at all, its captions stand in."""
    table = list(read_table(path, COLUMNS))
    has_alt_texts = any(_speaks_of_alt_text(row) for row in table if isinstance(row, Row))
    rows: dict[object, Reviewed] = {}

    def take(row: Row) -> None:
        # A table of the user's own may have a column of that name, for the versions of a text.
        if "drafts" in row.cells and (version := row.text("version")).isdecimal() and int(version) > RECORD_VERSION:
            raise row.error(f"version {version} is not known to this capcli: upgrade it")
        new = Reviewed(row.where, Traits.of_row(row), _text(row, has_alt_texts, only_approved))
        earlier = rows.setdefault((new.traits.id, new.traits.label, new.traits.box), new)
        if earlier.text.text != new.text.text:
            raise row.error(f"{row.text('id')} is given twice, and differently ({earlier.where})")

    all_or_error(take, table, "Nothing was written")
    texts = [each.text for each in rows.values()]
    if only_approved and not any(each.is_approved for each in texts):
        raise InputError(str(path), "no row is approved, and --approved takes no others. Nothing was written")
    if not any(each.text or each.caption for each in texts):
        raise InputError(str(path), "no row has anything in an alt_text or caption column. Nothing was written")
    return Review(path, list(rows.values()), has_alt_texts, only_approved)


def _speaks_of_alt_text(row: Row) -> bool:
    """The report saves null for an alt text that never was, and "" for one that a person has emptied.

    In a spreadsheet both are blank, and only `drafts` tells them apart.
    """
    with suppress(InputError):
        was_there = "edited" in row.cells or had_draft("alt text", row.text("drafts"))
        return bool(row.optional("alt text")) or (was_there and row.cells.get("alt text") == "")
    return True


def _text(row: Row, has_alt_texts: bool, only_approved: bool) -> Text:
    is_approved = _is_ticked(row, "approved", strictly=only_approved)
    if only_approved and not is_approved:
        return Text()
    column = "alt text" if has_alt_texts else "caption"
    text, caption = _cell(row, column, MAX_CHARACTERS), from_spreadsheet_cell(row.optional("caption") or "")
    new = Text(is_approved=is_approved)
    if caption and caption not in FORMULA_ERRORS:
        writer = _author(row, caption, "caption")
        # A file that names no model is the user's own.
        is_edited = writer in (Author.PERSON, Author.BOTH) or not (writer or row.optional("model"))
        new = replace(new, caption=caption, is_caption_reviewed=is_approved or is_edited)
    if not text:
        return replace(new, is_blank=has_alt_texts)
    author, long = _author(row, text, column), _cell(row, "long description", MAX_LONG_CHARACTERS)
    # A copy has one origin for the two texts.
    if long and row.text("drafts") and _author(row, long, "long description") is not author:
        author = Author.BOTH
    model = None if author is Author.PERSON else row.optional("model")
    return replace(new, text=text, model=model, author=author, long_description=long)


def _cell(row: Row, column: str, limit: int) -> str | None:
    text = from_spreadsheet_cell(row.optional(column) or "")
    if len(text) > limit:
        raise row.error(f"the text has {len(text):,} characters, and the limit is {limit:,}")
    if text in FORMULA_ERRORS:
        raise row.error(f"the text is {text}: the spreadsheet took it for a formula, so start it with an apostrophe")
    return text or None


def _author(row: Row, text: str, column: str) -> Author | None:
    if drafts := row.text("drafts"):
        return author_of(text, column, drafts)
    if row.text("written by") in (Author.MODEL, Author.PERSON, Author.BOTH):
        return Author(row.text("written by"))
    # The first release's report said only whether anything of a figure was edited.
    is_edited = None if "drafts" in row.cells else row.cells.get("edited")
    if row.optional("model"):
        return Author.MODEL if is_edited is False else None
    return Author.PERSON if is_edited is True else None


def _is_ticked(row: Row, column: str, *, strictly: bool) -> bool:
    """A column of the user's own may have this name, and matters only to --approved."""
    try:
        return row.is_ticked(column)
    except InputError:
        if strictly:
            raise
        return False


def _digest(rows: Sequence[Reviewed]) -> str:
    said = sorted(repr((each.traits.id, each.traits.label, each.traits.source, each.text)) for each in rows)
    return hashlib.sha256(ascii(said).encode()).hexdigest()[:16]
