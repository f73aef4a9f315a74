"""A figure has all of its parts and none of its caption, and the caption has all of its lines."""

import pikepdf
import pytest
from reportlab.lib.enums import TA_CENTER, TA_JUSTIFY, TA_LEFT, TA_RIGHT
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import simpleSplit
from reportlab.platypus import Paragraph

from benchmarks.watermarks import PAINTS, Form, Watermark, figures_of, is_same, stamp
from capcli.documents.pdf.page.letters import clean
from tests.documents.pages import CASES, chart, photograph, prose, read
from tests.helpers import FILLER, run_cli

CAPTION = (
    "Growth of the northern and the southern rows over five years, with the mean of each plot and the spread between "
    "the plots shown as a band around it. The rows were mulched in the second spring and then left alone, apart from "
    "the yearly pruning, which took place in the same week for all of them and was done by one person."
)


def caption_lines(size, width):
    return simpleSplit(f"Figure 1. {CAPTION}", "Times-Roman", size, width)


def write(page, lines, x, top, size):
    page.setFont("Times-Roman", size)
    for row, line in enumerate(lines):
        page.drawString(x, top - 1.2 * size * row, line)


@pytest.mark.parametrize(("size", "width"), [(8, 70), (10, 70), (10, 110)])
@pytest.mark.parametrize(
    ("left", "align"), [(False, TA_LEFT), (True, TA_RIGHT), (True, TA_JUSTIFY), (False, TA_CENTER)]
)
def test_a_narrow_caption_beside_its_figure_stays_out_of_it(page, figures, size, width, left, align):
    prose(page, 720)
    x = 72 + (width + 12) * left
    chart(page, x, 400, 300, 220)
    style = ParagraphStyle("caption", fontName="Times-Roman", fontSize=size, leading=1.2 * size, alignment=align)
    caption = Paragraph(f"<b>Figure 1.</b> {CAPTION}", style)
    caption.drawOn(page, 72 if left else 384, 620 - caption.wrap(width, 500)[1])
    prose(page, 240)
    (figure,) = figures()
    assert (figure.original_caption, figure.ocr) == (CAPTION, ())
    assert figure.bbox == pytest.approx((x, 172, x + 300, 392), abs=2)


@pytest.mark.parametrize("size", [8, 10])
@pytest.mark.parametrize("before", [1, 2])
def test_a_caption_goes_on_over_a_page_break(page, figures, size, before):
    prose(page, 720)
    chart(page, y=110)
    lines = caption_lines(size, 468)
    write(page, lines[:before], 72, 90, size)
    page.showPage()
    write(page, lines[before:], 72, 720, size)
    prose(page, 670, f"Figure 1 shows the trend. {FILLER * 4}")
    (figure,) = figures()
    assert (figure.original_caption, figure.mentions) == (CAPTION, ("Figure 1 shows the trend.",))
    assert "person" not in figure.paragraphs[0]


def test_the_sentence_that_a_float_cut_into_is_no_part_of_its_caption(page, figures):
    prose(page, 720, f"{FILLER * 5}The rows were")
    chart(page, y=110)
    write(page, lines := caption_lines(10, 468)[:2], 72, 90, 10)
    page.showPage()
    prose(page, 720, f"watered in the summer. {FILLER * 4}")
    assert f"Figure 1. {figures()[0].original_caption}" == " ".join(lines)


@pytest.mark.parametrize(("x", "y", "across", "down"), [(440, 560, 0, 14), (230, 625, 0, 14), (190, 605, 70, 0)])
def test_a_legend_that_stands_apart_belongs_to_its_chart(page, figures, x, y, across, down):
    prose(page, 740)
    chart(page, width=180)
    page.setFont("Helvetica", 9)
    for place, name in enumerate(("North", "South", "East")):
        page.rect(x + across * place, y - down * place, 8, 8, fill=True)
        page.drawString(x + across * place + 14, y - down * place, name)
    page.drawString(150, 395, "Figure 1: Growth over five years, for each of the three parts of the orchard.")
    assert sorted(figures()[0].ocr) == ["East", "North", "South"]


def test_a_ligature_that_a_figures_font_drops_is_restored(page, figures):
    prose(page, 700, f"The first step is a refinement of the flow. {FILLER * 4}")
    chart(page)
    page.drawString(190, 560, "Renement in red")
    page.drawString(180, 395, "Figure 1: Growth over five years.")
    assert figures()[0].ocr == ("Refinement in red",)


@pytest.mark.parametrize("given", ["Reﬁnement", "Re\x0cnement", "Re\x1cnement", "Re\uf001nement", "ReÞnement"])
def test_the_codes_of_a_ligature(given):
    assert clean(f"{given} Þór") == "Refinement Þór"


