"""report.html, in Chromium."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from capcli.panel import Axis, Panel, Series
from capcli.records import Caption
from capcli.report.fingerprint import fingerprint
from capcli.report.latex import TRANSLATIONS, latex_text
from capcli.report.review import About, review_page
from tests.annotate.reading import alts, tags
from tests.helpers import make_png, read_jsonl, run_cli
from tests.report.test_formats import HOSTILE
from tests.report.test_reviews import FALL, NEW, OLD, RISE, SAVED, annotated, figure, row, texts

pytestmark = pytest.mark.slow
BARS = Panel(kind="bar", x=Axis(title="Depth"), y=Axis(title="Buds"), series=(Series(points=(("<b>", 3), ("b", 5))),))


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(known, **more):
    known = replace(known, image="figure.png", fingerprint=fingerprint(known.png))
    written = {"caption": f"Caption {known.label}.", "alt_text": f"Draft {known.label}.", "model": "small"}
    return Caption(**vars(known), runtime="onnx", **written).to_dict() | more


def paper(count=3, document=OLD):
    return [figure(document, number, 1, str(number), number) for number in range(1, count + 1)]


def report(records, file="report.html", **about):
    Path("figure.png").write_bytes(make_png())
    Path(file).write_bytes(b"".join(review_page(records, About(**about))))
    return Path(file)


def box(page, label, field="Alt text"):
    return page.locator(f"[role=textbox][aria-label^='{field} of Figure {label},']")


def shown(page, part):
    return page.locator(f"[data-part={part}]").all_text_contents()


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save edits").press("Enter")
    download.value.save_as("edits.jsonl")
    return Path("edits.jsonl")


def opened(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open edits").click()
    chooser.value.set_files(path)
    return page.get_by_role("status").filter(has_text=Path(path).name).filter(has_text="pened").inner_text()


def test_the_first_releases_edits_go_from_the_browser_into_the_pdf(tab):
    shutil.copytree(SAVED, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    reading = ["masthead.pdf", "--ocr", "none", "--out"]
    assert run_cli("extract", *reading, "run", "--overwrite").code == 0
    page = tab(Path("run/report.html"))
    page.evaluate("items => Object.assign(localStorage, items)", json.loads(Path("storage.json").read_text()))
    page.reload()
    assert shown(page, "alt_text") == [RISE, FALL] and "The journal's masthead." in page.text_content("#strays")
    assert page.evaluate("document.images[0].decode().then(() => document.images[0].naturalWidth)") > 0
    box(page, 2).press("Control+a")
    page.keyboard.type("Four <b>bars</b>\nat α = 1.")
    page.keyboard.press("Control+Enter")
    assert run_cli("annotate", *reading, "out", "--from", saved(page), "--approved").code == 0
    assert alts("out/masthead.pdf") == [None, "Four <b>bars</b> at α = 1."]
    assert "Written by a person" in str(tags("out/masthead.pdf"))
    copies = tab(Path("out/report.html"))
    assert shown(copies, "alt_text") == ["", "Four <b>bars</b> at α = 1."]
    assert "2 figures" in opened(copies, SAVED / "edits.jsonl") and shown(copies, "alt_text") == [RISE, FALL]
    assert all(each.startswith("Not yet in the copy") for each in shown(copies, "destination"))


def test_work_outlasts_other_tabs_new_papers_new_drafts_and_a_new_compilation(tab):
    first = tab(report(map(record, paper())))
    second = tab(Path("report.html"))
    box(first, 1).fill("Mine.")
    box(second, 2).fill("Theirs.")
    box(second, 1, "New caption").fill("Their caption.")
    first.get_by_text("Their caption.").wait_for()
    first.get_by_label("Approved: Figure 3").check()
    assert shown(first, "alt_text") == ["Mine.", "Theirs.", "Draft 3."]
    assert shown(first, "alt_text_author") == ["Edited by you", "Edited by you", "By a model"]
    second.close()
    assert shown(tab(report(map(record, paper()), "other.html", name="other")), "alt_text")[0] == "Draft 1."
    moved = [figure(NEW, number, 1, str(number), seed) for number, seed in enumerate((9, 3, 1), 1)]
    report([record(figure("c" * 16, 1, 1, "1", 1, source="new.pdf")), *map(record, moved)])
    first.reload()
    assert shown(first, "alt_text") == ["Draft 1.", "Draft 1.", "Draft 3.", "Mine."]
    assert "Theirs." in first.text_content("#strays") and first.inner_text("#approved") == "1 of 4 approved"
    written = annotated(moved, saved(first), only_approved=True).records[1]
    assert (written.alt_text, written.written_by) == ("Draft 3.", "model")
    assert "Theirs." in [each["alt_text"] for each in read_jsonl("edits.jsonl")]


def test_undoing_and_opening_a_file_can_be_undone(tab):
    page = tab(report(map(record, paper())))
    box(page, 1).fill("First.")
    page.get_by_label("Approved: Figure 1").check()
    file = saved(page)
    box(page, 1).fill("Second.")
    box(page, 2).fill("Kept.")
    assert not page.get_by_label("Approved: Figure 1").is_checked()
    page.get_by_role("button", name="Undo edits").first.click()
    page.reload()
    assert shown(page, "alt_text")[0] == "Draft 1."
    page.get_by_role("button", name="Redo edits").click()
    assert "1 had other edits" in opened(page, file) and shown(page, "alt_text") == ["First.", "Kept.", "Draft 3."]
    assert page.get_by_label("Approved: Figure 1").is_checked()
    page.get_by_role("button", name="Bring back earlier edits").click()
    Path("review.csv").write_text("id,alt_text\n")
    assert "not opened: line 1" in opened(page, "review.csv") and shown(page, "alt_text")[0] == "Second."
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full') } }")
    box(page, 3).fill("")
    assert page.get_by_role("alert").is_visible() and texts(annotated(paper(), saved(page))) == [
        "Second.",
        "Kept.",
        None,
    ]


def test_the_first_releases_file_opens_for_a_figure_whose_label_is_newly_read(tab):
    now = [figure(OLD, 1, 1, "SPM.2", 1), figure(OLD, 2, 1, "1", 2)]
    rows = (row(each, "Mine.", "source", "page", label=None, edited=True) for each in now)
    Path("first.jsonl").write_text("\n".join(map(json.dumps, rows)))
    page = tab(report(map(record, now)))
    assert "1 edit without a certain figure" in opened(page, "first.jsonl")
    assert shown(page, "alt_text") == ["Mine.", "Draft 1."]


def test_the_page_says_what_goes_into_the_pdf(tab):
    page = tab(report(record(each, alt_text=None) for each in paper()))
    assert all("the new caption" in each for each in shown(page, "destination"))
    assert texts(annotated(paper(), saved(page))) == ["Caption 1.", "Caption 2.", "Caption 3."]
    page.get_by_label("Approved: Figure 1").check()
    box(page, 2).fill("Bars.")
    page.locator("summary", has_text="Long").nth(1).click()
    box(page, 2, "Long description").fill("Bars in full.")
    assert [each[:32] for each in shown(page, "destination")] == [
        "Goes into the PDF: the new capti",
        "Goes into the PDF: the alt text ",
        "Nothing goes into the PDF: there",
    ]
    described = annotated(paper(), saved(page))
    assert (
        texts(described) == ["Caption 1.", "Bars.", None] and described.records[1].long_description == "Bars in full."
    )


def test_files_are_worked_through_one_by_one(tab):
    others = [{"source": "b/main.tex", "file": "main.tex"}, {"source": "c.DOCX"}, {"source": "d.png"}]
    records = [record(paper(1, str(number) * 16)[0], bbox=None, **more) for number, more in enumerate(others)]
    page = tab(report([*records, *map(record, paper(2))]))
    assert [each.partition(":")[0][:30] for each in shown(page, "destination")[:4]] == [
        "Goes into the LaTeX source",
        "Goes into the Word file",
        "Nothing is written into a pict",
        "Goes into the PDF",
    ]
    page.get_by_label("Approved: Figure 1").first.check()
    assert page.locator("#source option").nth(1).text_content() == "main.tex: all approved (in b/)"
    page.locator("#source").select_option(label="paper.pdf: 2 left")
    page.reload()
    assert shown(page, "source") == ["paper.pdf"] * 2
    report(records)
    page.reload()
    assert len(shown(page, "source")) == 3 and page.locator("#source").input_value() == ""


def test_five_thousand_figures_are_searched_sorted_and_worked_through(tab):
    one = record(paper(1)[0])
    records = [
        one | {"id": f"{OLD}-p1-{place}", "label": str(place), "original_rating": 6 - place / 1000 if place else None}
        for place in range(5000)
    ]
    records[7] |= {"paragraphs": ["As figure 3 shows, mulch helps."]}
    records[8] |= {"ocr": ["Mulch depth"]}
    page = tab(report(records))
    for words, labels in (("FIGURE 3", [3]), ("mulch", [7, 8]), ("fig. 8 mulch", [8])):
        page.get_by_label("Search").fill(words)
        assert shown(page, "title") == [f"Figure {label}, page 1" for label in labels]
    assert page.locator("[data-part=ocr] mark").is_visible()
    page.get_by_label("Search").fill("")
    page.get_by_label("Sort by").select_option(label="Author's rating, lowest first")
    page.get_by_label("Show").select_option("left")
    box(page, 4950).press("Control+Enter")
    page.keyboard.press("Control+Enter")
    assert shown(page, "title")[0] == "Figure 4949, page 1"
    page.reload()
    assert page.get_by_role("status").inner_text() == "4998 of 5000 figures, page 1 of 100"
    assert 0 < box(page, 4948).bounding_box()["y"] < page.viewport_size["height"]
    header = page.locator("header").bounding_box()
    page.evaluate("scrollBy(0, 430)")
    covering = "y => [...Array(60).keys()].every(x => document.elementFromPoint(x * 20, y).closest('header'))"
    assert all(page.evaluate(covering, y) for y in range(5, int(header["height"]), 10))


@pytest.fixture
def full_page(tab):
    doubts = {"unsupported": ["ResNet", "777"], "contradictions": ['"drawn in blue": it is red'], "rating": 3}
    more = {"original_alt_text": "The author's bars.", "long_description": "In full.", "original_rating": 4}
    known = replace(paper(1)[0], panels=(BARS,), mentions=("A mention.",))
    one = record(known, caption=f"Error of ResNet in 777 runs, drawn in blue. {HOSTILE}", **doubts, **more)
    failed = [{"source": "bad.pdf", "error": HOSTILE}]
    page = tab(report([one, record(paper()[1], remarks=["A remark."])], failed=failed, unused=["A text."]))
    for summary in page.locator("details:not([open], [hidden]) > summary").element_handles():
        summary.click()
    return page


def test_warnings_values_and_failures_are_shown_as_text(full_page):
    page, caption = full_page, box(full_page, 1, "New caption")
    assert caption.inner_text().endswith(HOSTILE) and page.locator("img").count() == 2
    assert caption.locator("mark").all_inner_texts() == ["ResNet", "777", "drawn in blue"]
    assert page.get_by_role("row").all_inner_texts() == ["Depth\tBuds", "<b>\t3", "b\t5"]
    for text in (f"bad.pdf: {HOSTILE}", "The author's bars.", "3.0 of 6: says what is shown", "it is red"):
        assert page.get_by_text(text).is_visible()
    small = page.locator("img").first.bounding_box()
    page.get_by_role("button", name="Enlarge").first.click()
    assert page.locator("img").first.bounding_box()["height"] > 1.3 * small["height"]
    assert box(page, 1).bounding_box()["x"] > page.locator("img").first.bounding_box()["width"]
    text = f"{HOSTILE} {' '.join(TRANSLATIONS)} 𝑥 é ☃ 图"
    caption.fill(text)
    assert not page.get_by_text("it is red").count()
    for button, expected in [("text", text), ("LaTeX", f"\\caption{{{latex_text(text)}}}\n")]:
        page.get_by_role("button", name=f"Copy as {button}").first.click()
        page.get_by_text(f"Copied the {button}").wait_for()
        assert page.evaluate("navigator.clipboard.readText()").startswith(expected)


@pytest.mark.skipif("AXE_CORE" not in os.environ, reason="AXE_CORE names no axe.min.js")
def test_axe_finds_no_violation_in_light_and_dark(full_page):
    full_page.get_by_label("Approved: Figure 1").check()
    full_page.get_by_role("button", name="Enlarge").first.click()
    full_page.evaluate(Path(os.environ["AXE_CORE"]).read_text("utf-8"))
    for scheme, width in (("light", 1280), ("dark", 1280), ("dark", 320)):
        full_page.emulate_media(color_scheme=scheme)
        full_page.set_viewport_size({"width": width, "height": 800})
        assert full_page.evaluate("axe.run().then((result) => result.violations)") == []
        assert full_page.evaluate("document.documentElement.scrollWidth") <= width
