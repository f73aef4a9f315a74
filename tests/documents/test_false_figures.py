"""What has no caption is a figure only if it looks like one."""

import io
import math

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from capcli.documents.options import OcrEngine
from tests.documents.pages import chart, photograph, prose, read


def table(page):
    page.setFillColorRGB(0.85, 0.85, 1)
    page.rect(120, 400, 130, 154, stroke=False, fill=True)
    page.setFillGray(0)
    page.grid([120, 250, 370, 490], [400 + 22 * row for row in range(8)])
    for row in range(7):
        for column, text in enumerate(("Variety", "Early red", f"{row}.25")):
            page.drawString(130 + 125 * column, 407 + 22 * row, text)


def formulas(page):
    page.setFont("Times-Italic", 12)
    for row in range(4):
        page.drawString(170, 530 - 38 * row, "f(x, t) = exp(-kt) sin(x) +")
        page.drawString(310, 538 - 38 * row, "a(t) + b(t) - 2c")
        page.line(305, 533 - 38 * row, 395, 533 - 38 * row)
        page.drawString(325, 521 - 38 * row, "1 + 4xy")


def panel(page):
    page.setFillColorRGB(0.9, 0.5, 0.1)
    page.roundRect(150, 400, 300, 170, 15, stroke=False, fill=True)


def curve(page):
    page.lines([(180, 420, 430, 420), (180, 420, 180, 570)])
    for tick in range(4):
        page.drawRightString(175, 418 + 48 * tick, str(10 * tick))
        page.line(180, 420 + 48 * tick, 430, 420 + 48 * tick)
    path = page.beginPath()
    path.moveTo(180, 490)
    for x in range(185, 431, 5):
        path.lineTo(x, 490 + 60 * math.sin((x - 180) / 40))
    page.drawPath(path)


def picture(page):
    page.drawImage(photograph(), 180, 410, 250, 165)


def as_image(draw, box=(110, 390, 500, 590)):
    file = io.BytesIO()
    page = Canvas(file, pagesize=(612, 792))
    draw(page)
    page.save()
    with pypdfium2.PdfDocument(file.getvalue()) as pdf:
        return pdf[0].render(2, crop=(box[0], box[1], 612 - box[2], 792 - box[3])).to_pil().convert("RGB")


def labelled_page(page):
    page.showPage()
    prose(page, 700)
    chart(page, 100)
    page.drawString(100, 395, "Figure 1: Growth over five years.")


@pytest.mark.parametrize("pasted", [False, True])
@pytest.mark.parametrize(
    ("draw", "count"), [(table, 0), (formulas, 0), (panel, 0), (curve, 1), (chart, 1), (picture, 1)]
)
def test_figures_and_their_look_alikes_typeset_or_pasted_in(page, figures, draw, count, pasted):
    prose(page, 700)
    page.drawImage(ImageReader(as_image(draw)), 110, 390, 390, 200) if pasted else draw(page)
    prose(page, 360)
    assert len(figures()) == count


@pytest.mark.parametrize("draw", [curve, chart, picture])
def test_a_plain_figure_stays_among_labelled_ones(page, figures, draw):
    prose(page, 700)
    draw(page)
    labelled_page(page)
    assert [each.label for each in figures()] == [None, "1"]


@pytest.mark.slow
def test_a_scans_table_and_formulas_are_no_figures(page, figures):
    def sheet(page):
        prose(page, 740)
        for draw, drop in ((table, -110), (formulas, 70), (curve, 330)):
            page.saveState()
            page.translate(0, -drop)
            draw(page)
            page.restoreState()
        prose(page, 320)

    scan = as_image(sheet, (0, 0, 612, 792)).rotate(0.4, Image.Resampling.BICUBIC, fillcolor="white")
    page.drawImage(ImageReader(scan), 0, 0, 612, 792)
    (figure,) = figures(ocr=OcrEngine.AUTO)
    assert figure.bbox[1] == pytest.approx(550, abs=10)


@pytest.mark.parametrize("top", [770, 690])
def test_a_letterhead_or_masthead_is_no_figure(page, figures, top):
    page.drawImage(photograph(), 72, top - 85, 468, 85)
    page.setFont("Times-Bold", 16)
    page.drawString(150, top - 120, "Mulch and the growth of young trees")
    prose(page, top - 150)
    assert figures() == []


@pytest.mark.parametrize("pages", [2, 5])
def test_a_cover_is_no_figure(page, figures, pages):
    page.setFont("Helvetica-Bold", 30)
    page.drawString(72, 680, "Yearly report")
    picture(page)
    for _ in range(pages - 1):
        page.showPage()
        prose(page, 700)
    chart(page)
    assert [each.page for each in figures()] == [pages]


def test_the_shadows_of_a_slides_words_are_no_part_of_its_chart(page, figures):
    page.setPageSize((720, 540))
    page.setFont("Helvetica", 24)
    for y, text in ((420, "• Loss falls quickly at first"), (130, "• Then it stays level")):
        page.drawImage(ImageReader(Image.new("L", (30, 8), 235)), 105, y - 18, 230, 52)
        page.drawString(120, y, text)
    chart(page, 150, 180, 350, 210)
    (figure,) = figures()
    assert figure.bbox == pytest.approx((150, 150, 500, 360), abs=2)


