"""What `annotate` writes into a PDF besides alt text, and what it leaves to a person."""

import io
import json
import re
import shutil
from pathlib import Path
from types import SimpleNamespace

import pikepdf
import pytest

from capcli.documents.annotation import AltText, Changes, Replacing
from capcli.documents.opening import open_document
from capcli.documents.options import ReadOptions
from capcli.text.language import contradicts, language_of
from tests.annotate.articles import (
    GERMAN,
    TITLE,
    change,
    make_article,
    stamped,
    tagged_carelessly,
    with_a_comment_and_a_stray_link,
    with_a_layer,
    with_tables_and_shapes,
    without_heading_styles,
)
from tests.annotate.reading import alts, declared_language, looks, markings, spoken, tags
from tests.helpers import FILLER, make_paper, make_png, read_jsonl, run_cli

DATA = Path(__file__).parents[1] / "data"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """One run over all kinds of PDF."""
    papers = shutil.copytree(DATA / "annotate", tmp_path_factory.mktemp("accessible") / "in")
    change(make_article(papers / "article.pdf"), with_a_comment_and_a_stray_link)
    change(make_article(papers / "careless.pdf"), tagged_carelessly)
    change(papers / "careless.pdf", with_tables_and_shapes)
    change(make_article(papers / "wrong.pdf"), lambda pdf: setattr(pdf.Root, "Lang", "es-MX"))
    make_article(papers / "german.pdf", GERMAN)
    make_article(papers / "picture.pdf", picture=io.BytesIO(make_png()), pages=5)
    make_paper(papers / "plain.pdf", 1, figures=0)
    change(make_article(papers / "stamped.pdf", pages=2), stamped)
    reading = ["--ocr", "none", "--workers", "1"]
    ids = [
        json.loads(line)["id"] for line in run_cli("extract", papers, "--format", "jsonl", *reading).out.splitlines()
    ]
    rows = [{"id": each, "alt_text": f"Five bars of growing height, the text for {each[-4:]}."} for each in ids]
    review, out = papers.with_name("texts.jsonl"), papers.with_name("out")
    review.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    command = ["annotate", papers, "--from", review, "--out", out, *reading]
    done = run_cli(*command)
    assert done.code == 0, done.err
    tasks = {
        each["copy"]: {task["task"]: task["pages"] for task in each["tasks"]}
        for each in read_jsonl(out / "still-to-do.jsonl")
    }
    return SimpleNamespace(papers=papers, out=out, err=done.err, tasks=tasks, command=command)


def places(path):
    return [(match := re.search(r"p\d-\d", each or "")) and match[0] for each in alts(path)]


def write_copy(source, target, text, **changes):
    """As the pipeline does, without its processes."""
    with open_document(str(source), ReadOptions()) as document:
        survey, names = document.survey(Replacing.OWN), [figure.id for figure in document.figures]
    texts = {name: AltText(text[0], "A test", None, name, *text[1:]) for name in names if text}
    return survey, survey.writer.write(Changes(texts, **changes), ReadOptions(), target)


def test_every_copy_looks_the_same_and_marks_each_thing_once(run):
    for paper in run.papers.iterdir():
        copy = run.out / paper.name
        assert looks(copy) == looks(paper) and tags(copy), paper.name
        assert markings(copy) <= {("content",), ("artifact",)}, paper.name
        assert b"pdfuaid" not in copy.read_bytes()
    assert ("content", "artifact") in markings(run.papers / "careless.pdf")


def test_the_printed_title_takes_the_place_of_a_file_name_and_is_shown(run):
    with pikepdf.open(run.out / "article.pdf") as pdf:
        xmp = pdf.open_metadata()
        assert xmp["dc:title"] == pdf.docinfo.Title == TITLE and xmp["dc:creator"] == ["An Author"]
        assert pdf.Root.ViewerPreferences.DisplayDocTitle is True and pdf.Root.MarkInfo.Marked is True
    assert any("Give the document a title" in task for task in run.tasks["plain.pdf"])


def test_headings_have_their_levels_and_the_authors_are_none(run):
    assert re.findall(r"<(H\d [^>]*)>", spoken(run.out / "article.pdf")) == [
        *(f"H1 {TITLE}", "H2 Abstract", "H2 1 Introduction", "H2 2 Methods", "H3 2.1 The orchard", "H2 References")
    ]