@pytest.mark.parametrize("form", Form)
@pytest.mark.parametrize(
    "style",
    [
        {},
        {"over": True, "paint": PAINTS[-1], "degrees": 0},
        {"tiled": True, "paint": PAINTS[-1], "degrees": 0, "words": "Preprint - not reviewed", "width": 0.6},
    ],
    ids=str,
)
def test_a_watermark_changes_nothing(tmp_path, form, style):
    paper = CASES / "two_column.pdf"
    stamped = figures_of(stamp(paper, tmp_path / "stamped.pdf", Watermark(form, **style)))
    assert all(is_same(*pair) for pair in zip(figures_of(paper), stamped, strict=True))


@pytest.mark.parametrize(("state", "count"), [("/ON", 2), ("/OFF", 1)])
def test_a_form_in_a_layer_counts_only_when_it_is_on(page, figures, tmp_path, state, count):
    prose(page, 740)
    for number, y in ((1, 450), (2, 150)):
        page.beginForm(f"figure{number}")
        chart(page, y=y)
        page.drawString(180, y - 20, f"Figure {number}: Growth over five years.")
        page.endForm()
        page.doForm(f"figure{number}")
    page.save()
    with pikepdf.open(tmp_path / "paper.pdf") as pdf:
        layer = pdf.make_indirect(pikepdf.Dictionary(Type=pikepdf.Name.OCG, Name="Draft"))
        pdf.Root.OCProperties = {"/OCGs": [layer], "/D": {state: [layer]}}
        pdf.pages[0].Resources.XObject["/FormXob.figure2"].OC = layer
        pdf.save(tmp_path / "layered.pdf")
    assert len(read(tmp_path / "layered.pdf")) == count


@pytest.mark.parametrize(("asked", "word", "cited"), [("1", None, "Figure 1"), ("Scheme 1", "Scheme", "Scheme 1")])
def test_a_scheme_and_a_figure_of_one_number_are_two(page, tmp_path, asked, word, cited):
    prose(page, 740, f"Scheme 1 shows the route. {FILLER * 2}Figure 1 shows the yield. {FILLER * 2}")
    for name, y in (("Scheme", 450), ("Figure", 150)):
        chart(page, y=y)
        page.drawString(180, y - 20, f"{name} 1: Growth over five years.")
    page.save()
    (record,) = run_cli(
        "extract", tmp_path / "paper.pdf", "--figures", asked, "--ocr", "none", "--format", "jsonl"
    ).records
    assert (record["label"], record.get("label_word")) == ("1", word)
    assert [mention[:8] for mention in record["mentions"]] == [cited]


def test_a_rubber_stamp_on_a_figure_is_no_part_of_it(page, figures):
    prose(page, 700)
    chart(page)
    page.drawString(180, 395, "Figure 1: Growth over five years.")
    prose(page, 360)
    page.translate(400, 570)
    page.rotate(20)
    page.setStrokeColor("red")
    page.setFillColor("red")
    page.roundRect(-70, -18, 140, 40, 6)
    page.setFont("Helvetica-Bold", 24)
    page.drawCentredString(0, -6, "RECEIVED")
    (figure,) = figures()
    assert (figure.bbox, figure.ocr) == (pytest.approx((180, 217, 430, 377), abs=2), ())


def test_a_figure_under_the_title_does_not_reach_the_masthead(page, figures):
    page.drawImage(photograph(), 72, 660, 468, 80)
    page.setFont("Times-Bold", 16)
    page.drawString(200, 630, "Mulch and the growth of trees")
    chart(page, y=440)
    write(page, ["Figure 1: Growth over five years."], 180, 420, 9)
    prose(page, 380)
    assert [round(figure.bbox[1], -1) for figure in figures()] == [190]


def test_arabic_as_a_browser_writes_it():
    figures = sorted(read(CASES.with_name("browser") / "arabic.pdf"), key=lambda figure: figure.label)
    assert [figure.original_caption for figure in figures] == [
        "تغير غطاء الأوراق في 2020 حسب NDVI خلال الموسم الأول والموسم الثاني في المنطقتين معا",
        "خطوات معالجة العينات",
    ]
    assert figures[0].mentions == ("يوضح الشكل (1) النتائج الأولى.",)


def test_an_axis_title_well_below_the_chart_belongs_to_it(page, figures):
    prose(page, 700)
    chart(page)
    write(page, ["Week"], 295, 388, 9)
    write(page, ["Figure 1: Growth over five years."], 72, 360, 10)
    assert figures()[0].ocr == ("Week",)


@pytest.mark.parametrize(("gap", "title"), [(20, "Weeks since the young trees were planted"), (27, "Weeks")])
@pytest.mark.parametrize(("font", "size"), [("Helvetica", 12), ("Times-Roman", 10)])
@pytest.mark.parametrize("x", [72, 265])
def test_an_axis_title_far_under_the_ticks_stays_by_a_short_caption(page, figures, gap, title, font, size, x):
    prose(page, 700)
    chart(page)
    page.setFont(font, size)
    for tick in range(5):
        page.drawCentredString(205 + 50 * tick, 400, str(tick))
    page.drawCentredString(305, 400 - gap - 0.7 * size, title)
    write(page, ["Figure 1: Growth."], x, 340, 10)
    prose(page, 310)
    (figure,) = figures()
    assert figure.ocr[-1] == title
