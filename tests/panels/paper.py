"""Put charts into a paper, and read them back."""

import io
import math

import pikepdf
import pytest
from matplotlib.figure import Figure
from reportlab.pdfgen.canvas import Canvas

from tests.helpers import FILLER, run_cli


def drawn(draw, size=(4.6, 3.2), grid=None):
    """The PDF of one matplotlib chart. `draw` gets the axes."""
    figure, file = Figure(size), io.BytesIO()
    figure.subplots_adjust(0.18, 0.22, 0.8, 0.88)
    draw(figure.subplots(**grid or {}))
    figure.savefig(file, format="pdf")
    return file


def write_paper(path, charts, places=None):
    """One page for each PDF in `charts`, with a caption and some text."""
    blank = io.BytesIO()
    pages = Canvas(blank, (612, 792))
    for number in range(1, len(charts) + 1):
        pages.setFont("Times-Roman", 10)
        for y in (*range(740, 700, -12), *range(300, 240, -12)):
            pages.drawString(72, y, FILLER)
        pages.drawString(
            72,
            335,
            f"Figure {number}: What was measured in this trial, with the settings that are given in the text above.",
        )
        pages.showPage()
    pages.save()
    places = places or [(100, 355, 500, 680)] * len(charts)
    sources = [pikepdf.open(chart) for chart in charts]
    with pikepdf.open(blank) as paper:
        for page, source, place in zip(paper.pages, sources, places, strict=True):
            page.add_overlay(source.pages[0], pikepdf.Rectangle(*place))
        paper.save(path)
    return path


def panels_in(path):
    """The panels of each figure."""
    result = run_cli("extract", path, "--panels", "--ocr", "none", "--format", "jsonl")
    assert result.code == 0 and "could not be measured" not in result.err, result.err
    return [record["panels"] for record in result.records]


def values(panel):
    return {series["name"]: series["points"] for series in panel["series"]}


def points(first, second):
    """Equal to the same points, within a hundredth of each number or of their range."""

    def near(column):
        if isinstance(column[0], str):
            return column
        slack = 0.01 * (max(column) - min(column)) if max(column) < 100 * abs(min(column) or math.inf) else 0
        return [pytest.approx(value, rel=0.01, abs=slack) for value in column]

    return [list(pair) for pair in zip(near(list(first)), near(list(second)), strict=True)]
