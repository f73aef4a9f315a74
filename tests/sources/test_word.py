import io
import re

import pytest
from PIL import Image

import capcli
from tests.sources.projects import annotate_from, colour_at, extract, plain_png
from tests.sources.word_files import (
    CHART,
    INCH,
    caption,
    drawing,
    field,
    group,
    make_docx,
    paragraph,
    parts_of,
    picture,
    run,
    text_box,
)

PROSE = paragraph("The trees were measured each spring, always by the same two people and with the same tape.")


def summary(path):
    figures = capcli.extract(path, ocr="none")
    return [(each.label, each.original_caption, each.png and colour_at(each.png, 0.1)) for each in figures], figures


@pytest.fixture
def paper(tmp_path):
    deleted = f"<w:del>{picture('blue')}<w:r><w:delText>Figure 1 was wrong. </w:delText></w:r></w:del>"
    return make_docx(
        tmp_path / "paper.docx",
        paragraph("Figure 1: TODO", field("PAGEREF _Toc1", "2")),
        paragraph(deleted, f"<w:ins>{run('Oaks grow. ')}</w:ins>", "See ", field(r"REF _Ref2 \h", "Figure 1"), "."),
        paragraph(picture("red", alt="A picture containing text\n\nDescription automatically generated")),
        caption(1, ": TO", "DO ", field("REF _Ref3", "Figure 3")),
        paragraph("Figure 3 shows both sites, which lie a day's walk apart.", picture("green", floating=True)),
        PROSE,
        paragraph(text_box(caption(2))),
        PROSE,
        paragraph(group("red", "blue", "Flow")),
        paragraph("Fig. 3: Both sites."),
        PROSE,
        caption(1, ": Sizes.", word="Table"),
        paragraph(picture("blue", alt="A table that a person has described.")),
    )


def test_pictures_and_groups_get_their_captions_and_citations(paper):
    found, figures = summary(paper)
    assert found == [
        ("1", "TODO Figure 3", "red"),
        ("2", None, "green"),
        ("3", "Both sites.", "red"),
        (None, None, "blue"),
    ]
    # The reference still shows an old number, and counts for its target.
    assert [each.mentions for each in figures[:2]] == [(), ("See Figure 1.",)]
    assert figures[1].paragraphs == ("Oaks grow. See Figure 1.",) and figures[2].mentions[0].startswith(
        "Figure 3 shows"
    )
    assert figures[2].ocr == ("Flow",) and colour_at(figures[2].png, 0.9) == "blue"
    assert [each.original_alt_text for each in figures] == [None, None, None, "A table that a person has described."]


def test_the_copy_has_the_new_texts_and_every_other_part_as_it_was(paper, tmp_path):
    before, new = (
        paper.read_bytes(),
        {"alt_text": 'A box <red> & "plain".', "caption": "Growth & age.", "written_by": "model"},
    )
    assert annotate_from(paper, tmp_path / "out", [new] * 4, "--captions").code == 0
    copy = tmp_path / "out" / "paper.docx"
    assert [(each["label"], each["original_caption"], each["original_alt_text"]) for each in extract(copy).records] == [
        ("1", "Growth & age.", new["alt_text"]),
        ("2", "Growth & age.", new["alt_text"]),
        ("3", "Both sites.", new["alt_text"]),
        (None, None, "A table that a person has described."),
    ]
    old, parts = parts_of(paper), parts_of(copy)
    text = parts.pop("word/document.xml").decode()
    assert paper.read_bytes() == before and parts == {name: old[name] for name in old if name != "word/document.xml"}
    # The text box has its caption twice, and keeps its number's field. The old words take their field with them.
    assert (text.count(": Growth &amp; age."), text.count("SEQ Figure"), text.count("REF _Ref3")) == (2, 3, 0)
    assert annotate_from(copy, tmp_path / "again", [new] * 4, "--captions").code == 0
    assert (tmp_path / "again" / "paper.docx").read_bytes() == copy.read_bytes()


