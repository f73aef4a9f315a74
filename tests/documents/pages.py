"""Read a file in this process, and draw pages for it to read."""

from pathlib import Path

import numpy as np
from PIL import Image
from reportlab.lib.utils import ImageReader, simpleSplit

from capcli.documents.opening import open_document
from capcli.documents.options import OcrEngine, ReadOptions
from tests.helpers import FILLER

CASES = Path(__file__).parents[1] / "data" / "cases"


def read(path, ocr=OcrEngine.NONE, crop=False):
    with open_document(str(path), ReadOptions(ocr=ocr)) as document:
        return [document.complete(figure, crop=True, ocr=True) if crop else figure for figure in document.figures]


def overlap(a, b):
    shared = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    return shared / (sum((box[2] - box[0]) * (box[3] - box[1]) for box in (a, b)) - shared)


def prose(page, top, text=FILLER * 5):
    page.setFillColorRGB(0, 0, 0)
    page.setFont("Times-Roman", 10)
    for row, line in enumerate(simpleSplit(text, "Times-Roman", 10, 468)):
        page.drawString(72, top - 12 * row, line)


def chart(page, x=180, y=415, width=250, height=160):
    page.rect(x, y, width, height)
    page.setFillColorRGB(0.2, 0.4, 0.8)
    for place in range(5):
        page.rect(x + width * (0.06 + 0.18 * place), y, 0.12 * width, height * (0.2 + 0.15 * place), fill=True)
    page.setFillColorRGB(0, 0, 0)


def photograph():
    blots = np.random.default_rng(0).integers(0, 255, (12, 18, 3), np.uint8)
    return ImageReader(Image.fromarray(blots).resize((180, 120), Image.Resampling.BICUBIC))
