"""Render a figure: to find where its ink ends, and to cut it out."""

import io

import numpy as np
from PIL import Image, ImageDraw

from capcli.documents.pdf.analysis import Found
from capcli.documents.pdf.page.parts import Ink
from capcli.documents.pdf.page.reader import PdfReader
from capcli.geometry import Box

CROP_SCALE = 200 / 72  # pixels per point
CROP_SIDE = 1_600  # pixels at most, so that a poster's figure costs no more than a paper's
TRIM_SIDE = 300  # pixels along a figure when looking for its edges
PAPER = 246  # grey levels from here up are blank, with room for JPEG's noise
EDGE = 2.0  # points; an image this near to a region's side sets that side


def tight_box(figure: Found, reader: PdfReader) -> Box:
    """The figure's box without the blank margins of its images. Paths and text are tight already."""
    box, inner = figure.box, figure.box.padded(-EDGE)
    images = (mark.box for mark in figure.page.marks if mark.ink is Ink.IMAGE and mark.box.gap(box) < 0)
    if not any(image.share_in(inner) < 1 for image in images):
        return box
    scale = TRIM_SIDE / max(box.width, box.height)
    rows, columns = np.nonzero(np.asarray(render(figure, reader, scale, 0)).min(axis=2) < PAPER)
    if not len(rows):
        return box
    ink = Box(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)
    return ink.scaled(1 / scale).moved(box.x0, box.y0).clipped(box) or box


def crop_scale(box: Box) -> float:
    return min(CROP_SCALE, CROP_SIDE / max(box.width, box.height))


def render(figure: Found, reader: PdfReader, scale: float, turn: int) -> Image.Image:
    """The figure's pixels. A caption that is set into its corner is painted out."""
    image = reader.render(figure.page, figure.box, scale, turn)
    origin = figure.box.turned(turn)
    blocks = (block for caption in figure.captions if caption.page == figure.page.number for block in caption.blocks)
    for line in (line for block in blocks for line in block.lines if line.box.gap(figure.box) < 0):
        place = line.box.turned(turn).moved(-origin.x0, -origin.y0).scaled(scale).padded(1)
        ImageDraw.Draw(image).rectangle(place, fill="white")
    return image


def png_bytes(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()