def test_headings_may_be_in_small_capitals(tmp_path):
    write_copy(make_article(tmp_path / "small.pdf", small_capitals=True), tmp_path / "copy.pdf", ["Bars."])
    headings = re.findall(r"<(H\d [^>]*)>", spoken(tmp_path / "copy.pdf"))
    assert headings[2:] == ["H2 1 INTRODUCTION", "H2 2 METHODS", "H3 2.1 THE ORCHARD", "H2 REFERENCES"]


@pytest.mark.parametrize("name", ["article.pdf", "careless.pdf"])
def test_a_link_holds_its_own_words_in_their_place_and_says_where_it_leads(run, name):
    said = re.sub(r" ?([<>]) ?", r"\1", spoken(run.out / name))
    assert "As<Link Smith and Jones>have found, the data at<Link example.org>show that frost" in said
    with pikepdf.open(run.out / name) as pdf:
        described = [str(each.Contents) for each in pdf.pages[0].Annots]
        assert described[:2] == ["Smith and Jones (p. 1)", "https://example.org/frost"] and pdf.pages[0].Tabs == "/S"
        assert described[2:] == ["frost slows (Highlight)", "Empty link"] * (name == "article.pdf")


def test_a_tagged_pdf_is_mended_and_loses_no_text(run):
    said = spoken(run.out / "careless.pdf")
    assert "<P Stamped by the library>" in said and "<Table <TR <TD <Span>><TD>>>" in said
    assert "Mark the tables' header cells and their scope" in run.tasks["careless.pdf"]
    assert places(run.out / "careless.pdf") == ["p1-1"] and "Tag the headings" in run.tasks["careless.pdf"]
    with pikepdf.open(run.out / "careless.pdf") as pdf:
        root = pdf.Root.StructTreeRoot
        assert pdf.Root.OCProperties.D.Name and dict(root.RoleMap) == {
            "/InlineShape": "/Sect",
            "/Sidebar": "/NonStruct",
        }
        cells = [cell for each in root.K if each.S == "/Table" for row in each.K for cell in row.K if cell.S == "/TH"]
        assert [(each.A[0].Scope, each.A[0].ColSpan) for each in cells[:2]] == [("/Column", 1), ("/Row", 1)]
        assert [each.A[0].Scope for each in cells[2:4]] == ["/Column"] * 2 and "/Scope" not in cells[4].A


def test_paragraphs_that_are_set_as_headings_become_headings_if_there_are_none(run, tmp_path):
    plain = shutil.copy(run.out / "article.pdf", tmp_path)
    change(plain, without_heading_styles)
    write_copy(plain, tmp_path / "copy.pdf", ["New bars."])
    found = [
        re.findall(r"<H\d [^>]*>", spoken(each)) for each in (plain, tmp_path / "copy.pdf", run.out / "article.pdf")
    ]
    assert found[0] == [] and found[1] == found[2]


@pytest.mark.parametrize("printed", ["/ON", "/OFF"])
def test_a_layers_switch_goes_only_if_it_switches_nothing(tmp_path, printed):
    change(make_paper(tmp_path / "paper.pdf", 1, figures=0), lambda pdf: with_a_layer(pdf, printed))
    write_copy(tmp_path / "paper.pdf", tmp_path / "copy.pdf", None)
    with pikepdf.open(tmp_path / "copy.pdf") as pdf:
        assert ("/AS" in pdf.Root.OCProperties.D) == (printed == "/OFF")


def test_the_language_is_found_and_a_wrong_one_is_named_but_kept(run):
    declared = {name: declared_language(run.out / f"{name}.pdf") for name in ("article", "german", "wrong", "plain")}
    assert declared == {"article": "en", "german": "de", "wrong": "es-MX", "plain": "en"}
    (warning,) = [line for line in run.err.splitlines() if "--lang" in line]
    assert "--lang en" in warning and "es-MX" in warning and warning.endswith(": wrong.pdf")
    with pikepdf.open(run.out / "german.pdf") as pdf:
        assert [each.Lang for each in pdf.objects if isinstance(each, pikepdf.Dictionary) and "/Alt" in each] == ["en"]


def test_lang_sets_the_language_and_must_be_a_code(run, tmp_path):
    command = ["annotate", run.out / "wrong.pdf", *run.command[2:4], "--out", tmp_path, "--lang"]
    refused = run_cli(*command, "English")
    assert refused.code == 2 and "such as en" in refused.err
    done = run_cli(*command, "en_GB")
    assert done.code == 0 and "--lang" not in done.err and declared_language(tmp_path / "wrong.pdf") == "en-GB"


