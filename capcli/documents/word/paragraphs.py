"""The paragraphs of a Word document as they read with all tracked changes accepted."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from capcli.documents.word.package import Element, Package, attribute, find, find_all, is_on, name_of, value

_NOT_SHOWN = ("del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr")
_DRAWINGS = ("drawing", "pict", "object")
_CHARACTERS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_GREEK_KEYS = "abcdefghijklmnopqrstuvwxyzDFGLPQSWXY\xb1\xb4\xa3\xb3\xb0\xae\xbb"
_SYMBOL_FONT = dict(zip(_GREEK_KEYS, "αβχδεφγηιϕκλμνοπθρστυϖωξψζΔΦΓΛΠΘΣΩΞΨ±×≤≥°→≈", strict=True))
_FIELD = re.compile(r'\s*(?P<kind>\w+)\s+(?:\\l\s+)?"?(?P<name>[^\s"\\]*)')


@dataclass
class Field:
    kind: str
    name: str
    start: int
    end: int
    """Of its result, in the paragraph's text."""


@dataclass(eq=False)
class Paragraph:
    element: Element
    styles: str
    """The names of its style and of those that this is based on, in lower case."""
    is_numbered: bool
    text_box: Element | None = None
    """The drawing that it is in."""
    text: str = ""
    pieces: list[tuple[Element, int]] = field(default_factory=list)
    """The elements that the text comes from, each with where its own starts."""
    fields: list[Field] = field(default_factory=list)
    bookmarks: list[str] = field(default_factory=list)
    drawings: list[tuple[Element, int]] = field(default_factory=list)


@dataclass(frozen=True)
class Style:
    names: str = ""
    is_numbered: bool = False


def read_styles(package: Package, main: str) -> dict[str, Style]:
    part = package.part_of_kind(main, "styles")
    stored = {attribute(each, "styleId") or "": each for each in find_all(package.xml(part) if part else None, "style")}
    styles = {}
    for name in stored:
        chain = [name]
        while (base := value(stored[chain[-1]], "basedOn")) and base in stored and base not in chain:
            chain.append(base)
        names = ";".join((value(stored[each], "name") or each).lower() for each in chain)
        styles[name] = Style(names, any(find(stored[each], "pPr/numPr") is not None for each in chain))
    return styles


def read_paragraphs(holder: Element, styles: Mapping[str, Style]) -> Iterator[Paragraph]:
    """In the file's order. Those of a text box follow the one that it is anchored in."""
    for child in holder:
        name = name_of(child)
        if name == "p":
            paragraph = read_paragraph(child, styles)
            yield paragraph
            for drawing, _ in paragraph.drawings:
                for inner in (inner for box in text_boxes(drawing) for inner in read_paragraphs(box, styles)):
                    inner.text_box = drawing
                    yield inner
        elif name not in _NOT_SHOWN and find(child, "trPr/del") is None:
            yield from read_paragraphs(child, styles)


def text_boxes(drawing: Element) -> Iterator[Element]:
    for child in drawing:
        if name_of(child) == "txbxContent":
            yield child
        elif name_of(child) not in _NOT_SHOWN:
            yield from text_boxes(child)


def read_paragraph(element: Element, styles: Mapping[str, Style]) -> Paragraph:
    name = value(element, "pPr/pStyle") or ""
    style, own_list = styles.get(name, Style(name.lower())), value(element, "pPr/numPr/numId")
    paragraph = Paragraph(element, style.names, style.is_numbered if own_list is None else own_list != "0")
    _Reader(paragraph).read(element)
    return paragraph


class _Reader:
    def __init__(self, paragraph: Paragraph) -> None:
        self._paragraph = paragraph
        self._fields: list[tuple[list[str], int]] = []
        """Those that have begun, each with its instruction and where its result starts."""

    def read(self, holder: Element) -> None:
        paragraph = self._paragraph
        for child in holder:
            name, start = name_of(child), len(paragraph.text)
            if name in _DRAWINGS:
                paragraph.drawings.append((child, start))
            elif text := _text_of(child):
                paragraph.pieces.append((child, start))
                paragraph.text += text
            elif name in ("fldChar", "instrText"):
                self._field_part(child)
            elif name == "bookmarkStart":
                paragraph.bookmarks.append(attribute(child, "name") or "")
            elif name not in _NOT_SHOWN and not is_on(find(child, "rPr/vanish") if name == "r" else None):
                self.read(child)
                anchor = attribute(child, "anchor") if name == "hyperlink" else None
                self._add_field(f"REF {anchor}" if anchor else attribute(child, "instr") or "", start)

    def _field_part(self, part: Element) -> None:
        kind = attribute(part, "fldCharType")
        if kind == "begin":
            self._fields.append(([], len(self._paragraph.text)))
        elif self._fields and kind == "end":
            instruction, start = self._fields.pop()
            self._add_field("".join(instruction), start)
        elif self._fields:
            self._fields[-1][0].append(part.text or "")

    def _add_field(self, instruction: str, start: int) -> None:
        if found := _FIELD.match(instruction):
            self._paragraph.fields.append(Field(found["kind"].upper(), found["name"], start, len(self._paragraph.text)))


def _text_of(element: Element) -> str:
    name = name_of(element)
    if name == "sym":
        code = attribute(element, "char") or ""
        is_known = attribute(element, "font") == "Symbol" and re.fullmatch(r"[0-9A-Fa-f]{2,4}", code)
        return _SYMBOL_FONT.get(chr(int(code[-2:], 16)), "") if is_known else ""
    return (element.text or "") if name == "t" else _CHARACTERS.get(name, "")