@pytest.mark.parametrize("pages", [1, 3])
def test_a_plotting_programs_file_is_one_whole_figure_a_page(tmp_path, pages):
    page = Canvas(str(tmp_path / "plots.pdf"), pagesize=(460, 200))
    for _ in range(pages):
        page.setFont("Helvetica", 11)
        page.drawString(150, 187, "Latency on three devices")
        for x in (30, 260):
            chart(page, x, 25, 170, 135)
            page.drawString(x + 60, 5, "Device")
        page.showPage()
    page.save()
    figures = read(tmp_path / "plots.pdf")
    assert [each.ocr for each in figures] == [("Latency on three devices", "Device")] * pages
    assert figures[-1].bbox == pytest.approx((29, 5, 431, 195), abs=2)


CODE = ["def grow(rows, years):", "    total = sum(row.height for row in rows)", "    return total / len(rows) / years"]


def listing(page):
    page.setFillGray(0.92)
    page.rect(115, 395, 380, 190, stroke=False, fill=True)
    page.setFillGray(0)
    page.setFont("Courier", 11)
    for row, line in enumerate(CODE * 3):
        page.drawString(125, 565 - 19 * row, line)
    page.setFillColorRGB(0.9, 0.2, 0.2)
    page.wedge(250, 385, 650, 785, 190, 12, stroke=False, fill=True)
    page.circle(455, 430, 30, stroke=False, fill=True)


def pasted_listing(page):
    page.drawImage(ImageReader(as_image(listing)), 110, 390, 390, 200)


def icons(page):
    for x in (130, 270, 410):
        page.drawImage(photograph(), x, 450, 70, 70)


def clip_art(page):
    for turn in range(4):
        page.setFillColorRGB(0.95, 0.3 + 0.15 * turn, 0.1)
        page.wedge(200, 380, 410, 590, 45 + 90 * turn, 90, stroke=False, fill=True)


def slide(page, draw):
    page.setPageSize((720, 540))
    page.setFont("Helvetica", 18)
    page.drawString(60, 440, "• The northern rows grew faster than the others")
    page.saveState()
    page.translate(40, -280)
    draw(page)
    page.restoreState()
    page.showPage()


@pytest.mark.parametrize(
    ("draw", "count"), [(listing, 0), (pasted_listing, 0), (icons, 0), (clip_art, 0), (curve, 1), (picture, 1)]
)
def test_a_slides_code_icons_and_clip_art_are_no_figures(page, figures, draw, count):
    slide(page, draw)
    assert len(figures()) == count


@pytest.mark.parametrize(("draw", "count"), [(listing, 0), (curve, 1)])
def test_a_fixed_width_font_marks_a_listing_but_not_a_plot(page, figures, draw, count):
    prose(page, 700)
    page.setFont("Courier", 9)
    draw(page)
    prose(page, 360)
    assert len(figures()) == count


@pytest.mark.parametrize(("shown", "kept"), [((2, 4, 6), []), ((2, 3, 4), [2, 3, 4])])
def test_a_picture_that_keeps_coming_back_is_decoration(page, figures, shown, kept):
    for number in range(1, 11):
        prose(page, 700)
        if number in shown:
            picture(page)
        page.showPage()
    assert [each.page for each in figures()] == kept


@pytest.mark.parametrize("linked", [False, True])
def test_a_row_of_thumbnails_is_a_figure_unless_they_are_links(page, figures, linked):
    prose(page, 700)
    for x in (100, 200, 300, 400):
        page.drawImage(photograph(), x, 450, 92, 74)
        if linked:
            page.linkURL("https://example.org/offer", (x, 450, x + 92, 524))
    prose(page, 360)
    assert len(figures()) == (not linked)


def test_of_an_infobox_only_the_picture_is_a_figure(page, figures):
    prose(page, 740)
    page.rect(200, 300, 220, 330)
    page.drawImage(photograph(), 205, 475, 210, 150)
    page.setFont("Helvetica", 8)
    for row in range(10):
        page.drawString(206, 455 - 16 * row, "Rainfall")
        page.drawString(320, 455 - 16 * row, f"{row}0 mm")
    prose(page, 260)
    (figure,) = figures()
    assert figure.bbox == pytest.approx((205, 167, 415, 317), abs=2)


def test_body_text_between_two_pictures_is_in_neither(page, figures):
    prose(page, 740)
    for x in (72, 360):
        page.drawImage(photograph(), x, 450, 180, 130)
    for row in range(10):
        page.drawString(262, 570 - 12 * row, "the rows grew well in")
    prose(page, 400)
    assert [each.ocr for each in figures()] == [(), ()]


def test_a_long_table_with_shaded_and_split_cells_is_no_figure(page, figures):
    prose(page, 760)
    for row in range(18):
        y = 100 + 28 * row
        page.setFillGray(0.85)
        for x in (72, 372):
            page.rect(x, y, 160, 28, fill=True)
        page.setFillGray(0)
        page.line(232, y, 372, y)
        if row % 6:
            page.line(280, y, 280, y + 28)
        for x, text in ((78, "Other income"), (300, "70"), (380, f"{18 - row},250.00")):
            page.drawString(x, y + 7, text)
    assert figures() == []


def test_a_chart_on_an_image_keeps_its_text(page, figures):
    prose(page, 740)
    page.drawImage(photograph(), 180, 415, 250, 160)
    chart(page)
    page.setFont("Helvetica", 8)
    for row in range(8):
        page.drawString(280, 402 - 10 * row, f"Plot {row}")
    prose(page, 280)
    assert "Plot 7" in " ".join(figures()[0].ocr)
