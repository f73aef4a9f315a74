"""Labels, citations and look-alikes, on pages drawn for the purpose."""

import random

import pikepdf
import pytest
from reportlab.pdfgen.canvas import Canvas

from capcli.errors import LimitError
from capcli.pdf import limits
from tests.helpers import FILLER, make_paper
from tests.pdf.pages import chart, prose, read


@pytest.fixture
def page(tmp_path):
    return Canvas(str(tmp_path / "paper.pdf"), pagesize=(612, 792))


@pytest.fixture
def figures(page, tmp_path):
    def finish():
        page.save()
        return read(tmp_path / "paper.pdf")

    return finish


@pytest.mark.parametrize(
    ("printed", "cited", "label"),
    [
        ("Figure 4:", "Figs. 3-5", "4"),
        ("FIG. 2.", "Fig. 2(b)", "2"),
        ("Fig. 1 |", "Figures 1 and 7", "1"),
        ("Figure 2.3", "Figure 2.3", "2.3"),
        ("Supplementary Figure 1.", "Fig. S1", "S1"),
        ("Figure A.1:", "Figure A.1", "A.1"),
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
