"""Give a scanned page the lines and marks that a typeset page has, from its pixels."""

from dataclasses import replace
from statistics import median

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capcli.documents.ocr import Reading, read_text
from capcli.documents.options import ReadOptions
from capcli.documents.pdf.page.graphics import is_thin
from capcli.documents.pdf.page.parts import Ink, Line, Mark, Page
from capcli.documents.pdf.page.reader import PdfReader, main_turn
from capcli.geometry import Box

PAGE_PIXELS = 1_500  # along the page: 9-point print is then 17 pixels high, which OCR reads well
INK_CONTRAST = 45  # grey levels below the paper; stains and show-through are fainter
DUST = 4  # pixels; a lone blot no larger than this is dirt
EDGE = 0.02  # of the page: where a scanner leaves its shadow
LETTER_WIDTH = 0.47  # ems, on average, with spaces
SIZE_SPREAD = 0.22  # sizes guessed from pixels scatter this much around the true one


def with_scan_read(page: Page, reader: PdfReader, options: ReadOptions) -> Page:
    """The page with its ink as marks and, if it has no text layer, the lines that OCR reads."""
    scale = PAGE_PIXELS / max(page.box.width, page.box.height)
    image = reader.render(page, page.box, scale)
    if not page.hidden_text:
        readings = read_text(image, options)
        if _is_sideways(readings):
            page, image, readings = _upright(page, image, options)
        page = replace(page, lines=tuple(_line(reading, page.box, scale) for reading in readings))
    marks = _marks(np.asarray(image.convert("L")), page, scale)
    page = replace(page, lines=_one_size(page.lines), marks=marks)
    return page.turned(main_turn(page.lines, 0))


def _is_sideways(readings: list[Reading]) -> bool:
    return sum(len(text) * (1 if box.height > box.width else -1) for text, box in readings) > 0


def _upright(page: Page, image: Image.Image, options: ReadOptions) -> tuple[Page, Image.Image, list[Reading]]:
    """OCR reads a line either way up, so the ragged ends of the lines tell which way is right."""
    tries = []
    for turn in (1, 3):
        turned = image.rotate(-90 * turn, expand=True)
        tries.append((page.turned(turn), turned, read_text(turned, options)))
    return max(tries, key=lambda each: _flush_left(each[2]))


def _flush_left(readings: list[Reading]) -> int:
    boxes = [box for _, box in readings]
    return sum(abs(a.x0 - b.x0) < a.height / 2 for a in boxes for b in boxes)


def _line(reading: Reading, sheet: Box, scale: float) -> Line:
    text, box = reading.text, reading.box.scaled(1 / scale).moved(sheet.x0, sheet.y0)
    turn = int(len(text) > 2 and box.height > 1.5 * box.width)
    upright = box.turned(turn)
    # A skewed line has a tall box, so a long line's size is better told from its length.
    size = upright.width / len(text) / LETTER_WIDTH if len(text) > 20 else 0.8 * upright.height
    size = max(round(min(size, 1.2 * upright.height), 1), 0.1)
    upright = upright._replace(y0=upright.centre_y - 0.5 * size, y1=upright.centre_y + 0.5 * size)
    return Line(text, upright.turned(-turn), size, upright.centre_y + 0.25 * size, turn=turn)


def _one_size(lines: tuple[Line, ...]) -> tuple[Line, ...]:
    long = [line.size for line in lines if len(line.text) > 30]
    body = median(long) if long else 0
    sized = (line._replace(size=body) if abs(line.size - body) < SIZE_SPREAD * body else line for line in lines)
    return tuple(line._replace(font="", first_font="") for line in sized)


def _marks(grey: NDArray[np.uint8], page: Page, scale: float) -> tuple[Mark, ...]:
    import cv2

    ink = (grey < np.percentile(grey[::4, ::4], 80) - INK_CONTRAST).astype(np.uint8)
    for line in page.lines:
        x0, y0, x1, y1 = line.box.padded(0.3 * line.size).moved(-page.box.x0, -page.box.y0).scaled(scale)
        ink[max(0, round(y0)) : max(0, round(y1)), max(0, round(x0)) : max(0, round(x1))] = 0
    inside = page.box.padded(-EDGE * min(page.box.width, page.box.height))
    marks = []
    for x, y, width, height, area in np.asarray(cv2.connectedComponentsWithStats(ink)[2])[1:].tolist():
        box = Box(x, y, x + width, y + height).scaled(1 / scale).moved(page.box.x0, page.box.y0)
        solid = area > 0.3 * width * height
        if max(width, height) > DUST and (box.share_in(inside) == 1 or (solid and box.share_in(inside) > 0.8)):
            marks.append(Mark(box, Ink.RULE if is_thin(box) else Ink.SHAPE))
    return tuple(marks)
