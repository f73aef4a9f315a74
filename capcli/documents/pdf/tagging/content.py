"""The instructions that paint a page or a form, and where marks can go between them."""

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pikepdf
from pikepdf import ContentStreamInstruction, Dictionary, Name, Operator

from capcli.geometry import Box

BUILDS_PATH = {"m", "l", "c", "v", "y", "h", "re"}
PAINTS = {"S", "s", "f", "F", "f*", "B", "B*", "b", "b*", "Tj", "TJ", "'", '"', "Do", "sh", "INLINE IMAGE"}
CLOSERS = {"q": "Q", "BT": "ET", "BDC": "EMC", "BMC": "EMC"}
MARKS = {"BDC", "BMC", "EMC"}
END_MARK = ContentStreamInstruction([], Operator("EMC"))

StreamKey = tuple[int, int]
Tagged = Mapping[StreamKey, Collection[int]]
"""The marked-content ids of each page and form that the structure tree names."""


@dataclass(eq=False, slots=True)
class Piece:
    """One path, image, form or run of text: the instructions from `first` to `last`."""

    first: int
    last: int
    wrapper: int | None
    """The instruction that marks it as an element's content, or as an artifact."""
    box: Box | None = None
    has_text: bool = False
    is_aside: bool = False
    """Whether it is a watermark, or lies in a hidden layer."""
    opened: "Content | None" = None
    """A form whose pieces are told apart."""
    whole: "Piece | None" = None
    """For one glyph, the run of text that it was split from."""


