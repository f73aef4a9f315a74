"""Stamp papers with watermarks, and compare their figures with those of the clean files."""

import io
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import pikepdf
import typer
from matplotlib.path import Path as Outline
from matplotlib.textpath import TextPath
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from capcli.documents.opening import open_document
from capcli.documents.options import OcrEngine, ReadOptions
from capcli.records import Figure

WORDS = ("DRAFT", "For Peer Review", "CONFIDENTIAL", "Accepted Manuscript", "Preprint - not reviewed", "RETRACTED")
PAINTS = ((0.8, 0.8, 0.8, 1.0), (0.0, 0.0, 0.0, 0.2), (0.9, 0.1, 0.1, 0.35), (0.2, 0.4, 0.9, 0.25), (0.8, 0, 0, 0.7))
SAME_BOX = 1.0  # points


class Form(StrEnum):
    TEXT = "text"
    OUTLINES = "outlines"
    IMAGE = "image"


@dataclass(frozen=True)
class Watermark:
    form: Form
    words: str = WORDS[0]
    paint: tuple[float, float, float, float] = PAINTS[0]
    degrees: int = 45
    width: float = 0.8
    """As a share of the page's."""
    over: bool = False
    tiled: bool = False

    @classmethod
    def drawn_by(cls, chance: random.Random, form: Form) -> "Watermark":
        words, paint, degrees = chance.choice(WORDS), chance.choice(PAINTS), chance.choice((0, 30, 45, 55, -45, 90))
        return cls(form, words, paint, degrees, chance.uniform(0.5, 0.9), chance.random() < 0.5, chance.random() < 0.2)


def stamp(source: Path, target: Path, watermark: Watermark) -> Path:
    with pikepdf.open(source) as pdf:
        box = pikepdf.Rectangle(pdf.pages[0].mediabox)
        with pikepdf.open(_sheet(watermark, box.width, box.height)) as sheet:
            form = pdf.copy_foreign(sheet.pages[0].as_form_xobject())
            for page in pdf.pages:
                (page.add_overlay if watermark.over else page.add_underlay)(form, None)
            pdf.save(target)
    return target


def _sheet(mark: Watermark, width: float, height: float) -> io.BytesIO:
    file = io.BytesIO()
    page = Canvas(file, pagesize=(width, height))
    across, down = (3, 4) if mark.tiled else (1, 1)
    for index in range(across * down):
        page.saveState()
        page.translate(width * (index % across + 0.5) / across, height * (index // across + 0.5) / down)
        page.rotate(mark.degrees)
        _write(page, mark, mark.width * width / across)
        page.restoreState()
    page.save()
    file.seek(0)
    return file


def _write(page: Canvas, mark: Watermark, width: float) -> None:
    size = width / page.stringWidth(mark.words, "Helvetica-Bold", 1)
    page.translate(-width / 2, -size / 3)
    if mark.form is Form.IMAGE:
        font = ImageFont.load_default(80)
        image = Image.new("RGBA", (round(font.getlength(mark.words)), 100))
        ImageDraw.Draw(image).text((0, 0), mark.words, tuple(round(255 * part) for part in mark.paint), font)
        page.drawImage(ImageReader(image), 0, 0, width, size, mask="auto")
        return
    page.setFillColorRGB(*mark.paint)
    if mark.form is Form.TEXT:
        page.setFont("Helvetica-Bold", size)
        page.drawString(0, 0, mark.words)
        return
    path = page.beginPath()
    for outline in Outline.to_polygons(TextPath((0, 0), mark.words, size)):
        first, *others = (tuple(point) for point in outline)
        path.moveTo(*first)
        for point in others:
            path.lineTo(*point)
    page.drawPath(path, stroke=False, fill=True)


def figures_of(path: Path) -> tuple[Figure, ...]:
    with open_document(str(path), ReadOptions(ocr=OcrEngine.NONE)) as document:
        return document.figures


def is_same(a: Figure, b: Figure) -> bool:
    moved = max(abs(one - other) for one, other in zip(a.bbox or (), b.bbox or (), strict=True))
    texts = [(each.page, each.label, each.original_caption, each.mentions, each.ocr) for each in (a, b)]
    return moved <= SAME_BOX and texts[0] == texts[1]


def main(folders: list[Path], seed: int = 0) -> None:
    """Each paper gets a random watermark in each form. Exits 1 if a figure, a box or a text differs."""
    tally = Counter[str]()
    with tempfile.TemporaryDirectory() as work:
        for path in sorted(each for folder in folders for each in folder.glob("*.pdf")):
            clean = figures_of(path)
            for form in Form:
                watermark = Watermark.drawn_by(random.Random(f"{seed} {path.name} {form}"), form)
                found = figures_of(stamp(path, Path(work, "stamped.pdf"), watermark))
                same = sum(any(is_same(figure, other) for other in found) for figure in clean)
                tally.update(copies=1, figures=len(clean), same=same, found=len(found))
                if not same == len(clean) == len(found):
                    print(f"{path.name}: {same} of {len(clean)} the same, {len(found)} found, with {watermark}")
    print("{copies} copies: {same} of {figures} figures the same, {found} found".format_map(tally))
    raise typer.Exit(int(not tally["same"] == tally["figures"] == tally["found"]))


if __name__ == "__main__":
    typer.run(main)
