"""Give every page text that can be used: its own, or else what OCR reads."""

from dataclasses import replace

import numpy as np

from capcli.documents.options import OcrEngine, ReadOptions
from capcli.documents.pdf.page.parts import Ink, Page
from capcli.documents.pdf.page.reader import PdfReader
from capcli.documents.pdf.page.scans import with_scan_read
from capcli.errors import InputError

FEW_LETTERS = 120  # of real text; a header or a stamp may be all that was not turned into shapes
PAGE_PIXELS = 900  # along the page: letters then stand apart, and a word's gap is two or three pixels
WORD_GAP = 7  # pixels
LINE_HEIGHTS = (5, 22)  # pixels
LINE_STROKES = 35  # that a level cut through a line of prose meets, at least; a label or a row of ticks has fewer
PROSE_LINES = 4


def readable_pages(reader: PdfReader, options: ReadOptions) -> list[Page]:
    pages = reader.pages()
    if not pages:
        raise InputError(reader.source, "the PDF is empty: it has no pages")
    textless = [page for page in pages if _may_be_outlined(page)]
    outlined = any(_shows_prose(page, reader) for page in textless[:3] if len(textless) >= len(pages) / 2)
    # Where the pages are outlines or gibberish, so is the caption on a page that has too little text to tell.
    garbled = sum(page.garbled for page in pages) >= len(pages) / 2
    unusable = {page.number for page in textless if outlined or (not page.lines and _shows_prose(page, reader))}
    unusable |= {page.number for page in pages if page.garbled or (garbled and _has_little_text(page, 3))}
    if options.ocr == OcrEngine.NONE:
        _check_readable(reader.source, pages, len(unusable))
        return [with_scan_read(page, reader, options) if page.scanned and page.hidden_text else page for page in pages]
    pages = [replace(page, scanned=True, hidden_text=False) if page.number in unusable else page for page in pages]
    return [with_scan_read(page, reader, options) if page.scanned else page for page in pages]


def _check_readable(source: str, pages: list[Page], unusable: int) -> None:
    # Among pages of text, a page that is one image is a figure. Where most are, the text is in them.
    if sum(page.scanned and not page.hidden_text for page in pages) > len(pages) / 2:
        raise InputError(source, "the pages are scans with no text layer: read it without --ocr none")
    if unusable > len(pages) / 2:
        raise InputError(source, "the text is drawn as shapes, or its fonts give gibberish: read it without --ocr none")


def _has_little_text(page: Page, times: int = 1) -> bool:
    return sum(len(line.text) for line in page.lines) < times * FEW_LETTERS


def _may_be_outlined(page: Page) -> bool:
    return not page.scanned and _has_little_text(page) and any(mark.ink is Ink.SHAPE for mark in page.marks)


def _shows_prose(page: Page, reader: PdfReader) -> bool:
    """Whether the paths of a page look like several long lines of text."""
    import cv2

    scale = PAGE_PIXELS / max(page.box.width, page.box.height)
    grey = np.array(reader.render(page, page.box, scale).convert("L"))
    for box in [*(mark.box for mark in page.marks if mark.ink is Ink.IMAGE), *(line.box for line in page.lines)]:
        x0, y0, x1, y1 = (max(0, round(side)) for side in box.moved(-page.box.x0, -page.box.y0).scaled(scale))
        grey[y0:y1, x0:x1] = 255
    ink = (grey < 160).astype(np.uint8)
    smeared = cv2.dilate(ink, np.ones((1, WORD_GAP), np.uint8))
    lines = 0
    for x, y, width, height, _ in np.asarray(cv2.connectedComponentsWithStats(smeared)[2])[1:].tolist():
        if LINE_HEIGHTS[0] <= height <= LINE_HEIGHTS[1] and width > 2 * LINE_STROKES:
            strokes = (np.diff(ink[y : y + height, x : x + width].astype(np.int8)) > 0).sum(axis=1)
            # Few letters rise or fall, which tells text from a row of markers.
            lines += strokes.max() >= LINE_STROKES and 0 < min(strokes[0], strokes[-1]) < strokes.max() / 2
    return lines >= PROSE_LINES
