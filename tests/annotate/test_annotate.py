"""`annotate` through the command line."""

import csv
import io
import json
import re
import shutil
from itertools import groupby
from pathlib import Path

import pikepdf
import pytest
from pikepdf import Array, Dictionary, Name

from capcli.records import document_id
from tests.annotate.articles import change
from tests.annotate.reading import alts, looks, tags
from tests.chat_server import completion
from tests.helpers import make_paper, read_jsonl, run_cli

CASES = Path(__file__).parents[1] / "data" / "cases"
QUICKLY = ["--ocr", "none", "--workers", "1"]
TEXTS = ["Five bars (α ≤ 1) \\ rising.", "=Five <b>bars</b>, falling."]


@pytest.fixture
def paper(tmp_path):
    return make_paper(tmp_path / "paper.pdf", 1)


@pytest.fixture
def annotate(tmp_path):
    def run(paper, *flags, texts=TEXTS, places=("p1-1", "p2-1"), out="out"):
        rows = [{"id": f"{document_id(paper)}-{at}", "alt_text": text} for at, text in zip(places, texts, strict=False)]
        (tmp_path / "texts.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        return run_cli("annotate", paper, "--from", tmp_path / "texts.jsonl", "--out", tmp_path / out, *QUICKLY, *flags)

    return run


def letters(text):
    return re.sub(r"\s", "", text)


def on_a_new_page(pdf):
    """As pdfpages and printers do: each page's whole content is one form."""
    for page in pdf.pages:
        form = page.as_form_xobject()
        form.write(form.read_bytes())
        page.Resources, page.Contents = Dictionary(XObject=Dictionary(Old=form)), pdf.make_stream(b"q /Old Do Q")


def with_stray_marks(pdf):
    for page in pdf.pages:
        page.Contents = pdf.make_stream(b"/P <</MCID 0>> BDC q " + page.Contents.read_bytes() + b" EMC Q")


def as_one_paragraph(pdf):
    """Tagged, but with the figure inside a paragraph's own mark."""
    root = pdf.Root.StructTreeRoot = pdf.make_indirect(Dictionary(Type=Name.StructTreeRoot, K=[]))
    root.ParentTree = Dictionary(Nums=[])
    for number, page in enumerate(pdf.pages):
        page.Contents = pdf.make_stream(b"/P <</MCID 0>> BDC " + page.Contents.read_bytes() + b" EMC")
        page.StructParents, element = number, pdf.make_indirect(Dictionary(S=Name.P, P=root, Pg=page.obj, K=0))
        root.K.append(element)
        root.ParentTree.Nums.extend([number, Array([element])])


@pytest.mark.parametrize("edit", [lambda pdf: None, on_a_new_page, with_stray_marks])
def test_an_untagged_paper_gets_its_text_and_figures_in_reading_order(annotate, tmp_path, paper, edit):
    change(paper, edit)
    before, copy = paper.read_bytes(), tmp_path / "out/paper.pdf"
    done = annotate(paper)
    assert done.code == 0, done.err
    found = tags(copy)
    assert [role for role, _ in groupby(each.role for each in found)] == ["P", "Figure", "Caption"] * 2
    figure, caption = [each for each in found if each.role != "P"][:2]
    assert figure.objects == 7 and figure.text == "Time (seconds)" and caption.text.startswith("Figure 1: Error")
    assert alts(copy) == TEXTS
    assert sorted(letters("".join(each.text for each in found))) == sorted(letters("".join(t for _, t in looks(paper))))
    assert looks(copy) == looks(paper) and paper.read_bytes() == before and b"pdfuaid" not in copy.read_bytes()
    for flags in ([], ["--replace"]):
        again = run_cli(
            "annotate", copy, "--from", tmp_path / "texts.jsonl", "--out", tmp_path / "again", "--overwrite", *flags
        )
        assert again.code == 0 and (tmp_path / "again/paper.pdf").read_bytes() == copy.read_bytes()


def test_a_figure_within_a_tagged_paragraph_gets_an_element_and_the_paragraph_keeps_its_text(annotate, tmp_path, paper):
    change(paper, as_one_paragraph)
    assert annotate(paper).code == 0
    found = tags(tmp_path / "out/paper.pdf")
    assert [each.text for each in found if each.role == "P"] == [each.text for each in tags(paper)]
    assert [(each.alt, each.objects) for each in found if each.role == "Figure"] == [(text, 6) for text in TEXTS]


def test_no_text_follows_an_inner_mark_within_an_elements_own(annotate, tmp_path, paper):
    def with_spans(pdf):
        page = pdf.pages[0]
        spanned = re.sub(rb"\(.*\) Tj", rb"/Span <</Lang (en)>> BDC \g<0> EMC ( and) Tj", page.Contents.read_bytes())
        page.Contents = pdf.make_stream(spanned)

    change(paper, with_spans)
    assert annotate(paper).code == 0
    with pikepdf.open(tmp_path / "out/paper.pdf") as pdf:
        operators = " ".join(str(each.operator) for each in pikepdf.parse_content_stream(pdf.pages[0]))
    assert operators.count("BDC Tj EMC EMC BDC Tj") > 4 and "Tj EMC Tj" not in operators


def test_two_columns_are_read_one_after_the_other(annotate, tmp_path):
    assert annotate(CASES / "two_column.pdf", places=("p1-1", "p1-2")).code == 0
    text = " ".join(each.alt or each.text for each in tags(tmp_path / "out/two_column.pdf"))
    wanted = ["Storm pulses", "1 Introduction", TEXTS[0], "Figure 1:", "2 Results", "Table 1", TEXTS[1], "Figure 2:"]
    assert sorted(wanted, key=text.index) == wanted


def test_a_persons_text_stays_unless_it_is_to_be_replaced(annotate, tmp_path):
    flags = {"places": ("p1-1", "p1-2")}
    done = annotate(CASES / "tagged_alt.pdf", **flags)
    assert (
        alts(tmp_path / "out/tagged_alt.pdf") == [TEXTS[0], alts(CASES / "tagged_alt.pdf")[1]]
        and "--replace" in done.err
    )
    assert annotate(CASES / "tagged_alt.pdf", "--replace", out="new", **flags).code == 0
    assert alts(tmp_path / "new/tagged_alt.pdf") == TEXTS


def test_reviewed_text_replaces_capclis_own_but_not_a_later_correction(annotate, tmp_path, paper):
    def correct(pdf):
        next(
            each for each in pdf.objects if isinstance(each, Dictionary) and each.get("/Alt") == TEXTS[1]
        ).Alt = "Mine!"

    annotate(paper)
    change(tmp_path / "out/paper.pdf", correct)
    assert annotate(tmp_path / "out/paper.pdf", texts=["New one.", "New two."], out="new").code == 0
    assert alts(tmp_path / "new/paper.pdf") == ["New one.", "Mine!"]


def test_links_bookmarks_metadata_and_encryption_are_kept(annotate, tmp_path, paper):
    def furnish(pdf):
        link = Dictionary(Subtype=Name.Link, Rect=[72, 674, 140, 684], Dest=[pdf.pages[1].obj, Name.Fit])
        pdf.pages[0].Annots, pdf.docinfo.Title = Array([pdf.make_indirect(link)]), "Trials"
        with pdf.open_metadata(update_docinfo=False) as xmp:
            xmp["dc:source"] = "Field notes"
        with pdf.open_outline() as outline:
            outline.root.append(pikepdf.OutlineItem("Second", 1))

    locked = pikepdf.Encryption(user="open", owner="own", allow=pikepdf.Permissions(extract=False))
    change(paper, furnish, encryption=locked, fix_metadata_version=False)
    assert annotate(paper, "--password", "open").code == 0
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(tmp_path / "out/paper.pdf")
    with pikepdf.open(tmp_path / "out/paper.pdf", password="own") as pdf:
        assert pdf.owner_password_matched and not pdf.allow.extract and pdf.docinfo.Title == "Trials"
        assert pdf.open_metadata()["dc:source"] == "Field notes" and pdf.open_metadata()["dc:title"] == "Trials"
        assert pdf.pages[0].Annots[0].Dest[0].objgen == pdf.pages[1].obj.objgen
        assert pdf.open_outline().root[0].title == "Second"
    assert [each.role for each in tags(tmp_path / "out/paper.pdf", "open") if each.role != "P"][:2] == [
        "Link",
        "Figure",
    ]


def test_signed_and_unchangeable_files_are_refused_by_name_and_the_rest_is_done(tmp_path, server):
    def sign(pdf, **value):
        field = Dictionary(FT=Name.Sig, T="Signature", **value)
        pdf.Root.AcroForm = Dictionary(Fields=[Dictionary(T="Group", Kids=[pdf.make_indirect(field)])])

    change(make_paper(tmp_path / "in/signed.pdf", 1), lambda pdf: sign(pdf, V=Dictionary(ByteRange=[0, 1, 2, 3])))
    change(make_paper(tmp_path / "in/unsigned.pdf", 2), sign)
    locked = pikepdf.Encryption(owner="own", allow=pikepdf.Permissions(modify_other=False))
    change(make_paper(tmp_path / "in/fixed.pdf", 3), lambda pdf: None, encryption=locked)
    done = run_cli("annotate", tmp_path / "in", "--model", server.url, *QUICKLY, "--out", tmp_path / "out")
    assert (
        done.code == 3
        and "signed.pdf: the PDF is signed" in done.err
        and "fixed.pdf: the PDF's permissions" in done.err
    )
    assert [each.name for each in (tmp_path / "out").glob("*.pdf")] == ["unsigned.pdf"] and len(server.seen) == 2
    assert (
        run_cli(
            "annotate",
            tmp_path / "in/fixed.pdf",
            "--model",
            server.url,
            *QUICKLY,
            "--out",
            tmp_path / "out",
            "--password",
            "own",
        ).code
        == 0
    )


def test_a_models_text_is_recorded_as_such_and_asked_for_once(tmp_path, server):
    shutil.copy(
        make_paper(tmp_path / "in/a/paper.pdf", 1), make_paper(tmp_path / "in/b/paper.pdf", 2).with_name("same.pdf")
    )
    command = ["annotate", tmp_path / "in", "--model", server.url, *QUICKLY, "--out", tmp_path / "out"]
    assert run_cli(*command).code == 0 and len(server.seen) == 4
    copies = [tmp_path / "out" / each for each in ("a/paper.pdf", "b/paper.pdf", "b/same.pdf")]
    assert [alts(each) for each in copies] == [["Error over time."] * 2] * 3
    assert "Machine-written" in (said := str(tags(copies[0]))) and "127.0.0.1" not in said
    assert "0 done, 3 skipped" in run_cli(*command).err
    server.answer = lambda _: completion("Another text.")
    assert (
        run_cli("annotate", tmp_path / "out", "--model", server.url, "--out", tmp_path / "again").code == 0
        and len(server.seen) == 4
    )
    assert (tmp_path / "again/a/paper.pdf").read_bytes() == copies[0].read_bytes()
    copies[1].unlink()
    assert "1 done, 2 skipped" in run_cli(*command).err and alts(copies[1]) == ["Another text."] * 2


def test_no_input_and_no_other_file_is_written_over(annotate, tmp_path, paper):
    assert "is an input" in annotate(paper, "--overwrite", out=".").err
    make_paper(tmp_path / "out/paper.pdf", 2)
    done = annotate(paper)
    assert (
        done.code == 2 and "--overwrite" in done.err and document_id(tmp_path / "out/paper.pdf") != document_id(paper)
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: "\ufeff" + written(rows),
        lambda rows: written([["Review"], [], *rows, [""] * 5], delimiter=";", lineterminator="\n"),
        lambda rows: written([[cell.removeprefix("'") for cell in row] for row in rows], delimiter="\t"),
        lambda rows: written([[name.upper() for name in rows[0]], *rows[:0:-1]], quoting=csv.QUOTE_ALL),
    ],
    ids=["excel", "semicolons and a title", "no apostrophes", "sorted"],
)
def test_the_csv_reads_back_after_a_spreadsheet_has_saved_it(tmp_path, paper, server, save):
    server.answer = lambda _: completion("=1+1 bars, α.")
    printed = run_cli("caption", paper, "--model", server.url, "--format", "csv", *QUICKLY).out
    rows = list(csv.reader(io.StringIO(printed.removeprefix("\ufeff"))))
    rows[1][rows[0].index("alt_text")] = rows[1][rows[0].index("caption")]
    rows[2][rows[0].index("alt_text")] = 'Bars; "tall",\nthen short.'
    (tmp_path / "saved.csv").write_bytes(save(rows).encode())
    assert run_cli("annotate", paper, "--from", tmp_path / "saved.csv", "--out", tmp_path / "out").code == 0
    assert alts(tmp_path / "out/paper.pdf") == ["=1+1 bars, α.", 'Bars; "tall", then short.']


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,alt text\nother,Bars.\n", "names none of its figures"),
        ("id,alt text\nID,Bars.\nID,Lines.\n", "line 3"),
        ("id,original_caption\nID,Bars.\n", "alt_text or caption"),
        ("id,alt text\nID,#NAME?\n", "formula"),
    ],
)
def test_a_review_that_cannot_be_used_names_the_cause(tmp_path, paper, text, cause):
    (tmp_path / "bad.csv").write_text(text.replace("ID", f"{document_id(paper)}-p1-1"))
    done = run_cli("annotate", paper, "--from", tmp_path / "bad.csv", "--out", tmp_path / "out")
    assert done.code == 3 and cause in done.err and not (tmp_path / "out/paper.pdf").exists()


def test_a_figure_without_text_is_named_and_can_get_it_later(annotate, tmp_path, paper):
    done = annotate(paper, texts=TEXTS[:1])
    assert "figure 2 is left without" in done.err and alts(tmp_path / "out/paper.pdf") == [TEXTS[0], None]
    assert [each["alt_text"] for each in read_jsonl(tmp_path / "out/results.jsonl")] == [TEXTS[0], None]
    assert annotate(tmp_path / "out/paper.pdf", out="later").code == 0 and alts(tmp_path / "later/paper.pdf") == TEXTS
