import io

import numpy as np
import pypdfium2
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from capcli.documents.ocr import read_text
from capcli.documents.options import ReadOptions

LINES = [
    "We measured the response of each sample under the same conditions, and repeated every trial on five days to",
    "rule out drift. We measured the response of each sample under the same conditions, and repeated every trial",
]


@pytest.mark.slow
@pytest.mark.parametrize("degrees", [0.6, 180])
def test_long_lines_are_read_either_way_up(degrees):
    pdf = io.BytesIO()
    page = Canvas(pdf, pagesize=(612, 100))
    page.setFont("Helvetica", 10)
    for row, line in enumerate(LINES):
        page.drawString(40, 60 - 12 * row, line)
    page.save()
    with pypdfium2.PdfDocument(pdf.getvalue()) as document:
        image = document[0].render(scale=1.9).to_pil().convert("RGB")
    pixels = np.asarray(image.rotate(degrees, Image.Resampling.BICUBIC, fillcolor="white"))
    grain = np.random.default_rng(0).normal(5, 4, (*pixels.shape[:2], 1))
    scan = Image.fromarray((0.9 * pixels + grain).clip(0, 255).astype(np.uint8))
    assert {reading.text for reading in read_text(scan, ReadOptions())} == set(LINES)
