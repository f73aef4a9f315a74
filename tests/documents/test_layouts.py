"""Labels, citations and look-alikes, on pages drawn for the purpose."""

import random

import pikepdf
import pytest

from capcli.documents import limits
from capcli.errors import LimitError
from tests.documents.pages import chart, prose, read
from tests.helpers import FILLER, make_paper


@pytest.mark.parametrize(
    ("printed", "cited", "label"),
    [
        ("Figure 4:", "Figs. 3-5", "4"),
        ("FIG. 2.", "Fig. 2(b)", "2"),
        ("Fig. 1 |", "Figures 1 and 7", "1"),
        ("Figure 2.3", "Figure 2.3", "2.3"),
        ("Supplementary Figure 1.", "Fig. S1", "S1"),
        ("Figure A.1:", "Figure A.1", "A.1"),
        ("Fig. 2. —", "la figure 2", "2"),
        ("Figura 3.", "la figura 3", "3"),
        ("Figuur 3:", "figuur 3", "3"),
        ("Abb. 3:", "Abbildung 3", "3"),
    ],
)
def test_labels_and_their_citations(page, figures, printed, cited, label):
    mention = f"The trend in {cited} is plain to see."
    prose(page, 700, f"{FILLER * 2}{mention} Nothing like it is in Figure {label}0 or elsewhere. {FILLER * 2}")
    chart(page)
    page.drawString(180, 395, f"{printed} Growth over five years.")
    (figure,) = figures()
    assert (figure.label, figure.original_caption, figure.mentions) == (label, "Growth over five years.", (mention,))


def test_a_notice_with_outlined_letters_is_no_figure(page, figures):
    prose(page, 700)
    chart(page)
    page.rect(300, 100, 230, 120)
    for row in range(8):
        words = page.beginPath()
        for letter in range(22 + row):
            words.circle(312 + 6 * letter, 205 - 12 * row, 2.5)
        page.drawPath(words, stroke=False, fill=True)
    assert [round(figure.bbox[0], -1) for figure in figures()] == [180]


def test_a_dense_scatter_plot_is_one_figure(page, figures):
    chance = random.Random(0)
    prose(page, 700)
    for _ in range(30_000):
        page.rect(chance.uniform(180, 430), chance.uniform(415, 575), 1, 1, stroke=False, fill=True)
    page.drawString(180, 395, "Figure 1: Every sample of the survey.")
    (figure,) = figures()
    assert figure.bbox == pytest.approx((180, 216, 431, 377), abs=2)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_PAGES", "MAX_OBJECTS_PER_PAGE", "MAX_CHARACTERS_PER_PAGE"])
def test_a_file_past_a_limit_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(LimitError, match="the limit is 2"):
        read(make_paper(tmp_path / "paper.pdf", 0, figures=3))


def test_forms_nested_too_deeply_are_refused(tmp_path):
    pdf = pikepdf.new()
    page, content, resources = pdf.add_blank_page(), b"0 0 50 50 re f", {}
    for _ in range(limits.MAX_FORM_DEPTH + 2):
        form = pdf.make_stream(content, Subtype=pikepdf.Name.Form, BBox=[0, 0, 99, 99], Resources=resources)
        content, resources = b"/Inner Do", {"/XObject": {"/Inner": form}}
    page.Contents, page.Resources = pdf.make_stream(content), resources
    pdf.save(tmp_path / "nested.pdf")
    with pytest.raises(LimitError, match="nest"):
        read(tmp_path / "nested.pdf")


@pytest.mark.parametrize(("heading", "count"), [("Results", 1), ("ACKNOWLEDGMENTS", 0), ("Gold Sponsors", 0)])
def test_a_picture_under_the_thanks_is_a_logo(page, figures, heading, count):
    prose(page, 700)
    page.drawString(72, 600, heading)
    chart(page, x=72)
    assert len(figures()) == count


def test_wide_blocks_of_short_lines_are_no_figures(page, figures):
    prose(page, 700)
    page.setFillGray(0.9)
    page.roundRect(72, 520, 468, 90, 8, stroke=False, fill=True)
    for row in range(6):
        page.setFillGray(0.9)
        for column in range(3):
            page.rect(72 + 156 * column, 300 + 14 * row, 156, 14, fill=True)
        page.setFillGray(0)
        page.drawString(80, 595 - 13 * row, f"print({row})")
        for column in range(3):
            page.drawString(76 + 156 * column, 304 + 14 * row, f"{row}.{column}")
    prose(page, 490)
    assert figures() == []


def test_a_panel_letter_under_the_number_of_a_page_of_artwork_is_no_caption(page, figures):
    prose(page, 700)
    page.drawString(72, 560, "Figure 1. Loss during training.")
    page.showPage()
    page.setFont("Times-Roman", 10)
    page.drawString(180, 602, "Fig. 1")
    page.drawString(180, 590, "A")
    chart(page)
    assert [(each.page, each.original_caption) for each in figures()] == [(2, "Loss during training.")]


def test_a_chart_that_touches_the_title_band_keeps_to_itself_and_its_slide(page, figures):
    for title, bullet in (("Outline", "Three short parts"), ("Main result", "Loss falls quickly"), ("End", "Thanks")):
        page.setPageSize((720, 405))
        page.setFillColorRGB(0.9, 0.8, 0.6)
        page.rect(0, 345, 720, 60, stroke=False, fill=True)
        page.setFillGray(0)
        page.setFont("Helvetica-Bold", 30)
        page.drawString(300, 360, title)
        page.setFont("Helvetica", 16)
        page.drawString(30, 200, bullet)
        if title == "Main result":
            chart(page, 300, 125, 350, 220)
        page.showPage()
    (figure,) = figures()
    assert figure.bbox == pytest.approx((300, 60, 650, 280), abs=2)
    assert sorted(figure.paragraphs) == ["Loss falls quickly", "Main result"]


def test_a_list_of_figures_needs_no_leaders(page, figures):
    page.setFont("Times-Roman", 10)
    page.drawString(72, 640, "List of Figures")
    for number in (1, 2):
        page.drawString(72, 620 - 14 * number, f"Figure {number}: Loss in run {number}")
        page.drawRightString(540, 620 - 14 * number, str(number + 10))
    page.showPage()
    prose(page, 700)
    chart(page)
    page.drawString(180, 395, "Figure 1: Loss in run 1, by epoch.")
    assert [(each.page, each.mentions) for each in figures()] == [(2, ())]


def test_a_padded_table_with_stripes_is_no_figure(page, figures):
    prose(page, 700)
    page.grid([72, 228, 384, 540], [400 + 26 * row for row in range(7)])
    for row in range(6):
        page.setFillGray(0.9)
        page.rect(72, 400 + 26 * row, 468, 26, stroke=False, fill=row % 2)
        page.setFillGray(0)
        for column, text in enumerate(("alpha", "1.2", "3.4")):
            page.drawString(80 + 156 * column, 410 + 26 * row, text)
    assert figures() == []


def test_a_bullet_point_about_a_figure_is_no_caption(page, figures):
    prose(page, 700)
    page.drawString(72, 620, "• Figure 1: the trend is plain to see, and it holds in every year of the study.")
    chart(page)
    page.setFont("Helvetica", 9)
    page.drawString(180, 395, "Figure 1. Growth over five years.")
    assert [each.original_caption for each in figures()] == ["Growth over five years."]
