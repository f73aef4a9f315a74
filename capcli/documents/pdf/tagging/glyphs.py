"""Split runs of text into glyphs, so that a link can have its own, and join again those that stay together."""

from collections.abc import Collection, Iterable, Iterator
from decimal import Decimal
from typing import Any

import pikepdf
from pikepdf import Array, ContentStreamInstruction, Dictionary, Name, Operator, String

from capcli.documents.pdf.tagging.content import Content, Piece

OVERPRINT = 250  # thousandths of an em by which the pen goes back to put an accent on a letter; kerning is less


def split_into_glyphs(content: Content, pieces: Collection[Piece]) -> bool:
    """Whether any could be split."""
    wanted = {piece.last: piece for piece in pieces if content.operators[piece.last] in ("Tj", "TJ")}
    parts = {
        wanted[place]: glyphs
        for place, length in _code_lengths(content, wanted)
        if length and len(glyphs := _glyphs(content.instructions[place], length)) > 1
    }
    if parts:
        content.split(parts)
    return bool(parts)


def joined(glyphs: Iterable[ContentStreamInstruction]) -> ContentStreamInstruction:
    items: list[Any] = []
    for item in (item for each in glyphs for item in each.operands[0].as_list()):
        if items and isinstance(item, String) and isinstance(items[-1], String):
            items[-1] = String(bytes(items[-1]) + bytes(item))
        else:
            items.append(item)
    return _show(items)


def _code_lengths(content: Content, places: Collection[int]) -> Iterator[tuple[int, int | None]]:
    """The bytes for each glyph in the font that is set at each place, if they are the same for all."""
    set_at: list[int | None] = [None]
    for place, operator in enumerate(content.operators):
        if operator == "q":
            set_at.append(set_at[-1])
        elif operator == "Q" and len(set_at) > 1:
            set_at.pop()
        elif operator == "Tf":
            set_at[-1] = place
        elif place in places and set_at[-1] is not None:
            yield place, _code_length(content.resource("/Font", set_at[-1], 0))


def _code_length(font: pikepdf.Object | None) -> int | None:
    if not isinstance(font, Dictionary):
        return None
    return 1 if font.get(Name.Subtype) != Name.Type0 else 2 if font.get(Name.Encoding) == Name("/Identity-H") else None


def _glyphs(instruction: ContentStreamInstruction, length: int) -> list[ContentStreamInstruction]:
    """A shift goes with the glyph after it. PDFium reads a loose accent at its run's end, so such a run stays whole."""
    given = list(instruction.operands)
    glyphs: list[list[Any]] = []
    shifts: list[Any] = []
    for item in given[0].as_list() if given and isinstance(given[0], Array) else given:
        if isinstance(item, int | Decimal) and item > OVERPRINT:
            return []
        if not isinstance(item, String):
            shifts.append(item)
            continue
        codes = bytes(item)
        for start in range(0, len(codes), length):
            glyphs.append([*shifts, String(codes[start : start + length])])
            shifts = []
    return [_show(each + shifts if each is glyphs[-1] else each) for each in glyphs]


def _show(items: list[Any]) -> ContentStreamInstruction:
    return ContentStreamInstruction([Array(items)], Operator("TJ"))
