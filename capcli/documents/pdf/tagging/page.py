"""Give each piece of a page to an element, or make it an artifact."""

from collections.abc import Collection, Sequence
from functools import cache

import pikepdf
from pikepdf import Dictionary, Name

from capcli.documents.pdf.tagging.alt import UNDESCRIBED
from capcli.documents.pdf.tagging.content import Piece
from capcli.documents.pdf.tagging.links import Annotation, tag_annotations
from capcli.documents.pdf.tagging.marking import Marker
from capcli.documents.pdf.tagging.matching import figure_elements
from capcli.documents.pdf.tagging.parts import Role, Slot
from capcli.documents.pdf.tagging.pieces import ARTIFACT, MARGIN, SAME_PLACE, TOUCHING, Owner, PagePieces, overlap
from capcli.documents.pdf.tagging.tree import Element, Tree
from capcli.geometry import Box

NEAR = 6  # points from its paragraph, for a symbol that is in no line of it
# Running heads, page numbers and other text that has no slot are read before the rest of the page, or after it.
HEAD, FOOT = (Slot(Role.PARAGRAPH, Box(place, place, place, place)) for place in (-1e9, 1e9))
# Tables, formulas and other pictures are read in their places, but get no tag that promises cells or alt text.
TAGS = {Role.FIGURE: "/Figure", Role.PICTURE: "/Div", Role.CAPTION: "/Caption"}


