"""Say what a caption lacks. Every remark quotes what was found in the paper."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from string import ascii_lowercase
from textwrap import shorten
from typing import NamedTuple

from capcli.checking.claims.layout import absent_letters
from capcli.checking.relevance import better_home, is_foreign, is_padded
from capcli.checking.support import holds_name, is_name
from capcli.records import Clues, Figure
from capcli.text.findings import CONCLUSION, FINDING
from capcli.text.labels import is_placeholder
from capcli.text.terms import terms
from capcli.text.words import one_line, words

MAX_LISTED, MAX_QUOTED = 6, 240
_UNFINISHED = re.compile(
    r"\b(?:TODO|FIXME|TBD|XXX+)\b|(?:\w+\.? )?(?:\?\?|\[\?\])|Error! Reference source|\[(?i:cite|citation needed|ref)\]"
)
_BARE_PANELS = re.compile(r"(?:\(?[a-z]\)\s*)+|[a-z]\.?", re.IGNORECASE)
_TITLED_PANEL = re.compile(r"(?:^|\s)\(?([a-z])\)\s*[^\s(]", re.IGNORECASE)
_LETTERS = r"[a-z]\b(?:\s*(?:[,–—\-&]|and|to|, and)\s*[a-z]\b)*"
# "(a)", "b)", "(c, left)", "(a-c)", and the bare "a," and "B" with which some journals start a sentence.
_NAMED_PANELS = re.compile(
    rf"(?:[(\[]|\bpanels?\s+|\d\.?)({_LETTERS})|(?<![\w(])({_LETTERS})[)\]:]"
    rf"|(?:^|[.;:]\s+)({_LETTERS})(?=[,.]\s|(?-i:\s+[A-Z])|(?<!a)\s)",
    re.IGNORECASE,
)
_PLACES = {"left", "right", "top", "bottom", "upper", "lower", "row", "rows", "column", "columns", "clockwise"}


class Kind(StrEnum):
    """What `--fail-on` names."""

    CONTRADICTION = "contradiction"
    PLACEHOLDER = "placeholder"
    MISMATCH = "mismatch"
    PADDING = "padding"
    PANEL = "panel"
    LEGEND = "legend"
    TAKEAWAY = "takeaway"
    UNCITED = "uncited"
    ALT_TEXT = "alt-text"


class Remark(NamedTuple):
    kind: Kind
    text: str


def remarks_on(figure: Figure, clues: Clues, siblings: Sequence[Figure] = ()) -> tuple[Remark, ...]:
    caption, name = one_line(figure.original_caption or ""), f"{(figure.label_word or 'figure').lower()} {figure.label}"
    if is_placeholder(caption):
        text = f"The caption is a placeholder: {_quoted(caption)}" if caption else "The caption is missing."
        remarks = [Remark(Kind.PLACEHOLDER, text)]
    else:
        remarks = [*_what_is_wrong(figure, caption, siblings), *_what_is_lacking(figure, caption, clues.legend)]
    if absent := absent_letters(_cited_letters(figure), figure.panels or ()):
        cited = _listed([f"{name}{letter}" for letter in absent])
        remarks.append(Remark(Kind.PANEL, f"The text cites {cited}, but there is no such panel."))
    if figure.label and not clues.is_cited:
        remarks.append(Remark(Kind.UNCITED, f"The text never cites {name}."))
    if clues.lacks_alt_text:
        remarks.append(Remark(Kind.ALT_TEXT, "The figure has no alt text."))
    return tuple(remarks)


def _what_is_wrong(figure: Figure, caption: str, siblings: Sequence[Figure]) -> Iterator[Remark]:
    if left := _UNFINISHED.search(caption):
        yield Remark(Kind.PLACEHOLDER, f"The caption is unfinished: {_quoted(caption[left.start() :])}")
    if other := better_home(caption, figure, siblings):
        yield Remark(Kind.MISMATCH, f"The caption names what {other.name} shows, and nothing that only this one does.")
    elif is_foreign(caption, figure):
        yield Remark(
            Kind.MISMATCH, "The caption has no term in common with the figure, or with what the text says of it."
        )
    if is_padded(caption):
        yield Remark(Kind.PADDING, "Most of the caption's words would fit any figure.")


def _what_is_lacking(figure: Figure, caption: str, legend: Sequence[str]) -> Iterator[Remark]:
    if panels := _unexplained_panels(figure, caption):
        yield Remark(Kind.PANEL, f"The caption does not explain panel{'s' * (len(panels) > 1)} {_listed(panels)}.")
    if entries := [_quoted(each) for each in legend if not _names(caption, each)]:
        yield Remark(Kind.LEGEND, f"The caption does not mention these legend entries: {_listed(entries)}.")
    elif not legend and (names := _unexplained_names(figure, caption)):
        yield Remark(Kind.LEGEND, f"The caption does not mention these names in the figure: {_listed(names)}.")
    if not FINDING.search(caption) and (finding := next(filter(CONCLUSION.search, figure.mentions), None)):
        yield Remark(Kind.TAKEAWAY, f"The caption seems to have no takeaway. The text gives one: {_quoted(finding)}")


def _cited_letters(figure: Figure) -> set[str]:
    word, label = re.escape(figure.label_word or "fig"), re.escape(figure.label or "?")
    citation = rf"\b(?:fig\w*|{word})\.? ?{label}(?:\.|\s?\()?([a-z])\b"
    return {each.lower() for each in re.findall(citation, " ".join(figure.mentions), re.IGNORECASE)}


def _unexplained_panels(figure: Figure, caption: str) -> list[str]:
    """A panel with a title of its own explains itself, and "left" and "right" can stand for the letters."""
    drawn = "".join(line for line in figure.ocr if _BARE_PANELS.fullmatch(line) and (")" in line or line.isupper()))
    cited = _cited_letters(figure)
    # Bare capitals may be a graph's nodes, unless the text cites one as a panel.
    found = {each.lower() for each in (*(drawn if ")" in drawn or cited else ""), *cited)}
    titled = {each.lower() for line in figure.ocr for each in _TITLED_PANEL.findall(line)}
    named = _named_panels(caption)
    count = next((place for place, letter in enumerate(ascii_lowercase) if letter not in found | titled | named), 0)
    if count < 2 or (not named and len(_PLACES.intersection(words(caption))) > 1):
        return []
    return [f"({letter})" for letter in ascii_lowercase[:count] if letter not in titled | named]


def _named_panels(caption: str) -> set[str]:
    named = set()
    for groups in _NAMED_PANELS.findall(re.sub(r"\)\s*(?:[–—-]|to)\s*\(", "-", caption)):
        text = "".join(groups).lower()
        named |= set(re.findall(r"\b[a-z]\b", text))
        for first, last in re.findall(r"\b([a-z])\s*(?:[–—-]|to)\s*([a-z])\b", text):
            named |= {letter for letter in ascii_lowercase if first <= letter <= last}
    return named


def _names(caption: str, entry: str) -> bool:
    """An entry such as "k = 10" has no word that a caption could be asked for."""
    wanted = {word for word in terms([entry]) if not word.isdecimal()}
    return not wanted or bool(wanted & terms([caption])) or holds_name(caption, entry)


def _unexplained_names(figure: Figure, caption: str) -> list[str]:
    """Only those that the text has too, so that a word misread by OCR is never one."""
    context = " ".join((*figure.mentions, *figure.paragraphs))
    names = (line for line in figure.ocr if re.fullmatch(r"[A-Z][\w-]{2,}", line) and is_name(line, opens=True))
    return [name for name in names if name in context and not holds_name(caption, name)]


def _listed(items: Sequence[str]) -> str:
    return ", ".join(items[:MAX_LISTED]) + f" and {len(items) - MAX_LISTED} more" * (len(items) > MAX_LISTED)


def _quoted(text: str) -> str:
    return f"“{shorten(text, MAX_QUOTED, placeholder=' …')}”"
