"""A PDF's structure tree: which element each marked content belongs to, and new elements."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, NumberTree

from capcli.documents.pdf.tagging.alt import recorded, text_of
from capcli.documents.pdf.tagging.content import StreamKey

GROUPS = {"/Document", "/Part", "/Art", "/Sect", "/Div"}
# Word puts a person's alt text on these, and maps them to a section or to nothing.
WORD_FIGURES = {"/InlineShape", "/Chart"}
MAX_ROLE_STEPS = 16


@dataclass(eq=False)
class Element:
    object: pikepdf.Object
    role: str
    parent: "Element | None"
    page: pikepdf.Object | None
    is_placed: bool = True
    """A new link gets its place among its parent's kids when its text is marked."""
    starts_on: StreamKey | None = None
    """The page of its first content, or of that of an element within it."""

    @property
    def is_heading(self) -> bool:
        return bool(re.fullmatch(r"/H\d?", self.role))

    @property
    def has_content(self) -> bool:
        return self.starts_on is not None

    @property
    def kids(self) -> list[Any]:
        kids = self.object.get(Name.K)
        return list(kids.as_list()) if isinstance(kids, Array) else [] if kids is None else [kids]

    def append(self, kid: Any) -> None:
        if not isinstance(self.object.get(Name.K), Array):
            self.object.K = Array(self.kids)
        self.object.K.append(kid)

    def put(self, kid: Any, before: tuple[StreamKey, int] | None) -> None:
        """Before that content, if it has it, and else at the end."""
        kids = self.kids if before else []
        if before in (contents := list(map(self.content_of, kids))):
            kids.insert(contents.index(before), kid)
            self.object.K = Array(kids)
        else:
            self.append(kid)

    def drop(self, content: tuple[StreamKey, int]) -> None:
        self.object.K = Array([kid for kid in self.kids if self.content_of(kid) != content])

    def ancestry(self) -> Iterator["Element"]:
        """Itself, and then the elements around it."""
        element: Element | None = self
        while element:
            yield element
            element = element.parent

    def within(self, role: str) -> "Element | None":
        """Itself, or the nearest element around it that has the role."""
        return next((each for each in self.ancestry() if each.role == role), None)

    def outermost(self) -> "Element":
        """The paragraph, list or table that it is part of."""
        element = self
        while element.parent and element.parent.parent and element.parent.role not in GROUPS:
            element = element.parent
        return element

    def page_of(self, kid: Any = None) -> StreamKey | None:
        page = kid.get(Name.Pg, self.page) if isinstance(kid, Dictionary) else self.page
        return None if page is None else page.objgen

    def content_of(self, kid: Any) -> tuple[StreamKey, int] | None:
        """The stream and the id, if the kid is marked content."""
        if isinstance(kid, Dictionary) and isinstance(number := kid.get(Name.MCID), int):
            stream = kid.get(Name.Stm, kid.get(Name.Pg, self.page))
            return None if stream is None else (stream.objgen, number)
        return (self.page.objgen, kid) if isinstance(kid, int) and self.page is not None else None


