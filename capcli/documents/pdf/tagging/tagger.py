"""Tag a PDF page by page, and fill in its figures' alt text."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import pikepdf
import pypdfium2 as pdfium
from pikepdf import Name

from capcli.documents.annotation import AltText, Replacing
from capcli.documents.pdf.tagging import alt
from capcli.documents.pdf.tagging.links import Annotation, Describer, annotations_of, is_tagged
from capcli.documents.pdf.tagging.matching import heading_elements
from capcli.documents.pdf.tagging.page import PageTags
from capcli.documents.pdf.tagging.parts import Outline, Role
from capcli.documents.pdf.tagging.pieces import PagePieces
from capcli.documents.pdf.tagging.probe import texts_within
from capcli.documents.pdf.tagging.tree import Element, Tree
from capcli.text.language import language_of


class Tagger:
    """`shown` is the same file, as PDFium reads it."""

    def __init__(self, pdf: pikepdf.Pdf, shown: pdfium.PdfDocument, texts: Mapping[str, AltText]) -> None:
        self._pdf, self._shown, self._texts, self._describer = pdf, shown, texts, Describer(pdf)
        self._elements: dict[str, list[Element]] = {}
        self._headings: dict[Element, int] = {}
        self._last: Element | None = None
        self.tree = Tree(pdf)
        self.is_changed = False
        self.redrawn: list[int] = []
        """The pages whose instructions were written again."""
        self.newly_tagged: list[int] = []

    def tag_pages(self, outline: Outline, unsplit: Collection[int]) -> None:
        """On the pages that are `unsplit`, a link gets only the runs of text that lie wholly in it."""
        for number, page in enumerate(self._pdf.pages, 1):
            annotations = list(annotations_of(self._pdf, page.obj))
            self._describe(number, [each for each in annotations if not each.is_described])
            if annotations and page.obj.get(Name.Tabs) != Name.S:
                page.obj.Tabs, self.is_changed = Name.S, True
            untagged = [each for each in annotations if not is_tagged(each, self.tree)]
            self._tag(number, page.obj, outline, untagged, number not in unsplit)
            self._last = self.tree.last_on_page.get(page.obj.objgen, self._last)
        self.is_changed |= self.tree.promote(self._headings)

    def fill(self, replacing: Replacing, language: str | None) -> bool:
        """Whether any text is new. A figure may have an element for each panel, and an element two figures."""
        wanted, parts = defaultdict(list), dict[Element, list[AltText]]()
        for name, text in self._texts.items():
            free = [each for each in self._elements[name] if alt.gives_way(each.object, replacing)]
            for element in free[:1]:
                wanted[element].append(text)
            part = f"Another part of figure {text.label}." if text.label else "Another part of the same figure."
            parts |= {element: [replace(text, text=part, long_description=None)] for element in free[1:]}
        written = [
            element for element, some in (parts | wanted).items() if alt.write_text(element.object, _as_one(some))
        ]
        # Models write English, which another language's voice would garble.
        for element in written if language and not language.lower().startswith("en") else ():
            if language_of(str(element.object.Alt)) == "en":
                element.object.Lang = "en"
            elif element.object.get(Name.Lang) == "en":
                del element.object.Lang
        return bool(written)

    def _describe(self, number: int, annotations: Sequence[Annotation]) -> None:
        texts = texts_within(self._shown, number, [each.box for each in annotations]) if annotations else []
        for annotation, text in zip(annotations, texts, strict=True):
            self.is_changed |= self._describer.describe(annotation, text)

    def _tag(
        self, number: int, page: pikepdf.Object, outline: Outline, untagged: Sequence[Annotation], may_split: bool
    ) -> None:
        pieces, slots = PagePieces(self._pdf, self.tree, page, outline.aside[number]), outline.pages[number]
        headings = [] if self.tree.had_headings else [slot for slot in slots if slot.role is Role.HEADING]
        if pieces.is_in_order and not (untagged or headings) and not any(slot.role is Role.FIGURE for slot in slots):
            return
        pieces.locate([slot.box for slot in slots])
        self._headings |= heading_elements(pieces, headings)
        if may_split:
            pieces.split_at([each.box for each in untagged if each.role == "/Link"])
        tags = PageTags(self._pdf, self.tree, pieces, slots)
        if tags.tag(self._texts, untagged, self._last):
            self.redrawn.append(number)
        if tags.holder:
            self._last = tags.holder
            self.newly_tagged.append(number)
        self.is_changed |= bool(untagged or self.redrawn)
        self._elements |= tags.elements


def _as_one(texts: Sequence[AltText]) -> AltText:
    long = " ".join(each.long_description for each in texts if each.long_description)
    return replace(texts[0], text=" ".join(each.text for each in texts), long_description=long or None)