class PageTags:
    """`pieces` have been located."""

    def __init__(self, pdf: pikepdf.Pdf, tree: Tree, pieces: PagePieces, slots: Sequence[Slot]) -> None:
        self._pdf, self._tree, self._pieces, self._page, self._slots = pdf, tree, pieces, pieces.page, slots
        self._drawn, self._texts = [each for each in slots if each.is_drawn], [each for each in slots if each.is_text]
        self._made: dict[Slot, Element] = {}
        self.elements = figure_elements(tree, pieces, [slot for slot in slots if slot.role is Role.FIGURE])
        self.holder: Element | None = None
        """The element that holds a page that had no tags."""

    def tag(self, described: Collection[str], annotations: Sequence[Annotation], after: Element | None) -> bool:
        """Whether the page's instructions were written again. `after` is the last element on the pages before."""
        moving = self._moving(described)
        bare = (slot for slot in self._drawn if slot.figure in described and not self.elements[slot.figure])
        needed = {*moving.values(), *bare}
        slots = [slot for slot in (HEAD, *self._slots, FOOT) if slot in needed and not self.elements.get(_name(slot))]
        if self._page.objgen in self._tree.last_on_page:
            self._add_among_others(slots)
        elif slots or annotations:
            self.holder = self._tree.add_beside("/Div", self._page, after, after=True)
            self._made = {slot: self._tree.add(self._tag(slot), self._page, self.holder) for slot in slots}
        owners = self._pieces.inherited | {piece: self._owner(slot) for piece, slot in moving.items()}
        links = tag_annotations(self._tree, self._pieces, self._pieces.held | owners, annotations, self.holder)
        marker = Marker(self._pdf, self._tree, self._page, owners | links.owners)
        blanks = self._frame_figures(set(owners.values()))
        if is_changed := bool(blanks) or marker.changes(self._pieces.content):
            marker.write(self._pieces.content, blanks)
        links.finish()
        return is_changed

    def _moving(self, described: Collection[str]) -> dict[Piece, Slot | None]:
        """The pieces that are nobody's, and those of the figures that have none yet. None stands for an artifact."""
        is_untagged = self._page.objgen not in self._tree.last_on_page
        empty = {
            name
            for name, found in self.elements.items()
            if (found or name in described or is_untagged) and not any(each.has_content for each in found)
        }
        moving: dict[Piece, Slot | None] = {}
        slot_of, last = cache(self._slot), None
        for piece in self._pieces.all:
            held, shown = self._pieces.held.get(piece), piece.whole or piece
            # A stamp such as "Retracted" must be heard, but not within the sentences that it crosses.
            if piece.is_aside:
                slot = FOOT if piece.has_text else None
            # On a tagged page, what does not show is not worth an element.
            elif shown.box and (is_untagged or shown.box.area or not shown.has_text):
                slot = slot_of(shown.box, shown.has_text)
            else:
                slot = last if is_untagged else None
            if held is None or (slot and _name(slot) in empty and _may_move(piece, held, slot)):
                moving[piece] = last = slot
        return moving

    def _slot(self, box: Box, has_text: bool) -> Slot | None:
        """None for a rule, a logo or a background."""
        drawn = next((slot for slot in self._drawn if overlap(box, slot.box.padded(MARGIN)) > SAME_PLACE), None)
        if not has_text:
            return drawn
        level = (slot for slot in self._texts if slot.box.y0 - MARGIN < box.y1 and box.y0 < slot.box.y1 + MARGIN)
        shares = {slot: share for slot in level if (share := box.share_in(slot.box.padded(MARGIN / 2)))}
        best = max(shares, key=lambda slot: (shares[slot], slot.role is Role.CAPTION, -slot.box.area), default=None)
        # The box of a table, or of a paragraph that flows around a figure, may hold the figure's own labels.
        is_around = best and drawn and drawn.box.share_in(best.box) > SAME_PLACE and best.role is not Role.CAPTION
        if best and shares[best] > SAME_PLACE and not is_around:
            return best
        if drawn and box.share_in(drawn.box.padded(MARGIN)) > TOUCHING:
            return drawn
        nearest = min(self._texts, key=lambda slot: slot.box.gap(box), default=None)
        if nearest and nearest.box.gap(box) < NEAR:
            return best or nearest
        return drawn or (HEAD if all(box.centre_y < slot.box.y0 for slot in self._texts) else FOOT)

    def _add_among_others(self, slots: Sequence[Slot]) -> None:
        """A figure goes beside its caption, and the rest beside the nearest tagged content."""
        tagged, latest = self._pieces.tagged(), dict[Element, Element]()
        for slot in slots:
            captions = (each.box for each in self._texts if each.figure and each.figure == slot.figure)
            place = next(captions, slot.box)
            last = slot.box, self._tree.last_on_page[self._page.objgen]
            box, nearest = min(tagged, key=lambda each: each[0].gap(place), default=last)
            if slot in (HEAD, FOOT) and tagged:
                box, nearest = (min if slot is HEAD else max)(tagged, key=lambda each: each[0].y0)
            is_after = box.centre_y <= slot.box.centre_y
            neighbour = latest.get(nearest, nearest) if is_after else nearest
            self._made[slot] = self._tree.add_beside(TAGS.get(slot.role, "/P"), self._page, neighbour, after=is_after)
            latest |= {nearest: self._made[slot]} if is_after else {}

    def _tag(self, slot: Slot) -> str:
        return self._tree.heading(slot.level) if slot.role is Role.HEADING else TAGS.get(slot.role, "/P")

    def _owner(self, slot: Slot | None) -> Owner:
        return ARTIFACT if slot is None else self._made.get(slot) or self.elements[slot.figure][0]

    def _frame_figures(self, given: Collection[Owner]) -> dict[Element, Sequence[float]]:
        """Returns the areas of the new figures that have no piece."""
        blanks: dict[Element, Sequence[float]] = {}
        for slot in (slot for slot in self._drawn if slot in self._made):
            if slot.role is Role.PICTURE:
                self._made[slot].object.T = UNDESCRIBED
                continue
            element, (left, top, right, bottom) = self._made[slot], (round(side, 2) for side in slot.box)
            element.object.A = Dictionary(O=Name.Layout, BBox=[left, -bottom, right, -top], Placement=Name.Block)
            self.elements[slot.figure] = [element]
            if element not in given:
                blanks[element] = left, -bottom, round(right - left, 2), round(bottom - top, 2)
        return blanks


def _may_move(piece: Piece, held: Owner, figure: Slot) -> bool:
    """Tagged text stays where it is, also inside a figure, and so does a background."""
    if isinstance(held, Element) and (piece.has_text or held.within("/Figure")):
        return False
    return piece.box is None or piece.box.share_in(figure.box.padded(MARGIN)) > TOUCHING


def _name(slot: Slot) -> str:
    return slot.figure if slot.role is Role.FIGURE else ""
