"""Give what a Word file holds in the form that all sources share."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from capcli.documents.front_matter import FrontMatter
from capcli.documents.identity import identify_document, pdf_beside
from capcli.documents.manuscript.context import reference_mark, unmarked
from capcli.documents.manuscript.document import Entry, Manuscript
from capcli.documents.word.captions import Caption
from capcli.documents.word.colours import Theme
from capcli.documents.word.copy import Places, WordWriter
from capcli.documents.word.package import Package
from capcli.documents.word.painting import Painter
from capcli.documents.word.pairing import Found, find_figures
from capcli.documents.word.paragraphs import Paragraph, read_paragraphs, read_styles
from capcli.records import Figure, figure_id


def read_word(package: Package) -> Manuscript:
    source, main = package.source, package.main_part()
    root, document = package.xml(main), identify_document(Path(source))
    found, prose = find_figures(list(read_paragraphs(root, read_styles(package, main))))
    painter = Painter(package, package.relations(main), Theme.of(package, main))
    order, separator = {element: place for place, element in enumerate(root.iter())}, _usual_separator(found)
    entries, places = [], {}
    for count, each in enumerate(found, 1):
        caption, label = each.caption, each.caption.label if each.caption else None
        figure = Figure(
            id=figure_id(document, 1, count),
            document=document,
            source=source,
            label=(label and label.number) or None,
            original_caption=(caption and caption.text) or None,
            original_alt_text=next(filter(None, (drawing.alt_text for drawing in each.drawings)), None),
            panels=painter.panels(each.drawings),
        )
        draw, key = partial(painter.draw, each.rows), label.key if label else None
        entries.append(Entry(figure, key, each.paragraph, draw, bool(each.rows), bool(caption and caption.is_alone)))
        places[figure.id] = Places(
            [order[drawing.element] for drawing in each.drawings],
            order[caption.paragraph.element] if caption else None,
            caption.start if caption else 0,
            _separator(caption, separator) if caption else "",
        )
    targets = {name: at for at, each in enumerate(found) if each.caption for name in each.caption.bookmarks}
    paragraphs = [_marked(each, targets) if not re.match("heading|title", each.styles) else "" for each in prose]
    return Manuscript(entries, paragraphs, _front_matter(prose), WordWriter(source, places), pdf_beside(Path(source)))


def _marked(paragraph: Paragraph, targets: Mapping[str, int]) -> str:
    text = paragraph.text
    for field in sorted(paragraph.fields, key=lambda field: -field.end):
        if field.kind in ("REF", "HYPERLINK") and field.name in targets:
            end = len(text[: field.end].rstrip(" .:"))
            text = text[:end] + reference_mark(targets[field.name]) + text[end:]
    return " ".join(text.split())


def _usual_separator(found: Sequence[Found]) -> str:
    labels = (each.caption.label for each in found if each.caption and each.caption.text)
    marks = Counter(label.separator for label in labels if label)
    mark = marks.most_common(1)[0][0] if marks else "."
    return f"{mark} " if mark in ("", ".", ":") else f" {mark} "


def _separator(caption: Caption, usual: str) -> str:
    before = caption.paragraph.text[: caption.start]
    if caption.text or not before:
        return ""
    return " " if caption.label and caption.label.separator else usual


def _front_matter(prose: Sequence[Paragraph]) -> FrontMatter:
    texts = [unmarked(each.text) for each in prose]
    title = next(
        (text for text, each in zip(texts, prose, strict=True) if re.match(r"(?:paper ?)?title\b", each.styles)), None
    )
    for text, following, paragraph in zip(texts, [*texts[1:], ""], prose, strict=False):
        if heading := re.match(r"(?i)abstract\s*(?:$|[.:—–-]\s*)", text):
            return FrontMatter(title, text[heading.end() :] or (following if following.endswith(".") else None))
        if paragraph.styles.startswith("abstract"):
            return FrontMatter(title, text)
    return FrontMatter(title)
