"""The text inside a figure: from the PDF where it is there, else by OCR."""

import re
from collections.abc import Iterable
from dataclasses import replace

from capcli.documents.options import OcrEngine, ReadOptions
from capcli.documents.pdf.analysis import Found
from capcli.documents.pdf.context.mentions import without_caption
from capcli.documents.pdf.page.parts import SOFT_HYPHEN, Ink
from capcli.documents.sheet import Sheet
from capcli.records import Figure
from capcli.text.labels import parse_label

IMAGE_SHARE = 0.25  # of a figure; smaller images are icons and colour bars
ENOUGH_LINES = 8  # a figure with this many lines of real text has its labels as text
OUTLINED_LETTERS = 12  # small shapes that suggest text drawn as outlines
LETTER_SIZE = 0.06  # of a figure's longer side, at most


def typeset_text(figure: Found) -> tuple[str, ...]:
    lines = sorted(
        figure.lines, key=lambda line: (round(line.box.turned(figure.turn).y1), line.box.turned(figure.turn).x0)
    )
    return merged((line.text.replace(SOFT_HYPHEN, "-") for line in lines), figure.caption)


def needs_ocr(figure: Found) -> bool:
    """Whether the figure may hold words that the PDF has only as pixels or outlines."""
    if figure.page.scanned:
        return figure.page.hidden_text and not figure.lines
    box = figure.box
    marks = [mark for mark in figure.page.marks if mark.box.share_in(box) > 0.3]
    worded = [line for line in figure.lines if not re.match(r"\(?[a-zA-Z](?:\)|$)", line.text)]
    if len(worded) >= ENOUGH_LINES:
        return False
    if sum(mark.box.area for mark in marks if mark.ink is Ink.IMAGE) > IMAGE_SHARE * box.area:
        return True
    small = LETTER_SIZE * max(box.width, box.height)
    letters = sum(mark.ink is Ink.SHAPE and min(mark.box.width, mark.box.height) < small for mark in marks)
    return letters >= OUTLINED_LETTERS and len(worded) < ENOUGH_LINES / 2


def with_ocr(figure: Figure, sheet: Sheet, options: ReadOptions) -> Figure:
    """With the words that only its pixels hold. Reading the panels of the same sheet takes no second OCR."""
    if options.ocr == OcrEngine.NONE:
        return figure
    from capcli.documents.ocr.figures import scan_of

    texts = [*(word.text for word in scan_of(sheet, options).words), *figure.ocr]
    return replace(figure, ocr=merged(texts, figure.original_caption))


def merged(texts: Iterable[str], caption: str | None) -> tuple[str, ...]:
    """Each text once, without stray symbols or a caption that is part of the picture."""
    distinct: dict[str, str] = {}
    for text in texts:
        quoted = caption and len(text.split()) > 5 and text.casefold() in caption.casefold()
        if re.search(r"\w", text) and not quoted and not parse_label(text):
            distinct.setdefault(text.replace(" ", "").casefold(), text)
    return without_caption(distinct.values(), caption)
