"""A page's pieces: where each shows, and whose it is so far."""

from collections.abc import Sequence, Set
from typing import Literal

import pikepdf
from pikepdf import Dictionary, Name

from capcli.documents.pdf.tagging.content import Content, Piece, StreamKey
from capcli.documents.pdf.tagging.glyphs import split_into_glyphs
from capcli.documents.pdf.tagging.probe import locate
from capcli.documents.pdf.tagging.tree import Element, Tree
from capcli.geometry import Box

ARTIFACT: Literal["/Artifact"] = "/Artifact"
Owner = Element | Literal["/Artifact"]

MAX_OPENED_DEPTH = 8
SAME_PLACE, TOUCHING = 0.5, 0.3  # of the smaller of two boxes
MARGIN = 2  # points; a figure's box is cut to its ink


class PagePieces:
    def __init__(self, pdf: pikepdf.Pdf, tree: Tree, page: pikepdf.Object, aside: Set[Box]) -> None:
        self.page, self._pdf, self._tree, self._aside = page, pdf, tree, aside
        self.content = Content(page, Dictionary(), tree.owners)
        self._has_marks: dict[StreamKey, bool] = {}
        self._open_marked(self.content, MAX_OPENED_DEPTH)
        self._read_owners()

    @property
    def is_in_order(self) -> bool:
        """Whether every piece is either an element's or an artifact."""
        return len(self.held) == len(self.all) and not any(each.tangled() for each in self.content.with_opened())

    def locate(self, parts: Sequence[Box]) -> None:
        """A form that spans several of the page's parts is opened, as when a whole page was placed on another."""
        for _ in range(MAX_OPENED_DEPTH):
            locate(self._pdf, self.content, self._aside)
            spanning = [
                (content, piece, form)
                for content, piece in self.content.leaves()
                if piece.wrapper is None and piece.box and (form := content.form(piece)) is not None
                if sum(overlap(piece.box, part) > TOUCHING for part in parts) > 1
                and form.objgen not in self._tree.objects
            ]
            for content, piece, form in spanning:
                piece.opened = Content(form, content.resources, self._tree.owners)
            if not spanning:
                break
        self._read_owners()

    def split_at(self, boxes: Sequence[Box]) -> None:
        """Make glyphs of the runs of text that lie partly in one of the boxes."""
        done = [
            split_into_glyphs(content, [each for each in content.pieces if any(_crosses(each, box) for box in boxes)])
            for content in list(self.content.with_opened())
        ]
        if any(done):
            locate(self._pdf, self.content, self._aside)
            self._read_owners()

    def tagged(self) -> list[tuple[Box, Element]]:
        held = ((piece.box, owner) for piece, owner in self.held.items() if not piece.is_aside)
        return [(box, owner) for box, owner in held if box and isinstance(owner, Element)]

    def _open_marked(self, content: Content, depth: int) -> None:
        """A mark around such a form would hold the marks within it."""
        for piece in content.pieces if depth else ():
            form = content.form(piece)
            if form is not None and form.objgen not in self._tree.objects and self._holds_marks(form, depth):
                piece.opened = Content(form, content.resources, self._tree.owners)
                self._open_marked(piece.opened, depth - 1)

    def _holds_marks(self, form: pikepdf.Object, depth: int) -> bool:
        if form.objgen not in self._has_marks:
            data = form.read_bytes()
            self._has_marks[form.objgen] = Name.StructParents in form or b"/Artifact" in data or b"/MCID" in data
            if not self._has_marks[form.objgen] and depth:
                self._has_marks[form.objgen] = any(self._holds_marks(each, depth - 1) for each in forms_of(form))
        return self._has_marks[form.objgen]

    def _read_owners(self) -> None:
        self.all = [piece for _, piece in self.content.leaves()]
        self.held: dict[Piece, Owner] = {}
        self.inherited: dict[Piece, Owner] = {}
        """Those that are held only by a mark around their form."""
        self._hold(self.content, None)

    def _hold(self, content: Content, outer: Owner | None) -> None:
        for piece in content.pieces:
            own: Owner | None = None
            if piece.wrapper in content.ids:
                own = self._tree.owners[content.owner.objgen][content.ids[piece.wrapper]]
            elif piece.wrapper is not None:
                own = ARTIFACT
            elif (drawn := content.drawn(piece)) is not None:
                own = self._tree.objects.get(drawn.objgen)
            if piece.opened:
                self._hold(piece.opened, own or outer)
            elif own:
                self.held[piece] = own
            elif outer:
                self.held[piece] = self.inherited[piece] = outer


def named_resources(holder: pikepdf.Object, kind: Name) -> list[pikepdf.Object]:
    resources = holder.get(Name.Resources)
    named = resources.get(kind) if isinstance(resources, Dictionary) else None
    found = [each for _, each in named.items()] if isinstance(named, Dictionary) else []
    return [each for each in found if isinstance(each, Dictionary | pikepdf.Stream)]


def forms_of(holder: pikepdf.Object) -> list[pikepdf.Object]:
    drawn = named_resources(holder, Name.XObject)
    return [each for each in drawn if isinstance(each, pikepdf.Stream) and each.get(Name.Subtype) == Name.Form]


def overlap(one: Box, other: Box) -> float:
    return max(one.share_in(other), other.share_in(one))


def _crosses(piece: Piece, box: Box) -> bool:
    if piece.is_aside or not (piece.has_text and piece.box and (common := piece.box.clipped(box))):
        return False
    is_level = min(common.width, common.height) > SAME_PLACE * min(piece.box.height, box.height, box.width)
    return is_level and piece.box.share_in(box.padded(MARGIN / 2)) < 1