def test_no_language_is_told_from_too_little_and_english_is_no_contradiction():
    assert language_of("Figure 1") is None and language_of(FILLER) == "en" and not contradicts("EN-us", "en")
    assert not contradicts("nb", "no")


def test_a_figure_that_has_an_empty_element_gets_no_second_one(run):
    typst, office = (run.out / name for name in ("typst_vector_alt.pdf", "libreoffice_frames.pdf"))
    assert alts(typst)[0] == "Six blue bars that rise from left to right." and places(typst) == [None, "p1-2"]
    assert places(office) == ["p1-1", "p1-2", "p1-3"] and "p1-3.><Standard Figure 3" in spoken(office)
    for copy, count in ((typst, 2), (office, 3)):
        assert spoken(copy).count("<Figure") == count
        assert all(each.objects for each in tags(copy) if each.role == "Figure")


def test_body_text_is_never_inside_a_figure(run):
    assert "The shaded rows produced a steady share" in spoken(run.out / "watermark_image.pdf")
    assert max(len(each.text) for each in tags(run.out / "watermark_image.pdf") if each.role == "Figure") < 60


def test_a_stamp_is_read_after_its_page_and_is_no_part_of_a_sentence_or_a_figure(run):
    said = spoken(run.out / "stamped.pdf")
    assert [each.replace(" ", "") for each in re.findall(r"<P ([A-Z ]+)>", said)] == ["RETRACTED"] * 2
    figures = [
        [(each.text, each.objects) for each in tags(run.out / name) if each.role == "Figure"]
        for name in ("article.pdf", "stamped.pdf")
    ]
    assert figures[0] == figures[1] and said.index("References") < said.index("<P R")


def test_automatic_alt_text_gives_way_in_any_language(run):
    assert places(run.out / "machine_alt_text.pdf") == ["p1-1", "p1-2", "p1-3", "p2-1", "p2-2", "p2-3"]


def test_a_picture_that_is_no_figure_is_not_hidden_but_left_to_a_person(run):
    assert [each.objects for each in tags(run.out / "picture.pdf") if each.role == "Div"] == [1]
    assert run.tasks["picture.pdf"]["Describe the figures and pictures that have no alt text"] == [3]


def test_the_run_ends_with_what_is_left_also_when_it_has_nothing_to_do(run):
    closing = run.err[run.err.index("capcli claims no conformance") :]
    assert "no alt text: picture.pdf (page 3)\n" in closing and "- Embed the fonts" in closing
    assert all(line.startswith("- ") for line in closing.splitlines()[1:])
    assert run_cli(*run.command).err.endswith(closing)


def test_tables_are_left_to_a_person(tmp_path):
    _, tasks = write_copy(DATA / "cases" / "two_column.pdf", tmp_path / "copy.pdf", ["Bars."])
    assert [task.pages for task in tasks if "tables" in task.text] == [(1,)]


def test_a_long_description_is_read_after_the_alt_text_and_gives_way_with_it(run, tmp_path):
    once, twice = tmp_path / "once.pdf", tmp_path / "twice.pdf"
    write_copy(run.papers / "article.pdf", once, ["Five bars.", "They rise from 30 to 130."])
    survey, _ = write_copy(once, twice, ["Rising bars."])
    assert alts(once) == ["Five bars.\n\nThey rise from 30 to 130."] and alts(twice) == ["Rising bars."]
    assert [each.text for each in survey.figures.values()] == ["Five bars."]


def test_a_copy_without_figures_needs_nothing_more(run, tmp_path):
    write_copy(run.out / "plain.pdf", tmp_path / "copy.pdf", None)
    assert (tmp_path / "copy.pdf").read_bytes() == (run.out / "plain.pdf").read_bytes()


def test_a_copy_of_the_first_release_takes_a_new_text_and_is_finished_with_it(tmp_path):
    old, copy = DATA / "stored" / "1" / "annotated.pdf", tmp_path / "copy.pdf"
    _, tasks = write_copy(old, copy, None)
    assert copy.read_bytes() == old.read_bytes() and "Annotate the original again" in tasks[0].text
    write_copy(old, copy, ["New bars."])
    assert alts(copy) == ["New bars."] * 2 and looks(copy) == looks(old) and declared_language(copy) == "en"
