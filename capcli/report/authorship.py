"""Tell a model's text from a person's, after it has been through a browser or a spreadsheet."""

import hashlib
import unicodedata
from collections.abc import Mapping
from enum import StrEnum
from pathlib import PureWindowsPath
from typing import Any

from capcli.records import Described
from capcli.report.terminal import printable

TEXT_FIELDS = ("caption", "alt_text", "long_description")
NO_DRAFTS = "none"


class Author(StrEnum):
    MODEL = "model"
    PERSON = "person"
    BOTH = "model and person"
    """A person has changed a model's draft."""
    DOCUMENT = "document"
    """The text was there before."""


def drafts_of(record: Mapping[str, Any]) -> str | None:
    """The `drafts` of a review file: a field's initial and a digest, for each text that a model wrote.

    None if it is not known who wrote the record's texts.
    """
    if "drafts" in record:
        return str(record["drafts"])
    is_from_copy = record.get("alt_text") and "runtime" not in record
    author = record.get("written_by") if is_from_copy else Author.MODEL
    if author == Author.MODEL:
        return " ".join(name[0] + _digest(record[name]) for name in TEXT_FIELDS if record.get(name)) or NO_DRAFTS
    # The draft itself is gone, so its mark has no digest.
    return "a" if author == Author.BOTH else NO_DRAFTS if author == Author.PERSON else None


def author_of(text: str, field: str, drafts: str) -> Author:
    if any(mark[1:] == _digest(text) for mark in drafts.casefold().split()):
        return Author.MODEL
    return Author.BOTH if had_draft(field, drafts) else Author.PERSON


def had_draft(field: str, drafts: str) -> bool:
    return any(mark[0] == field[0] for mark in drafts.casefold().split())


def origin_of(record: Described, is_from_review: bool) -> str:
    """Who wrote the text, as its copy will say."""
    if record.written_by == Author.PERSON:
        return "Written by a person"
    model = f"model {_public_name(record.model)}" if record.model else "a model"
    if record.written_by == Author.BOTH:
        return f"Edited by a person, from a draft by {model}"
    if record.written_by == Author.MODEL:
        state = "approved by a person" if record.approved else "not changed in review"
        return f"Machine-written ({model}), and {state if is_from_review else 'not reviewed'}"
    taken = "Approved by a person" if record.approved else "Taken from a review file"
    return f"{taken}; {model} may have drafted it" if record.model else taken


def _public_name(model: str) -> str:
    """A copy is passed on, and must not tell of its maker's folders or servers."""
    name = model.rpartition("#")[2] if "://" in model else PureWindowsPath(model).name
    return "behind an API" if "://" in name else name


def _digest(text: str) -> str:
    """Of what survives being printed, saved and read again."""
    kept = "".join(printable(unicodedata.normalize("NFC", text)).split())
    return hashlib.sha256(kept.encode(errors="replace")).hexdigest()[:8]
