"""The records that pass from step to step, and their JSON form."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from capcli.errors import UsageError
from capcli.panel import Panel

RECORD_VERSION = 1
IF_SET = {"stored": "if set"}
"""Marks a field that the JSON form leaves out while it is None."""


@dataclass(frozen=True, kw_only=True)
class Figure:
    """A figure, and what its paper says about it. docs/formats.md describes the fields."""

    id: str
    document: str
    source: str
    page: int = 1
    bbox: tuple[float, float, float, float] | None = None
    label: str | None = None
    original_caption: str | None = None
    mentions: tuple[str, ...] = ()
    paragraphs: tuple[str, ...] = ()
    ocr: tuple[str, ...] = ()
    image: str | None = None
    original_rating: float | None = None
    original_alt_text: str | None = field(default=None, metadata=IF_SET)
    fingerprint: str | None = field(default=None, metadata=IF_SET)
    """What the stored crop looks like, to know the figure again in another version of its paper."""
    panels: tuple[Panel, ...] | None = field(default=None, metadata=IF_SET)
    contradictions: tuple[str, ...] | None = field(default=None, metadata=IF_SET)
    file: str | None = field(default=None, metadata=IF_SET)
    line: int | None = field(default=None, metadata=IF_SET)
    latex_label: str | None = field(default=None, metadata=IF_SET)
    label_word: str | None = field(default=None, metadata=IF_SET)
    """What the paper calls it, such as "Scheme", if it is numbered apart from the plain figures."""
    error: str | None = field(default=None, metadata=IF_SET)
    """Why the model gave this figure no caption or no alt text, when it did answer for the rest."""
    png: bytes | None = field(default=None, repr=False, compare=False)
    """The crop itself. It is not part of the JSON form."""

    @property
    def name(self) -> str:
        """As a reader would say it: "Figure 2", "Scheme 1" or "Figure without a number"."""
        return figure_name(self.label, self.label_word)

    def to_dict(self) -> dict[str, Any]:
        """The record as plain JSON values."""
        unset = {each.name for each in fields(self) if each.metadata == IF_SET and getattr(self, each.name) is None}
        values = {name: getattr(self, name) for name in self._stored_fields() if name not in unset}
        values |= {name: list(value) for name, value in values.items() if isinstance(value, tuple)}
        if self.panels:
            values["panels"] = [panel.to_dict() for panel in self.panels]
        return {"version": RECORD_VERSION} | values

    def to_json(self) -> str:
        """The record as one line of JSON, in ASCII so that no reader or terminal can misread it."""
        return json.dumps(self.to_dict())

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """Read a record that `to_dict` wrote. Fields of another class are left out."""
        if record.get("version", RECORD_VERSION) != RECORD_VERSION:
            raise UsageError(f"record version {record['version']} is not known to this capcli: upgrade it")
        values = {name: record[name] for name in cls._stored_fields() if name in record}
        values |= {name: tuple(value) for name, value in values.items() if isinstance(value, list)}
        if values.get("panels"):
            values["panels"] = tuple(map(Panel.from_dict, values["panels"]))
        return cls(**values)

    @classmethod
    def _stored_fields(cls) -> list[str]:
        return [each.name for each in fields(cls) if each.name != "png"]


@dataclass(frozen=True, kw_only=True)
class Caption(Figure):
    """A figure with the caption that a model wrote for it."""

    caption: str
    alt_text: str | None = None
    rating: float | None = None
    profile: tuple[str, ...] = ()
    quality: int | None = None
    unsupported: tuple[str, ...] = ()
    model: str
    runtime: str
    long_description: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """`long_description` comes only with alt text."""
        values = super().to_dict()
        if self.alt_text is None and self.long_description is None:
            del values["long_description"]
        return values


@dataclass(frozen=True, kw_only=True)
class Scored(Figure):
    """A figure with what its author's caption lacks."""

    remarks: tuple[str, ...] = ()
    remark_kinds: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Suggested(Caption, Scored):
    """The same, with a new caption."""


@dataclass(frozen=True, kw_only=True)
class Described(Figure):
    """A figure with the alt text that it has in an annotated copy."""

    alt_text: str | None = None
    model: str | None = None
    """What wrote the text or its first draft, if that is known."""
    written_by: str | None = None
    """One of `report.authorship.Author`, if that is known."""
    approved: bool = False
    long_description: str | None = None
    caption: str | None = field(default=None, metadata=IF_SET)
    """The new one, if it goes into the source."""


@dataclass(frozen=True)
class Clues:
    """What a review of a caption needs from the paper, beside the figure's record."""

    legend: tuple[str, ...] = ()
    """The entries of the legends inside the figure, where they are text."""
    is_cited: bool = False
    lacks_alt_text: bool = False
    """In a file that can hold it."""


def figure_name(label: str | None, label_word: str | None) -> str:
    return f"{label_word or 'Figure'} {label or 'without a number'}"


def document_id(path: Path) -> str:
    """Name a file by its content, so that the name survives moving and renaming."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def figure_id(document: str, page: int, place_on_page: int) -> str:
    """Name a figure by its place, since labels can repeat or be missing."""
    return f"{document}-p{page}-{place_on_page}"
