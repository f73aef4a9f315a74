"""What a figure can be known by, read from its record or from a row of a table."""

import re
import unicodedata
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Self

from capcli.geometry import Box
from capcli.records import Figure
from capcli.report.fingerprint import is_fingerprint
from capcli.tables.rows import Row
from capcli.text.labels import is_placeholder, parse_label

COLUMNS = {
    name: (name,)
    for name in ("source", "label", "label word", "latex label", "bbox", "original caption", "mentions", "ocr")
} | {"fingerprint": ("fingerprint",), "edited": ("edited",)}
_ID = re.compile(r"(?P<document>[0-9a-f]{16})-p(?P<page>\d{1,9})-\d+")
# A figure's number changes when another is put before it.
_CITATION = re.compile(r"\b(?:fig|scheme|abb)\w*\.?\s*\S+", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Traits:
    """None, or an empty set, is what is not known."""

    id: str
    source: str | None = None
    label: str | None = None
    """Empty for a figure that is known to have none."""
    label_word: str | None = None
    latex_label: str | None = None
    box: Box | None = None
    caption: str | None = None
    """The words of the author's, unless it is a placeholder."""
    mentions: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    """Those inside the figure."""
    fingerprint: str | None = None
    lists_its_page: bool = False
    """Whether each figure that was found on the same page has a row too, as in the files that the report saves."""
    topic: frozenset[str] = frozenset()
    """The words of a row's new texts, or of all that the paper says in and of a figure."""

    @property
    def document(self) -> str | None:
        return found["document"] if (found := _ID.fullmatch(self.id)) else None

    @property
    def page(self) -> int | None:
        return int(found["page"]) if (found := _ID.fullmatch(self.id)) else None

    @property
    def contents(self) -> list[Hashable]:
        """What may be just the same in another version of the paper."""
        return [each for each in (self.fingerprint, self.caption, self.mentions, self.words) if each]

    @classmethod
    def of_figure(cls, figure: Figure) -> Self:
        return cls(
            figure.id,
            figure.source,
            _label(figure.label or ""),
            (figure.label_word or "figure").casefold(),
            figure.latex_label,
            figure.bbox and Box(*figure.bbox),
            _caption(figure.original_caption),
            _mentions(figure.mentions),
            frozenset(_words(" ".join(figure.ocr))),
            figure.fingerprint,
            topic=frozenset(_words(" ".join((figure.original_caption or "", *figure.mentions, *figure.ocr)))),
        )

    @classmethod
    def of_row(cls, row: Row) -> Self:
        sides = re.findall(r"-?\d+(?:\.\d+)?", str(row.cells.get("bbox") or ""))
        picture = row.text("fingerprint").casefold()
        return cls(
            row.required("id").casefold(),
            row.optional("source"),
            _label(row.optional("label") or "") if "label" in row.cells else None,
            (row.optional("label word") or "figure").casefold() if "label word" in row.cells else None,
            row.optional("latex label"),
            Box(*map(float, sides)) if len(sides) == 4 else None,
            _caption(row.optional("original caption")),
            _mentions(row.texts("mentions")),
            frozenset(_words(" ".join(row.texts("ocr")))),
            picture if is_fingerprint(picture) else None,
            "edited" in row.cells,
            frozenset(_words(" ".join((*row.texts("caption"), *row.texts("alt text"))))),
        )


def _label(text: str) -> str:
    """A person may type "Figure 3" for 3, and a table library writes 3.0."""
    printed = parse_label(text)
    return re.sub(r"^(\d+)[.,]0$", r"\1", printed.number if printed else text.removeprefix("'")).casefold()


def _caption(text: str | None) -> str | None:
    return None if text is None or is_placeholder(text) else " ".join(_words(text))


def _mentions(sentences: Iterable[str]) -> frozenset[str]:
    """Without spaces, since a sentence that has moved is hyphenated elsewhere."""
    return frozenset("".join(_words(_CITATION.sub("", each))) for each in sentences) - {""}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
