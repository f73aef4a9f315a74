"""Write a copy of a Word file with new alt texts and captions. Only its main part changes."""

import re
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from lxml import etree

from capcli.documents.annotation import Changes, Task
from capcli.documents.manuscript.document import other_part
from capcli.documents.options import ReadOptions
from capcli.documents.word.drawings import Drawing, own_elements
from capcli.documents.word.package import Element, Package, attribute, find, find_all, name_of, open_package
from capcli.documents.word.paragraphs import Paragraph, read_paragraph
from capcli.errors import InputError

_KEEPS_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
_NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")
_PLACEHOLDER_LOOKS = ("highlight", "shd", "vertAlign", "rPrChange")


@dataclass(frozen=True)
class Places:
    """Of a figure's elements, counted through the main part."""

    drawings: Sequence[int]
    caption: int | None
    start: int
    """Where the caption's words start in its paragraph."""
    separator: str
    """What goes before them, where the label has nothing after it yet."""


@dataclass(frozen=True)
class WordWriter:
    source: str
    places: Mapping[str, Places]

    def write(self, changes: Changes, options: ReadOptions, target: Path) -> tuple[Task, ...]:
        with open_package(self.source) as package:
            main = package.main_part()
            root = package.xml(main)
            before = etree.tostring(root)
            self._change(list(root.iter()), changes)
            if etree.tostring(root) == before:
                shutil.copyfile(self.source, target)
            elif any(name.startswith("_xmlsignatures/") for name in package.archive.namelist()):
                raise InputError(self.source, "the Word file is signed, and a change would break its signature")
            else:
                _save(package, main, root, target)
        return ()

    def _change(self, elements: Sequence[Element], changes: Changes) -> None:
        for name, alt in changes.alt_texts.items():
            for count, place in enumerate(self.places[name].drawings):
                _set_alt_text(elements[place], _NOT_IN_XML.sub(" ", other_part(alt.label) if count else alt.text))
        for name, text in changes.captions.items():
            if (own := self.places[name]).caption is not None:
                for paragraph in _with_twins(read_paragraph(elements[own.caption], {})):
                    _set_caption(paragraph, own.start, own.separator + _NOT_IN_XML.sub(" ", text))


def _set_alt_text(drawing: Element, text: str) -> None:
    """Word keeps a picture's in two places, and a group's also in the form for older readers."""
    older = find_all(_fallback(drawing.getparent()), "pict")
    for each in (drawing, *older):
        if (properties := Drawing(each).properties) is not None:
            properties.set("descr" if name_of(each) == "drawing" else "alt", text)
    names = [each for each in own_elements(drawing) if name_of(each) == "cNvPr"]
    if len(names) == 1 and names[0].get("descr"):
        names[0].set("descr", text)


def _fallback(choice: Element | None) -> Element | None:
    return find(choice.getparent(), "Fallback") if choice is not None and name_of(choice) == "Choice" else None


def _with_twins(paragraph: Paragraph) -> list[Paragraph]:
    """A text box is stored twice, the second time for older readers."""
    older = _fallback(next(paragraph.element.iterancestors("{*}Choice"), None))
    twins = (read_paragraph(each, {}) for each in find_all(older, "/p"))
    return [paragraph, *(each for each in twins if each.text == paragraph.text)]


def _set_caption(paragraph: Paragraph, start: int, text: str) -> None:
    """The label keeps its fields and bookmarks. The new words get the looks of the old, or else of the paragraph."""
    element = paragraph.element
    word = element.tag.removesuffix("p") if isinstance(element.tag, str) else ""
    end = max(start, len(paragraph.text.rstrip()))
    # A picture under its caption may share the paragraph, and stays after the words with its line break.
    after = [piece for piece, at in paragraph.pieces if at >= end and name_of(piece) == "br"]
    after += [drawing for drawing, at in paragraph.drawings if at >= end]
    old = [(piece, at) for piece, at in paragraph.pieces if at + len(piece.text or " ") > start and piece not in after]
    looks = find(old[0][0].getparent(), "rPr") if old else None
    kept = [piece for piece, at in paragraph.pieces if at < start]
    for piece, at in old:
        if at < start:
            piece.text = (piece.text or "")[: start - at]
            piece.attrib.update(_KEEPS_SPACES)
        elif (holder := piece.getparent()) is not None:
            holder.remove(piece)
    _drop_emptied(element, kept[-1] if kept else None)
    run = etree.SubElement(element, f"{word}r")
    if (following := next((each for each in element.iter() if each in after), None)) is not None:
        _put_before(following, run)
    if looks is not None and looks.tag == f"{word}rPr":
        run.append(looks := deepcopy(looks))
        for each in [
            each for each in looks if name_of(each) in _PLACEHOLDER_LOOKS or each.get(f"{word}val") == "PlaceholderText"
        ]:
            looks.remove(each)
    etree.SubElement(run, f"{word}t", _KEEPS_SPACES).text = text


def _put_before(content: Element, run: Element) -> None:
    """What comes before the content in its own run is split off, and stays ahead."""
    holder = next(content.iterancestors("{*}r"), content)
    ahead = [each for each in takewhile(lambda each: content not in each.iter(), holder) if name_of(each) != "rPr"]
    if ahead:
        holder.addprevious(first := holder.makeelement(holder.tag))
        first.extend([*map(deepcopy, find_all(holder, "rPr")), *ahead])
    holder.addprevious(run)


def _drop_emptied(paragraph: Element, last_kept: Element | None) -> None:
    """The fields and formulas of the old words, which Word would fill again or show as empty boxes."""
    children = list(paragraph)
    first = 0 if last_kept is None else 1 + next(at for at, each in enumerate(children) if last_kept in each.iter())
    field: list[Element] = []
    for child in children[first:]:
        marks = [attribute(each, "fldCharType") for each in find_all(child, "fldChar")]
        field += [child] if name_of(child) == "r" and (field or "begin" in marks) else []
        kinds = [attribute(each, "fldCharType") for run in field for each in find_all(run, "fldChar")]
        if field and kinds.count("begin") == kinds.count("end"):
            _drop(paragraph, field)
            field = []
        elif name_of(child) in ("oMath", "sdt", "hyperlink", "fldSimple"):
            _drop(paragraph, [child])


def _drop(paragraph: Element, parts: Sequence[Element]) -> None:
    """But not the label's number, whose field may be empty until Word first counts it."""
    if not any(b"SEQ " in etree.tostring(part) or find(part, "/drawing") is not None for part in parts):
        for part in parts:
            paragraph.remove(part)


def _save(package: Package, main: str, root: Element, target: Path) -> None:
    text = etree.tostring(root.getroottree(), xml_declaration=True, encoding="UTF-8", standalone=True)
    with zipfile.ZipFile(target, "w") as copy:
        for part in package.archive.infolist():
            copy.writestr(deepcopy(part), text if part.filename == main else package.archive.read(part))
