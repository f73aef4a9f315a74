"""Write a page's instructions again, with marks that give pieces to elements."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, Operator

from capcli.documents.pdf.tagging.content import END_MARK, Content, Piece, copy_form, draw, mark
from capcli.documents.pdf.tagging.glyphs import joined
from capcli.documents.pdf.tagging.pieces import ARTIFACT, Owner
from capcli.documents.pdf.tagging.tree import Element, Tree


class Marker:
    """A piece that has no new owner keeps the one that it has."""

    def __init__(self, pdf: pikepdf.Pdf, tree: Tree, page: pikepdf.Object, owners: Mapping[Piece, Owner]) -> None:
        self._pdf, self._tree, self._page, self._owners = pdf, tree, page, owners

    def changes(self, content: Content) -> bool:
        return any(each.tangled() or not self._owners.keys().isdisjoint(each.pieces) for each in content.with_opened())

    def write(self, content: Content, blanks: Mapping[Element, Sequence[float]]) -> pikepdf.Object:
        """Returns the page, the form, or the copy that takes the form's place.

        `blanks` are unpainted rectangles for figures that have no piece of their own, as on a scanned page.
        """
        former = self._tree.owners.get(content.owner.objgen, {})
        is_page = content.owner.objgen == self._page.objgen
        target = content.owner if is_page or former else copy_form(self._pdf, content.owner)
        # A mark around a piece that moves is given up. Its other pieces are marked anew, for the same element.
        released = self._released(content)
        kept: dict[int | None, Owner] = {place: former.get(content.ids.get(place, -1), ARTIFACT) for place in released}
        instructions = list(content.instructions)
        for place in released | content.strays:
            instructions[place] = _without_id(content, place, place not in released)

        def owner_of(piece: Piece) -> Owner | None:
            return None if piece.opened else self._owners.get(piece) or kept.get(piece.wrapper)

        runs = [
            list(run) for _, run in groupby(content.pieces, lambda each: (each.opened, owner_of(each), each.wrapper))
        ]
        parents: list[Element | None] = [former.get(number) for number in range(max(former, default=-1) + 1)]
        starts, ends, forms = {}, set(), dict[str, pikepdf.Object]()
        for run, spans in zip(runs, content.spans(runs, content.wrappers.keys() - released), strict=True):
            owner, piece = owner_of(run[0]), run[0]
            if piece.opened and self.changes(piece.opened):
                forms[name := f"/capcli{len(forms)}-{len(content.instructions)}"] = self.write(piece.opened, {})
                instructions[piece.last] = draw(name)
            for first, last in spans if owner else ():
                ends.add(last)
                if isinstance(owner, Element):
                    starts[first] = mark(str(owner.object.S), {"/MCID": len(parents)})
                    self._give(
                        owner, target, len(parents), content.ids.get(-1 if piece.wrapper is None else piece.wrapper)
                    )
                    parents.append(owner)
                else:
                    starts[first] = mark(ARTIFACT, {})
        for number in {content.ids[place] for place in released if place in content.ids}:
            parents[number] = None
            former[number].drop((target.objgen, number))
        marked: list[Any] = []
        for element, area in blanks.items():
            marked += [
                mark(element.role, {"/MCID": len(parents)}),
                (area, Operator("re")),
                ([], Operator("n")),
                END_MARK,
            ]
            self._give(element, target, len(parents), None)
            parents.append(element)
        self._store(content, target, [*marked, *_with_marks(content, instructions, starts, ends)], forms)
        self._tree.register(target, Name.StructParents, Array([each and each.object for each in parents]))
        return target

    def _released(self, content: Content) -> set[int]:
        released = content.tangled()
        released |= {piece.wrapper for piece in content.pieces if piece in self._owners and piece.wrapper is not None}
        for place in sorted(content.wrappers, reverse=True):
            if place in released and (around := content.wrappers[place]) is not None:
                released.add(around)
        numbers = {content.ids.get(place) for place in released}
        return released | {place for place, number in content.ids.items() if number in numbers}

    def _give(self, element: Element, stream: pikepdf.Object, number: int, instead_of: int | None) -> None:
        """The content takes the place of that with the former id, if the element, or a link's parent, had that."""
        kid: object = number
        if element.content_of(kid) != (stream.objgen, number):
            in_form = {} if stream.objgen == self._page.objgen else {"/Stm": stream}
            kid = Dictionary({"/Type": Name.MCR, "/MCID": number, "/Pg": self._page, **in_form})
        former = None if instead_of is None else (stream.objgen, instead_of)
        element.put(kid, former)
        if not element.is_placed and element.parent:
            element.parent.put(element.object, former)
            element.is_placed = True

    def _store(self, content: Content, target: pikepdf.Object, marked: list[Any], forms: Mapping[str, Any]) -> None:
        data = pikepdf.unparse_content_stream(marked)
        if isinstance(target, pikepdf.Stream):
            target.write(data)
        else:
            target.Contents = self._pdf.make_stream(data)
        if forms:
            target.Resources = content.with_forms(forms, set(content.resources.XObject.keys()))


def _with_marks(
    content: Content, instructions: list[Any], starts: Mapping[int, Any], ends: Collection[int]
) -> Iterator[Any]:
    """Glyphs with no mark between them become one instruction again."""
    neighbours = {other.last for one, other in pairwise(content.pieces) if one.whole and one.whole is other.whole}
    together: list[Any] = []
    for place, instruction in enumerate(instructions):
        if place in starts:
            yield starts[place]
        together.append(instruction)
        if place + 1 not in neighbours or place + 1 in starts or place in ends:
            yield joined(together) if len(together) > 1 else instruction
            together = []
        if place in ends:
            yield END_MARK


def _without_id(content: Content, place: int, may_stay_artifact: bool) -> object:
    """What else the mark says, such as the text of a ligature, stays."""
    tag = ARTIFACT if may_stay_artifact and place in content.wrappers else "/Span"
    return mark(tag, {name: value for name, value in content.properties(place).items() if name != "/MCID"})
