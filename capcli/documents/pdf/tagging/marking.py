"""Write a page's instructions again, with marks that give pieces to elements."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, Literal

import pikepdf
from pikepdf import Array, Dictionary, Name, Operator

from capcli.documents.pdf.tagging.content import END_MARK, Content, Piece, copy_form, draw, mark
from capcli.documents.pdf.tagging.tree import Element, Tree

ARTIFACT: Literal["/Artifact"] = "/Artifact"
Owner = Element | Literal["/Artifact"]


class Marker:
    """A piece that has no new owner stays as it is."""

    def __init__(self, pdf: pikepdf.Pdf, tree: Tree, page: pikepdf.Object, owners: Mapping[Piece, Owner]) -> None:
        self._pdf, self._tree, self._page, self._owners = pdf, tree, page, owners

    def write(self, content: Content, blanks: Mapping[Element, Sequence[float]]) -> pikepdf.Object:
        """Returns the page, the form, or the copy that takes the form's place.

        `blanks` are unpainted rectangles for figures that have no piece of their own, as on a scanned page.
        """
        former = self._tree.owners.get(content.owner.objgen, {})
        is_page = content.owner.objgen == self._page.objgen
        target = content.owner if is_page or former else copy_form(self._pdf, content.owner)
        # A mark around a piece that moves is given up. Its other pieces are marked anew, for the same element.
        released = {piece.wrapper for piece in content.pieces if piece in self._owners and piece.wrapper is not None}
        kept = {place: former.get(content.ids.get(place, -1), ARTIFACT) for place in released}
        instructions = list(content.instructions)
        for place in released | {place for place, number in content.ids.items() if number not in former}:
            instructions[place] = _without_id(content, place)

        def owner_of(piece: Piece) -> Any:
            return piece if piece.opened else self._owners.get(piece) or kept.get(piece.wrapper)  # type: ignore[arg-type]

        runs = [list(run) for _, run in groupby(content.pieces, owner_of)]
        parents: list[Element | None] = [former.get(number) for number in range(max(former, default=-1) + 1)]
        starts, ends, forms = {}, set(), dict[str, pikepdf.Object]()
        for run, spans in zip(runs, content.spans(runs), strict=True):
            owner, piece = owner_of(run[0]), run[0]
            if piece.opened and any(each in self._owners for _, each in piece.opened.leaves()):
                forms[name := f"/capcli{len(forms)}-{len(content.instructions)}"] = self.write(piece.opened, {})
                instructions[piece.last] = draw(name)
            for first, last in spans if owner and not piece.opened else ():
                ends.add(last)
                if isinstance(owner, Element):
                    starts[first] = mark(str(owner.object.S), {"/MCID": len(parents)})
                    old = (
                        content.ids[each.wrapper]
                        for each in run
                        if each.wrapper is not None and each not in self._owners
                    )
                    self._give(owner, target, len(parents), next(old, None))
                    parents.append(owner)
                else:
                    starts[first] = mark(ARTIFACT, {})
        for number in (content.ids[place] for place, owner in kept.items() if isinstance(owner, Element)):
            element, parents[number] = former[number], None
            element.object.K = Array(
                [kid for kid in element.kids if element.content_of(kid) != (target.objgen, number)]
            )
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
        for place, instruction in enumerate(instructions):
            marked += [*([starts[place]] if place in starts else []), instruction, *([END_MARK] * (place in ends))]
        self._store(content, target, marked, forms)
        self._tree.register(target, Name.StructParents, Array([each and each.object for each in parents]))
        return target

    def _give(self, element: Element, stream: pikepdf.Object, number: int, instead_of: int | None) -> None:
        kid: object = number
        if element.content_of(kid) != (stream.objgen, number):
            in_form = {} if stream.objgen == self._page.objgen else {"/Stm": stream}
            kid = Dictionary({"/Type": Name.MCR, "/MCID": number, "/Pg": self._page, **in_form})
        if instead_of is None:
            element.append(kid)
            return
        kids = element.kids
        kids.insert(list(map(element.content_of, kids)).index((stream.objgen, instead_of)), kid)
        element.object.K = Array(kids)

    def _store(self, content: Content, target: pikepdf.Object, marked: list[Any], forms: Mapping[str, Any]) -> None:
        data = pikepdf.unparse_content_stream(marked)
        if isinstance(target, pikepdf.Stream):
            target.write(data)
        else:
            target.Contents = self._pdf.make_stream(data)
        if forms:
            target.Resources = content.with_forms(forms, set(content.resources.XObject.keys()))


def _without_id(content: Content, place: int) -> object:
    """What else the mark says, such as the text of a ligature, stays."""
    return mark("/Span", {name: value for name, value in content.properties(place).items() if name != "/MCID"})
