import io
from unittest.mock import patch

import matplotlib
import numpy as np
import pytest
from matplotlib.textpath import TextPath
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from capcli.documents.ocr import figures
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Reading
from capcli.pipeline.reading import read_paper
from tests.helpers import FILLER
from tests.pixels.drawings import GROWTH, UPTAKE, assert_lines, assert_named_values, bars, lines, record_of, saved

CHARTS = {"line", "bar", "scatter", "box", "histogram", "heatmap", "pie"}


def paper_with(draw, path):
    page = Canvas(str(path), pagesize=(612, 792))
    page.setFont("Times-Roman", 10)
    for y in (*range(740, 680, -12), *range(380, 300, -12)):
        page.drawString(90, y, FILLER)
    page.drawString(90, 410, "Figure 1: Growth of the three cultures over twelve hours.")
    draw(page)
    page.save()
    return path


def test_an_embedded_picture_is_read_once_for_its_text_and_its_panels(tmp_path):
    picture = ImageReader(saved(lines(), tmp_path / "lines.png"))
    path = paper_with(lambda page: page.drawImage(picture, 140, 430, 331, 230), tmp_path / "paper.pdf")
    with patch.object(figures, "read_words", wraps=figures.read_words) as ocr:
        [figure] = read_paper(Source(path.name, str(path)), Reading(panels=True)).records
    assert ocr.call_count == 1
    assert {"Cell count", "Time (h)", *GROWTH} <= set(figure.ocr)
    [panel] = figure.panels
    assert_lines(panel.to_dict(), GROWTH)


def test_a_drawn_chart_whose_text_is_outlines(tmp_path):
    def write(page, text, x, y):
        outline, path = TextPath((0, 0), text, 10), page.beginPath()
        for first, *rest in (np.add(each, (x - outline.get_extents().width / 2, y)) for each in outline.to_polygons()):
            path.moveTo(*first)
            for point in rest:
                path.lineTo(*point)
            path.close()
        page.drawPath(path, stroke=0, fill=1)

    def draw(page):
        page.rect(180, 470, 260, 180)
        for value in range(0, 81, 20):
            page.line(176, 470 + 2 * value, 180, 470 + 2 * value)
            write(page, str(value), 166, 466.5 + 2 * value)
        for place, name in enumerate(("Liver", "Kidney", "Spleen")):
            write(page, name, 230 + 80 * place, 456)
        write(page, "Tissue", 310, 438)
        page.setFillColorRGB(0.2, 0.4, 0.8)
        for place, value in enumerate(UPTAKE["Young"]):
            page.rect(210 + 80 * place, 470, 40, 2 * value, stroke=0, fill=1)

    [panel] = record_of(paper_with(draw, tmp_path / "paper.pdf"))["panels"]
    assert panel["x"]["title"] == "Tissue"
    assert_named_values(panel, {None: UPTAKE["Young"]})


def test_without_ocr_a_picture_gives_no_values(tmp_path):
    record = record_of(saved(lines(), tmp_path / "lines.png"), "--ocr", "none")
    assert not record["ocr"] and not CHARTS & {panel["kind"] for panel in record["panels"]}


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_numbered_photographs_are_no_chart(tmp_path, seed):
    random, image = np.random.default_rng(seed), Image.new("RGB", (560, 420), "white")
    for row in range(3):
        ImageDraw.Draw(image).text((12, 60 + 125 * row), str(30 - 10 * row), "black", ImageFont.load_default(18))
        for column in range(4):
            grain = Image.fromarray(random.integers(0, 200, (30, 30, 3), np.uint8)).resize((120, 120), Image.BICUBIC)
            image.paste(grain.filter(ImageFilter.GaussianBlur(seed)), (45 + 125 * column, 10 + 125 * row))
    for column in range(4):
        ImageDraw.Draw(image).text((95 + 125 * column, 388), str(5 * column), "black", ImageFont.load_default(18))
    image.save(tmp_path / "cells.png")
    panels = record_of(tmp_path / "cells.png")["panels"]
    assert panels and not CHARTS & {panel["kind"] for panel in panels}


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 10))])
def test_scaling_moving_and_recolouring_keep_the_values(tmp_path, seed):
    random = np.random.default_rng(seed)
    hues = (random.uniform() + np.arange(3) / 3) % 1
    colours = [matplotlib.colors.hsv_to_rgb((hue, random.uniform(0.6, 1), random.uniform(0.6, 0.9))) for hue in hues]
    figure = bars(colours[:2]) if seed % 2 else lines(colours)
    chart = Image.open(saved(figure, io.BytesIO(), dpi=random.uniform(90, 240)))
    left, top, right, bottom = random.integers(0, 120, 4).tolist()
    page = Image.new("RGB", (left + chart.width + right, top + chart.height + bottom), "white")
    page.paste(chart, (left, top))
    page.save(tmp_path / "chart.png")
    [panel] = record_of(tmp_path / "chart.png")["panels"]
    assert_named_values(panel, UPTAKE) if seed % 2 else assert_lines(panel, GROWTH)
