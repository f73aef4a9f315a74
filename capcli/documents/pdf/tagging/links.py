"""Put links and other annotations into the tree where they stand in the text, and describe the links."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import pikepdf
from pikepdf import Array, Dictionary, Name, NameTree, String

from capcli.documents.pdf.tagging.alt import rectangle
from capcli.documents.pdf.tagging.content import Piece
from capcli.documents.pdf.tagging.pieces import MARGIN, SAME_PLACE, Owner, PagePieces
from capcli.documents.pdf.tagging.tree import Element, Tree
from capcli.geometry import Box

ROLES = {"/Link": "/Link", "/Widget": "/Form", "/Popup": None, "/PrinterMark": None}
# These take only their own kinds of kids.
CONTAINERS = {"/Table", "/THead", "/TBody", "/TFoot", "/TR", "/L", "/LI", "/TOC"}
MARKS_ON_TEXT = {"/Highlight", "/Underline", "/Squiggly", "/StrikeOut"}
HIDDEN = 2  # the bit among an annotation's flags


class Annotation(NamedTuple):
    object: pikepdf.Object
    role: str
    box: Box

    @property
    def is_described(self) -> bool:
        given = self.object.get(Name.Contents)
        if self.role == "/Form":
            given = self.object.get(Name.TU, self.object.get(Name.Parent, Dictionary()).get(Name.TU))
        return isinstance(given, String) and bool(str(given).strip())


def annotations_of(pdf: pikepdf.Pdf, page: pikepdf.Object) -> Iterator[Annotation]:
    """Those that a reader meets. Each is made an object of its own, which the tree can name."""
    listed = page.get(Name.Annots)
    for place, each in enumerate(listed.as_list() if isinstance(listed, Array) else ()):
        if isinstance(each, Dictionary) and (box := rectangle(each.get(Name.Rect))):
            role, flags = ROLES.get(str(each.get(Name.Subtype)), "/Annot"), each.get(Name.F, 0)
            if role and not (isinstance(flags, int) and flags & HIDDEN):
                if not each.is_indirect:
                    page.Annots[place] = pdf.make_indirect(each)
                yield Annotation(page.Annots[place], role, box)


def is_tagged(annotation: Annotation, tree: Tree) -> bool:
    element = tree.objects.get(annotation.object.objgen)
    return element is not None and element.role == annotation.role and Name.StructParent in annotation.object


@dataclass
class Links:
    tree: Tree
    page: pikepdf.Object
    owners: dict[Piece, Owner] = field(default_factory=dict)
    """The text that moves into links."""
    elements: list[tuple[Annotation, Element]] = field(default_factory=list)

    def finish(self) -> None:
        """Once the text is marked."""
        for annotation, element in self.elements:
            if not element.is_placed and element.parent:
                element.parent.append(element.object)
                element.is_placed = True
            element.append(Dictionary(Type=Name.OBJR, Obj=annotation.object, Pg=self.page))
            self.tree.register(annotation.object, Name.StructParent, element.object)
            self.tree.objects[annotation.object.objgen] = element


def tag_annotations(
    tree: Tree, pieces: PagePieces, owners: Mapping[Piece, Owner], wanted: Sequence[Annotation], holder: Element | None
) -> Links:
    """A link takes the text under it. What has none goes to the end of the nearest paragraph."""
    links, page = Links(tree, pieces.page), pieces.page
    texts = {
        piece: owner
        for piece in (pieces.all if wanted else ())
        if piece.has_text and not piece.is_aside and isinstance(owner := owners.get(piece), Element)
        if owner.role not in CONTAINERS and not owner.within("/Figure")
    }
    boxes = [(piece.box, piece) for piece in texts if piece.box]
    in_paragraphs = [(box, piece) for box, piece in boxes if not texts[piece].is_heading]
    for annotation in wanted:
        _take_out(annotation, tree)
        under = [piece for box, piece in boxes if _is_under(box, annotation) and piece not in links.owners]
        _, nearest = min(
            () if under else in_paragraphs, key=lambda each: each[0].gap(annotation.box), default=(0, None)
        )
        nearest = under[0] if under else nearest
        parent = texts[nearest] if nearest else holder
        if under and parent and (link := parent.within("/Link")):
            element = link
        elif parent:
            around = parent.within("/Link")
            element = tree.new(annotation.role, page, (around and around.parent) or parent)
            element.is_placed = False
            links.owners |= {piece: element for piece in under if texts[piece] is parent}
        else:
            element = tree.add_beside(annotation.role, page, tree.last_on_page.get(page.objgen), after=True)
        links.elements.append((annotation, element))
    # A space has no box.
    for before, piece in zip(pieces.all, pieces.all[1:], strict=False):
        if before in links.owners and piece.whole and piece.whole is before.whole and not piece.box:
            links.owners[piece] = links.owners[before]
    return links


def _is_under(box: Box, annotation: Annotation) -> bool:
    area = annotation.box
    is_centred = area.x0 <= box.centre_x <= area.x1 and area.y0 - MARGIN / 2 <= box.centre_y <= area.y1 + MARGIN / 2
    return is_centred and annotation.role == "/Link" and box.share_in(area.padded(MARGIN)) > SAME_PLACE


def _take_out(annotation: Annotation, tree: Tree) -> None:
    """Of an element of the wrong kind."""
    if element := tree.objects.get(key := annotation.object.objgen):
        named = [(kid, kid.get(Name.Obj) if isinstance(kid, Dictionary) else None) for kid in element.kids]
        element.object.K = Array([kid for kid, each in named if each is None or each.objgen != key])


class Describer:
    """Says what a link reads and where it leads, and which text a highlight marks."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._root = pdf.Root
        self._pages = {page.obj.objgen: page for page in pdf.pages}

    def describe(self, annotation: Annotation, text: str) -> bool:
        """Whether there was anything to say."""
        kind, text = str(annotation.object.get(Name.Subtype)), text.strip(" ,;")
        target = self._target(annotation.object) if kind == "/Link" else kind[1:] if kind in MARKS_ON_TEXT else None
        if kind != "/Link" and not (target and text):
            return False
        # Editors leave these behind. No mouse can hit one, but the Tab key stops on it.
        if not (target or text or annotation.box.area):
            text = "Empty link"
        # An address that is printed, or a line of it, need not be said twice.
        is_repeated = (
            target and text.replace(" ", "").rstrip(".") in target and (not text or len(text) > len("p. 1234"))
        )
        if description := target if is_repeated else f"{text} ({target})" if target else text:
            annotation.object.Contents = description
        return bool(description)

    def _target(self, link: pikepdf.Object) -> str | None:
        action = link.get(Name.A)
        if not isinstance(action, Dictionary):
            return self._page_of(link.get(Name.Dest))
        file = action.get(Name.F)
        file = file.get(Name.UF, file.get(Name.F)) if isinstance(file, Dictionary) else file
        if isinstance(address := action.get(Name.URI, file), String):
            return str(address).removeprefix("mailto:").strip() or None
        return str(action.N)[1:] if isinstance(action.get(Name.N), Name) else self._page_of(action.get(Name.D))

    def _page_of(self, place: object) -> str | None:
        """As a viewer numbers it."""
        # Destinations are often missing, or malformed.
        with suppress(pikepdf.PdfError, AttributeError, LookupError, TypeError, ValueError):
            if isinstance(place, String):
                place = NameTree(self._root.Names.Dests)[str(place)]
            elif isinstance(place, Name):
                place = self._root.Dests[place]
            if isinstance(place := place.D if isinstance(place, Dictionary) else place, Array):
                return f"p. {self._pages[place[0].objgen].label}"
        return None