class Content:
    def __init__(self, owner: pikepdf.Object, outer_resources: pikepdf.Object, tagged: Tagged) -> None:
        self.owner, self.resources = owner, owner.get(Name.Resources, outer_resources)
        self.instructions: list[Any] = pikepdf.parse_content_stream(owner)
        self._named = tagged.get(owner.objgen, ())
        self._find_pieces()

    def leaves(self) -> Iterator[tuple["Content", Piece]]:
        for piece in self.pieces:
            yield from piece.opened.leaves() if piece.opened else [(self, piece)]

    def with_opened(self) -> Iterator["Content"]:
        yield self
        for piece in self.pieces:
            yield from piece.opened.with_opened() if piece.opened else ()

    def tangled(self) -> set[int]:
        """The wrappers that cannot stay: artifacts and content within each other, and those around opened forms."""
        outer = self.wrappers.items()
        mixed = {inner for inner, around in outer if around is not None and (inner in self.ids) != (around in self.ids)}
        return mixed | {piece.wrapper for piece in self.pieces if piece.opened and piece.wrapper is not None}

    def split(self, parts: Mapping[Piece, list[Any]]) -> None:
        """Put several instructions, each a piece, in the place of some runs of text."""
        by_place, former = {piece.last: each for piece, each in parts.items()}, self.pieces
        self.instructions = [part for at, each in enumerate(self.instructions) for part in by_place.get(at, [each])]
        self._find_pieces()
        origins = (piece for piece in former for _ in parts.get(piece, [piece]))
        for piece, origin in zip(self.pieces, origins, strict=True):
            piece.has_text, piece.is_aside, piece.opened = origin.has_text, origin.is_aside, origin.opened
            piece.box, piece.whole = (None, origin) if origin in parts else (origin.box, None)

    def form(self, piece: Piece) -> pikepdf.Object | None:
        found = self.drawn(piece)
        return found if found is not None and found.get(Name.Subtype) == Name.Form else None

    def drawn(self, piece: Piece) -> pikepdf.Object | None:
        """The image or form."""
        found = self.resource("/XObject", piece.last, 0) if self.operators[piece.last] == "Do" else None
        return found if isinstance(found, pikepdf.Stream) else None

    def properties(self, place: int) -> dict[str, Any]:
        """Of a mark, which has them in place or by name."""
        given = self.instructions[place].operands[1:]
        found = self.resource("/Properties", place, 1) if given and isinstance(given[0], Name) else next(iter(given), 0)
        return dict(found.items()) if isinstance(found, Dictionary) else {}

    def with_forms(self, forms: Mapping[str, pikepdf.Object], drawn: Collection[str]) -> Dictionary:
        """Resources of its own, with more forms, and of the former ones only those that are `drawn`."""
        resources = dict(self.resources.items())
        former = self.resources.get(Name.XObject, Dictionary())
        resources["/XObject"] = Dictionary({name: each for name, each in former.items() if name in drawn} | dict(forms))
        return Dictionary(resources)

    def spans(self, runs: list[list[Piece]], staying: Collection[int]) -> Iterator[list[tuple[int, int]]]:
        """For each run of neighbouring pieces, the fewest ranges that cover it and cross no `q`, `BT` or mark.

        None of them holds one of the wrappers that are `staying`.
        """
        closes, place = {start: end for start, end in self._closes().items() if start not in staying}, 0
        for number, run in enumerate(runs):
            limit = runs[number + 1][0].first if number + 1 < len(runs) else len(self.operators)
            ranges, start = [], place
            while place <= run[-1].last:
                operator = self.operators[place]
                if closes.get(place, limit) < limit:
                    place = closes[place]
                    # Poppler takes the end of an inner mark for that of the outer one.
                    if operator in MARKS:
                        ranges.append((start, place))
                        start = place + 1
                elif operator in CLOSERS or operator in CLOSERS.values():
                    ranges.append((start, place - 1))
                    start = place + 1
                place += 1
            lasts = [piece.last for piece in run]
            ranges.append((start, place - 1))
            yield [(first, last) for first, last in ranges if bisect_left(lasts, first) < bisect_left(lasts, last + 1)]

    def _closes(self) -> dict[int, int]:
        """Where each pair ends that has no mark within it."""
        closes, opened = {}, list[int]()
        for place, operator in enumerate(self.operators):
            if operator in CLOSERS:
                opened.append(place)
            elif operator in ("Q", "ET", "EMC"):
                if is_paired := bool(opened) and operator == CLOSERS[self.operators[opened[-1]]]:
                    closes[opened.pop()] = place
                if operator == "EMC" or not is_paired:
                    opened.clear()
        return closes

    def _find_pieces(self) -> None:
        self.operators = [str(each.operator) for each in self.instructions]
        self.pieces: list[Piece] = []
        self.ids: dict[int, int] = {}
        """The marked-content id that an instruction gives, if the tree names it."""
        self.strays: set[int] = set()
        """The instructions that give another id."""
        self.wrappers: dict[int, int | None] = {}
        """Each instruction that opens an element's content or an artifact, with the one around it."""
        wrappers: list[int | None] = [None]
        path_start = None
        for place, operator in enumerate(self.operators):
            if operator in BUILDS_PATH:
                path_start = place if path_start is None else path_start
            elif operator in PAINTS or operator == "n":
                if operator != "n":
                    self.pieces.append(Piece(place if path_start is None else path_start, place, wrappers[-1]))
                path_start = None
            elif operator in ("BDC", "BMC"):
                self._note_mark(place, wrappers[-1])
                wrappers.append(place if place in self.wrappers else wrappers[-1])
            elif operator == "EMC" and len(wrappers) > 1:
                wrappers.pop()

    def _note_mark(self, place: int, around: int | None) -> None:
        if isinstance(number := self.properties(place).get("/MCID"), int):
            if number in self._named:
                self.ids[place] = number
            else:
                self.strays.add(place)
        if place in self.ids or Name.Artifact in list(self.instructions[place].operands)[:1]:
            self.wrappers[place] = around

    def resource(self, kind: str, place: int, operand: int) -> pikepdf.Object | None:
        names, named = list(self.instructions[place].operands)[operand:], self.resources.get(kind)
        return named.get(names[0]) if names and isinstance(names[0], Name) and isinstance(named, Dictionary) else None


def mark(tag: str, properties: Mapping[str, Any]) -> ContentStreamInstruction:
    if properties:
        return ContentStreamInstruction([Name(tag), Dictionary(dict(properties))], Operator("BDC"))
    return ContentStreamInstruction([Name(tag)], Operator("BMC"))


def draw(name: str) -> ContentStreamInstruction:
    return ContentStreamInstruction([Name(name)], Operator("Do"))


def drawn_names(instructions: list[Any]) -> set[str]:
    return {str(name) for each in instructions if each.operator == Operator("Do") for name in each.operands}


def copy_form(pdf: pikepdf.Pdf, form: pikepdf.Object) -> pikepdf.Object:
    """Without its instructions. A form may be drawn in several places, and can be tagged for only one."""
    own = ("/Length", "/Filter", "/DecodeParms", "/StructParent", "/StructParents")
    return pdf.make_stream(b"", Dictionary({name: value for name, value in form.items() if name not in own}))