RED, GREEN, BLUE = (paragraph(picture(each)) for each in ("red", "green", "blue"))
ONE, TWO = paragraph("Figure 1. Oaks."), paragraph("Figure 2. Elms.")
BREAK = "<w:r><w:br/></w:r>"
LAYOUTS = {
    "above": [ONE, RED, TWO, GREEN],
    "above a panel's name": [ONE, paragraph("Young:"), RED, PROSE, TWO, paragraph("Old:"), GREEN],
    "after a table": [paragraph("Table 1. Sizes."), paragraph("The plot:"), RED, ONE, PROSE, GREEN, TWO],
    "panels": [RED, paragraph("(a) Young"), BLUE, paragraph("(b) Old"), ONE, GREEN, TWO],
    "rows of a table": ["<w:tbl><w:tr><w:tc>", RED, "</w:tc><w:tc>", GREEN, "</w:tc></w:tr></w:tbl>", ONE, TWO],
    "APA": [paragraph("Figure 1"), paragraph("Oaks."), RED, paragraph("Figure 2"), paragraph("Elms."), GREEN],
    "legends first": [ONE, TWO, PROSE, RED, paragraph("Figure 1"), GREEN, paragraph("Figure 2")],
    "one paragraph": [paragraph(picture("red"), "Figure 1. Oaks.", picture("green"), "Figure 2. Elms.")],
    "line breaks": [paragraph("Text.", BREAK, picture("red"), BREAK, "Figure 1. Oaks."), PROSE, GREEN, TWO],
    "frames": [paragraph(text_box(paragraph(picture("red"), "Figure 1: Oaks."))), PROSE, GREEN, TWO],
    "floating out of order": [
        paragraph(picture("red", floating=True), picture("green", floating=True, width=INCH)),
        paragraph(text_box(TWO, width=INCH), text_box(ONE)),
    ],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_caption_finds_its_picture(tmp_path, layout):
    figures = capcli.extract(make_docx(tmp_path / "paper.docx", PROSE, *LAYOUTS[layout], PROSE), ocr="none")
    found = [(each.label, each.original_caption, colour_at(each.png, 0.5, 0.2)) for each in figures]
    assert found == [("1", "Oaks.", "red"), ("2", "Elms.", "green")]


def test_a_new_caption_stays_above_the_picture_in_its_paragraph(tmp_path):
    below = picture("red").replace("<w:r>", "<w:r><w:t>TODO</w:t><w:br/>")
    paper = make_docx(tmp_path / "paper.docx", paragraph("Figure 1. ", below))
    annotate_from(paper, tmp_path / "out", [{"alt_text": "A red box.", "caption": "Oaks."}], "--captions")
    text = parts_of(tmp_path / "out" / "paper.docx")["word/document.xml"].decode()
    assert re.findall(r"Figure 1|TODO|Oaks|<w:br|<w:drawing", text) == ["Figure 1", "Oaks", "<w:br", "<w:drawing"]


@pytest.mark.parametrize("kind", ["GIF", "BMP"])
def test_older_kinds_of_picture_are_read_and_an_ornament_is_no_figure(tmp_path, kind):
    Image.new("RGB", (120, 80), "red").save(stored := io.BytesIO(), kind)
    ornament = paragraph(f"<w:r>{drawing('<wpg:wgp><wps:wsp/><wps:wsp/></wpg:wgp>')}</w:r>")
    paper = make_docx(tmp_path / "a.docx", ornament, PROSE, RED, ONE, parts={"word/media/red.png": stored.getvalue()})
    assert summary(paper)[0] == [("1", "Oaks.", "red")]


def test_a_group_as_low_as_a_line_is_a_figure_only_with_a_caption(tmp_path):
    low = paragraph(group("red", "blue", "Flow").replace(f'cy="{INCH}"', f'cy="{INCH // 4}"'))
    assert summary(make_docx(tmp_path / "a.docx", low, PROSE, low, ONE))[0] == [("1", "Oaks.", "red")]


def test_a_native_chart_gives_its_own_values_and_a_picture(tmp_path):
    (figure,) = capcli.extract(make_docx(tmp_path / "paper.docx", paragraph(CHART), ONE), ocr="none")
    (panel,) = figure.panels
    assert (panel.kind, panel.x.categories, panel.y.title) == ("bar", ("North", "South"), "Height (m)")
    assert [(each.name, each.points) for each in panel.series] == [
        ("Oak", (("North", 3), ("South", 4.5))),
        ("Elm", (("North", 2),)),
    ]
    assert figure.png and {"Height (m)", "North"} <= set(figure.ocr)


def test_a_linked_picture_is_not_read_and_bombs_and_entities_are_refused(tmp_path):
    (tmp_path / "linked.png").write_bytes(plain_png("red"))
    done = extract(make_docx(tmp_path / "linked.docx", paragraph(picture("linked")), ONE), "--out", tmp_path / "out")
    assert done.records[0]["image"] is None and "links are not followed" in done.err
    for parts, cause in [
        ({"word/filler.bin": bytes(25_000_000)}, "unpacked bytes"),
        ({"word/document.xml": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}, "DOCTYPE"),
        ({"word/document.xml": "<a>"}, "damaged or incomplete"),
    ]:
        done = extract(make_docx(tmp_path / "bad.docx", parts=parts))
        assert done.code == 3 and cause in done.err
