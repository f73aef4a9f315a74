"""Match one page's pieces with its figures and text, and give them elements."""

from collections import defaultdict
from collections.abc import Sequence

import pikepdf
from pikepdf import Array, Dictionary, Name

from capcli.documents.pdf.tagging.alt import recorded, rectangle, stated_box
from capcli.documents.pdf.tagging.content import Content, Piece
from capcli.documents.pdf.tagging.marking import ARTIFACT, Marker, Owner
from capcli.documents.pdf.tagging.parts import Role, Slot
from capcli.documents.pdf.tagging.probe import locate
from capcli.documents.pdf.tagging.tree import Element, Tree
from capcli.geometry import Box, hull

MAX_OPENED_DEPTH = 8
SAME_PLACE, TOUCHING = 0.5, 0.3  # of the smaller of two boxes
MARGIN = 2  # points; a figure's box is cut to its ink
# Running heads, page numbers and other text that has no slot are read before the rest of the page, or after it.
HEAD, FOOT = (Slot(Role.PARAGRAPH, Box(place, place, place, place)) for place in (-1e9, 1e9))
ANNOTATION_ROLES = {"/Link": "/Link", "/Widget": "/Form", "/Popup": None}


class PageTags:
    def __init__(self, pdf: pikepdf.Pdf, tree: Tree, page: pikepdf.Object, slots: Sequence[Slot]) -> None:
        self._pdf, self._tree, self._page, self._slots = pdf, tree, page, slots
        self._figures = [slot for slot in slots if slot.role is Role.FIGURE]
        self._content = Content(page, Dictionary(), tree.owners)
        for _ in range(MAX_OPENED_DEPTH):
            locate(pdf, self._content)
            if not [piece for content, piece in list(self._content.leaves()) if self._open(content, piece)]:
                break
        self._tagged = {
            piece: element
            for content, piece in self._content.leaves()
            if piece.wrapper in content.ids
            and (element := tree.owners.get(content.owner.objgen, {}).get(content.ids[piece.wrapper]))
        }
        self.elements = self._figure_elements()
        """By a figure's id, the largest first. Empty for a figure that is not tagged as one."""

    def tag_figures(self, names: Sequence[str]) -> None:
        """On a page whose text is tagged. That text stays where it is, also inside a figure."""
        made = {slot: self._new_figure(slot) for slot in self._figures if slot.figure in names}
        pieces = (piece for _, piece in self._content.leaves() if not (piece.has_text and piece in self._tagged))
        free = (piece for piece in pieces if not (piece in self._tagged and self._tagged[piece].within(Role.FIGURE)))
        self._mark({piece: made[slot] for piece in free if (slot := self._slot(piece)) in made}, made)

    def tag_everything(self, after: Element | None) -> Element:
        """On a page without tags. Returns the element that holds the page."""
        slots: dict[Piece, Slot | None] = {}
        last: Slot | None = None
        for _, piece in self._content.leaves():
            slot = self._slot(piece) if piece.box else last
            # What the author has marked as an artifact stays one, unless it is a figure.
            if piece.wrapper is None or slot in self._figures:
                slots[piece] = last = slot
        holder, used = self._tree.add_beside("/Div", self._page, after, after=True), {*slots.values(), *self._figures}
        made = {
            slot: self._tree.add(slot.role, self._page, holder) for slot in (HEAD, *self._slots, FOOT) if slot in used
        }
        self._mark({piece: made[slot] if slot else ARTIFACT for piece, slot in slots.items()}, made)
        self._tag_annotations(made, holder)
        return holder

    def _open(self, content: Content, piece: Piece) -> bool:
        """A form that spans several slots, as when a whole page was placed on another."""
        if piece.wrapper is not None or (form := content.form(piece)) is None:
            return False
        touched = sum(_overlap(piece.box, slot.box) > TOUCHING for slot in self._slots) if piece.box else 0
        if touched > 1 or self._tree.owners.get(form.objgen):
            piece.opened = Content(form, content.resources, self._tree.owners)
        return bool(piece.opened)

    def _figure_elements(self) -> dict[str, list[Element]]:
        boxes = defaultdict(list)
        for piece, element in self._tagged.items():
            if piece.box and (figure := element.within(Role.FIGURE)):
                boxes[figure].append(piece.box)
        # A stated box is the better one for a figure that is only a part of a scan, or has no piece at all.
        for element in self._tree.figures[self._page.objgen]:
            if (stated := stated_box(element.object)) and (element not in boxes or recorded(element.object)):
                boxes[element] = [stated]
        hulls = sorted(((element, hull(each)) for element, each in boxes.items()), key=lambda each: -each[1].area)
        return {
            slot.figure: [element for element, box in hulls if _overlap(box, slot.box.padded(MARGIN)) > SAME_PLACE]
            for slot in self._figures
        }

    def _slot(self, piece: Piece) -> Slot | None:
        """None for a rule, a logo or a background."""
        if (box := piece.box) is None:
            return None
        figures = (slot for slot in self._figures if _overlap(box, slot.box.padded(MARGIN)) > SAME_PLACE)
        if not piece.has_text:
            return next(figures, None)
        around = [slot for slot in self._slots if box.share_in(slot.box.padded(MARGIN)) > SAME_PLACE]
        # A formula within a paragraph may have a box of its own, and is read with the paragraph.
        if around:
            return max(around, key=lambda slot: (slot.role is Role.CAPTION, slot.role is Role.FIGURE, slot.box.area))
        touched = (slot for slot in self._slots if _overlap(box, slot.box) > TOUCHING and slot.role is not Role.FIGURE)
        is_above = all(box.centre_y < slot.box.y0 for slot in self._slots)
        return next(touched, None) or next(figures, HEAD if is_above else FOOT)

    def _new_figure(self, slot: Slot) -> Element:
        """Beside the nearest tagged text."""
        placed = [(piece.box, element) for piece, element in self._tagged.items() if piece.box]
        if not placed:
            return self._tree.add_beside(slot.role, self._page, self._tree.last_on_page[self._page.objgen], after=True)
        box, nearest = min(placed, key=lambda each: each[0].gap(slot.box))
        return self._tree.add_beside(slot.role, self._page, nearest, after=box.centre_y < slot.box.centre_y)

    def _mark(self, owners: dict[Piece, Owner], made: dict[Slot, Element]) -> None:
        given, blanks = set(owners.values()), {}
        for slot in (slot for slot in self._figures if slot in made):
            element, (left, top, right, bottom) = made[slot], (round(side, 2) for side in slot.box)
            element.object.A = Dictionary(O=Name.Layout, BBox=[left, -bottom, right, -top])
            self.elements[slot.figure] = [element]
            if element not in given:
                blanks[element] = left, -bottom, round(right - left, 2), round(bottom - top, 2)
        Marker(self._pdf, self._tree, self._page, owners).write(self._content, blanks)

    def _tag_annotations(self, made: dict[Slot, Element], holder: Element) -> None:
        """A screen reader that follows tags would otherwise miss links and fields."""
        annotations = self._page.get(Name.Annots)
        for each in annotations.as_list() if isinstance(annotations, Array) else ():
            role = ANNOTATION_ROLES.get(str(each.get(Name.Subtype)), "/Annot") if isinstance(each, Dictionary) else None
            if role and each.is_indirect and (box := rectangle(each.get(Name.Rect))):
                texts = (
                    made[slot] for slot in made if slot.role is not Role.FIGURE and box.share_in(slot.box) > TOUCHING
                )
                element = self._tree.add(role, self._page, next(texts, holder))
                element.append(Dictionary(Type=Name.OBJR, Obj=each, Pg=self._page))
                self._tree.register(each, Name.StructParent, element.object)
                self._page.Tabs = Name.S


def _overlap(one: Box, other: Box) -> float:
    return max(one.share_in(other), other.share_in(one))