class Tree:
    """Reading changes nothing. In a PDF without a tree, the first new element makes one."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self.owners: dict[StreamKey, dict[int, Element]] = defaultdict(dict)
        self.last_on_page: dict[StreamKey, Element] = {}
        self.objects: dict[StreamKey, Element] = {}
        """The element of each annotation, image or form that the tree names as a whole."""
        self.elements: list[Element] = []
        """Those that were read, in reading order, and then the new ones."""
        self.figures: list[Element] = []
        self._top: Element | None = None
        if isinstance(root := pdf.Root.get(Name.StructTreeRoot), Dictionary):
            self._top = Element(root, "", None, None)
            self._read(self._top)
        self.had_headings = self.has_headings
        self._levels: list[int] = []

    @property
    def has_headings(self) -> bool:
        return any(each.is_heading for each in self.elements)

    @property
    def is_capclis(self) -> bool:
        """Whether capcli has written alt text into it."""
        return any(recorded(each.object) for each in self.figures)

    def heading(self, level: int) -> str:
        """The tag of the next new heading. No level is skipped, and none is put among the PDF's own headings."""
        self._levels = [*(each for each in self._levels if each < level), level]
        return "/P" if self.had_headings else f"/H{len(self._levels)}"

    def promote(self, levels: Mapping[Element, int]) -> bool:
        """Make headings of paragraphs, unless there are any. Returns whether that has changed anything."""
        wanted = [] if self.has_headings else [each for each in self.elements if each in levels]
        for element in wanted:
            element.role = self.heading(levels[element])
            element.object.S = Name(element.role)
        return bool(wanted)

    def add(self, role: str, page: pikepdf.Object, parent: Element) -> Element:
        element = self.new(role, page, parent)
        parent.append(element.object)
        return element

    def add_beside(self, role: str, page: pikepdf.Object, neighbour: Element | None, *, after: bool) -> Element:
        """Without a neighbour, at the document's start."""
        neighbour = neighbour and neighbour.outermost()
        parent = neighbour.parent if neighbour and neighbour.parent else self._document()
        element, kids = self.new(role, page, parent), parent.kids
        places = (place for place, kid in enumerate(kids) if neighbour and is_same(kid, neighbour.object))
        kids.insert(next(places, -after) + after, element.object)
        parent.object.K = Array(kids)
        return element

    def register(self, holder: pikepdf.Object, key: Name, parents: object) -> None:
        """Enter the way back from a page, form or annotation to its elements."""
        root = self._pdf.Root.StructTreeRoot
        if Name.ParentTree not in root:
            root.ParentTree = NumberTree.new(self._pdf).obj
        elif not root.ParentTree.is_indirect:
            root.ParentTree = self._pdf.make_indirect(root.ParentTree)
        numbers = NumberTree(root.ParentTree)
        number = int(root.get(Name.ParentTreeNextKey, 0))
        while number in numbers:
            number += 1
        numbers[number], holder[key], root.ParentTreeNextKey = parents, number, number + 1  # type: ignore[assignment]

    def declare(self) -> bool:
        """Say that the PDF is tagged, which claims no conformance to PDF/UA. Returns whether that is new."""
        given = self._pdf.Root.get(Name.MarkInfo)
        info: dict[str, Any] = dict(given.items()) if isinstance(given, Dictionary) else {}
        wanted = {"/Marked": True} | ({"/UserProperties": True} if self.is_capclis else {})
        if self._top is None or all(info.get(name) is True for name in wanted):
            return False
        self._pdf.Root.MarkInfo = Dictionary(info | wanted)
        return True

    def _document(self) -> Element:
        if self._top is None:
            root = self._pdf.Root.StructTreeRoot = self._pdf.make_indirect(Dictionary(Type=Name.StructTreeRoot))
            self._top = Element(root, "", None, None)
        kids = self._top.kids
        if len(kids) == 1 and isinstance(kids[0], Dictionary) and kids[0].get(Name.S) == Name.Document:
            return Element(kids[0], "/Document", self._top, None)
        if kids:
            return self._top
        document = self.new("/Document", None, self._top)
        self._top.append(document.object)
        return document

    def new(self, role: str, page: pikepdf.Object | None, parent: Element) -> Element:
        """Not yet among its parent's kids."""
        made = self._pdf.make_indirect(Dictionary(Type=Name.StructElem, S=Name(role), P=parent.object))
        if page is not None:
            made.Pg = page
        self.elements.append(element := Element(made, role, parent, page))
        if role == "/Figure":
            self.figures.append(element)
        return element

    def _read(self, top: Element) -> None:
        roles, seen, waiting = top.object.get(Name.RoleMap, Dictionary()), set(), [(top, top.kids[::-1])]
        while waiting:
            parent, kids = waiting[-1]
            if not kids:
                waiting.pop()
                if parent.parent:
                    parent.parent.starts_on = parent.parent.starts_on or parent.starts_on
            elif content := parent.content_of(kid := kids.pop()):
                page = parent.page_of(kid) or content[0]
                self.owners[content[0]][content[1]] = self.last_on_page[page] = parent
                parent.starts_on = parent.starts_on or page
            elif isinstance(kid, Dictionary) and Name.S in kid and not (kid.is_indirect and kid.objgen in seen):
                seen.add(kid.objgen)
                self.elements.append(element := Element(kid, _role(kid, roles), parent, kid.get(Name.Pg, parent.page)))
                if element.role == "/Figure":
                    self.figures.append(element)
                waiting.append((element, element.kids[::-1]))
            elif isinstance(kid, Dictionary) and isinstance(named := kid.get(Name.Obj), pikepdf.Object):
                self.objects[named.objgen], parent.starts_on = parent, parent.starts_on or parent.page_of(kid)


def _role(element: pikepdf.Object, roles: pikepdf.Object) -> str:
    name = str(element.S)
    if name in WORD_FIGURES and text_of(element):
        return "/Figure"
    for _ in range(MAX_ROLE_STEPS):
        if name == "/Figure" or name not in roles:
            break
        name = str(roles[name])
    return name


def is_same(kid: object, element: pikepdf.Object) -> bool:
    return isinstance(kid, Dictionary) and kid.objgen == element.objgen
