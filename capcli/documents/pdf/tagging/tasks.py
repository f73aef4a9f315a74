"""What only a person, or the program that made the PDF, can still do for it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator

import pikepdf
from pikepdf import Array, Dictionary, Name

from capcli.documents.annotation import Task
from capcli.documents.pdf.tagging.alt import UNDESCRIBED, text_of
from capcli.documents.pdf.tagging.content import StreamKey
from capcli.documents.pdf.tagging.links import annotations_of
from capcli.documents.pdf.tagging.parts import Outline, Role
from capcli.documents.pdf.tagging.pieces import forms_of, named_resources
from capcli.documents.pdf.tagging.repairs import says_what_it_heads
from capcli.documents.pdf.tagging.tree import WORD_FIGURES, Element, Tree

FONT_FILES = ("/FontFile", "/FontFile2", "/FontFile3")


def remaining_tasks(pdf: pikepdf.Pdf, tree: Tree, outline: Outline, newly_tagged: Collection[int]) -> Iterator[Task]:
    numbers: dict[StreamKey | None, int] = {page.obj.objgen: number for number, page in enumerate(pdf.pages, 1)}

    def pages_of(elements: Iterable[Element]) -> set[int]:
        """0 for an element that names no page."""
        return {numbers.get(each.starts_on or each.page_of(), 0) for each in elements}

    def pages_where(test: Callable[[pikepdf.Object], bool]) -> list[int]:
        return [number for number, page in enumerate(pdf.pages, 1) if test(page.obj)]

    def with_role(*roles: str) -> list[Element]:
        return [each for each in tree.elements if each.role in roles]

    fonts = {page.obj.objgen: list(_fonts(page.obj, set())) for page in pdf.pages}
    with_headers = {each.within("/Table") for each in with_role("/TH") if says_what_it_heads(each)}
    unscoped = [each for each in with_role("/TH") if not says_what_it_heads(each)]
    pictures = [*tree.figures, *filter(_is_other_picture, tree.elements)]
    found: dict[str, Iterable[int]] = {
        "Describe the figures and pictures that have no alt text": pages_of(filter(_is_silent, pictures)),
        "Check that the pictures taken for logos tell nothing, since they are not read": (
            set(outline.pages_with(Role.LOGO)).intersection(newly_tagged)
        ),
        "Add a text layer to the scanned pages, with an OCR program": outline.without_text,
        "Tag the rows and cells of the tables, and the lines of listings, which are read as plain text": (
            set(outline.pages_with(Role.TABLE)) - pages_of(with_role("/TD", "/TH"))
        ),
        "Mark the tables' header cells and their scope": pages_of(
            [*(each for each in with_role("/Table") if each not in with_headers), *unscoped]
        ),
        "Tag and describe the formulas, which are read symbol by symbol": (
            (set(outline.pages_with(Role.FORMULA)) - pages_of(with_role("/Formula")))
            | pages_of(filter(_is_silent, with_role("/Formula")))
        ),
        "Tag the headings": () if tree.has_headings else outline.pages_with(Role.HEADING),
        "Put the headings' levels in order": pages_of(_skipping(tree)),
        "Describe the form fields, comments and links that have no description": pages_where(
            lambda page: not all(each.is_described for each in annotations_of(pdf, page))
        ),
        "Embed the fonts, in the program that made the PDF": pages_where(
            lambda page: not all(map(_is_embedded, fonts[page.objgen]))
        ),
        "Check the text in fonts that do not say which letters they show": pages_where(
            lambda page: any(map(_lacks_letters, fonts[page.objgen]))
        ),
    }
    for text, given in found.items():
        if pages := set(given):
            yield Task(text, tuple(sorted(pages - {0})))
    if pdf.is_encrypted and not pdf.allow.accessibility:
        yield Task("Allow screen readers in the PDF's permissions")
    yield Task("Listen to the reading order, the headings and the alt text, and tag any lists and footnotes")


def _is_other_picture(element: Element) -> bool:
    return element.object.get(Name.T) == UNDESCRIBED or (str(element.object.S) in WORD_FIGURES and bool(element.kids))


def _is_silent(element: Element) -> bool:
    """Neither it nor an element around it has a text."""
    return not any(text_of(each.object) or Name.ActualText in each.object for each in element.ancestry())


def _skipping(tree: Tree) -> Iterator[Element]:
    last = 0
    for element in (each for each in tree.elements if re.fullmatch(r"/H\d", each.role)):
        if (level := int(element.role[2:])) > last + 1:
            yield element
        last = level


def _fonts(holder: pikepdf.Object, seen: set[StreamKey]) -> Iterator[pikepdf.Object]:
    yield from named_resources(holder, Name.Font)
    for form in forms_of(holder):
        if form.objgen not in seen:
            seen.add(form.objgen)
            yield from _fonts(form, seen)


def _is_embedded(font: pikepdf.Object) -> bool:
    parts = font.get(Name.DescendantFonts)
    inner = parts[0] if isinstance(parts, Array) and len(parts) else font
    facts = inner.get(Name.FontDescriptor) if isinstance(inner, Dictionary) else None
    return font.get(Name.Subtype) == Name.Type3 or (
        isinstance(facts, Dictionary) and any(key in facts for key in FONT_FILES)
    )


def _lacks_letters(font: pikepdf.Object) -> bool:
    """Other fonts mostly tell them by their glyphs' names."""
    is_numbered = font.get(Name.Subtype) == Name.Type3 or font.get(Name.Encoding) == Name("/Identity-H")
    return is_numbered and Name.ToUnicode not in font
