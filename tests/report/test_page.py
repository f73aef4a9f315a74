"""report.html, in Chromium."""

import os
import shutil
from pathlib import Path

import pytest

from capcli.report.latex import TRANSLATIONS, latex_text
from capcli.report.review import review_page
from tests.annotate.reading import alts
from tests.chat_server import completion
from tests.helpers import make_paper, read_jsonl, run_cli
from tests.report.test_formats import HOSTILE

pytestmark = pytest.mark.slow


@pytest.fixture
def run(server, tmp_path):
    server.answer = lambda _: completion(f"Error of ResNet in 777 runs. {HOSTILE}")
    paper = make_paper(tmp_path / "paper.pdf", 1)
    assert run_cli("caption", paper, "--model", server.url, "--out", tmp_path / "run").code == 0
    return tmp_path / "run"


@pytest.fixture
def page(run):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_context(permissions=["clipboard-read", "clipboard-write"], offline=True).new_page()
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("requestfailed", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else problems.append(dialog))
        page.goto((run / "report.html").as_uri())
        yield page
        assert problems == []


def test_an_edit_by_keyboard_ends_up_in_the_pdf(page, run, tmp_path):
    first = page.get_by_role("textbox", name="New caption of Figure 1")
    assert first.inner_text().endswith(HOSTILE) and first.locator("mark").all_inner_texts()[:2] == ["ResNet", "777"]
    assert page.locator("img").count() == 2 and page.evaluate("document.images[0].naturalWidth > 0")
    assert "Error of method 2" in page.locator("[data-part=profile]").first.text_content()
    page.get_by_label("Sort by").focus()
    for key in ("Tab", "Tab", "Control+a"):
        page.keyboard.press(key)
    page.keyboard.type("Five <b>bars</b>.")
    page.get_by_role("textbox", name="Alt text of Figure 2").fill("Bars at α = 1.")
    page.reload()
    assert first.inner_text() == "Five <b>bars</b>."
    with page.expect_download() as download:
        page.get_by_role("button", name="Save edits").press("Enter")
    download.value.save_as(tmp_path / "edits.jsonl")
    done = run_cli("annotate", tmp_path / "paper.pdf", "--from", tmp_path / "edits.jsonl", "--out", tmp_path / "out")
    assert done.code == 0 and alts(tmp_path / "out" / "paper.pdf") == ["Five <b>bars</b>.", "Bars at α = 1."]
    page.get_by_role("button", name="Undo edits").first.click()
    assert first.inner_text().endswith(HOSTILE)


def test_copied_latex_is_what_the_command_prints(page):
    text = f"{HOSTILE} {' '.join(TRANSLATIONS)} 𝑥 é ☃ 图"
    page.get_by_role("textbox", name="New caption of Figure 1").fill(text)
    for button, expected in [("text", text), ("LaTeX", f"\\caption{{{latex_text(text)}}}\n")]:
        page.get_by_role("button", name=f"Copy as {button}").first.click()
        page.get_by_text(f"Copied the {button}").wait_for()
        assert page.evaluate("navigator.clipboard.readText()").startswith(expected)


def test_five_thousand_figures_are_sorted_searched_and_shown_by_the_page(page, run):
    record = read_jsonl(run / "results.jsonl")[0]
    records = [
        record | {"id": str(place), "label": str(place), "original_rating": 6 - place / 1000 if place else None}
        for place in range(5000)
    ]
    (run / "report.html").write_bytes(b"".join(review_page(records)))
    page.reload()
    titles = page.locator("[data-part=title]")
    assert titles.count() == 50
    page.get_by_label("Sort by").select_option(label="Author's rating, lowest first")
    page.get_by_role("button", name="Next page").click()
    assert titles.first.inner_text() == "Figure 4949, page 1"
    page.get_by_label("Show").select_option("weak")
    assert page.get_by_role("status").inner_text() == "2999 of 5000 figures, page 1 of 60"
    page.get_by_label("Search").fill("FIGURE 4321")
    assert titles.all_inner_texts() == ["Figure 4321, page 1"]


@pytest.mark.skipif("AXE_CORE" not in os.environ, reason="AXE_CORE names no axe.min.js")
def test_axe_finds_no_violation_in_light_and_dark(page, run):
    record = read_jsonl(run / "results.jsonl")[0] | {"rating": 3, "original_rating": 4, "remarks": ["A remark."]}
    (run / "report.html").write_bytes(b"".join(review_page(record | {"id": str(place)} for place in range(52))))
    page.reload()
    page.get_by_role("button", name="Next page").click()
    page.locator("summary").first.click()
    page.evaluate(Path(os.environ["AXE_CORE"]).read_text("utf-8"))
    for scheme, width in (("light", 1280), ("dark", 1280), ("dark", 320)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("axe.run().then((result) => result.violations)") == []
        assert page.evaluate("document.documentElement.scrollWidth") <= width
