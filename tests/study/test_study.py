import json
import shutil
from pathlib import Path

import pytest

from tests.helpers import run_cli
from tests.scored import make_scored

MARKUP = '=1+1 <script>document.title = "ran"</script> & <b>bold</b>'


@pytest.fixture
def items(tmp_path, monkeypatch):
    """Each item's name, and whether its caption is the author's."""
    monkeypatch.chdir(tmp_path)
    make_scored(tmp_path, MARKUP)
    assert run_cli("study", "create", "data", "--predictions", "predictions.jsonl", "--out", "study").code == 0
    key = json.loads(Path("study/key.json").read_text())
    return {each["item"]: "author" in each["systems"] for each in key["items"]}


def report(*sheets):
    result = run_cli("study", "report", "study", *sheets, "--format", "json")
    assert result.code == 0, result.err
    return json.loads(result.out)


def means(results):
    return {each["system"]: each["mean"]["value"] for each in results["systems"]}


def test_raters_cannot_tell_who_wrote_what(items):
    assert len(items) == 26
    assert {name[-1] for name, by_author in items.items() if by_author} == {name[-1] for name in items}
    for file in Path("study/for-raters").iterdir():
        assert "predictions" not in file.read_text()
        assert "author" not in file.read_text()


def test_sheets_merge_as_spreadsheets_save_them(items):
    Path("a.csv").write_text("item,rating\n" + "".join(f"{name},{8 if own else 2}\n" for name, own in items.items()))
    rows = "".join(f"{name.upper()};{10 if own else 4},0;\r\n" for name, own in items.items())
    Path("b.csv").write_bytes(f"\ufeffMy ratings\r\n\r\nItem;Rating (1-10);Comment\r\n{rows};;\r\n".encode())
    results = report("a.csv", "b.csv")
    assert means(results) == {"author": 9, "predictions.jsonl": 3}
    # The raters differ by 2 on every caption, and the 52 ratings have a variance of 10.
    assert results["agreement"] == pytest.approx(1 - 2**2 / (2 * 10 * 52 / 51))


def test_a_rating_off_the_scale_names_its_line(items):
    Path("a.csv").write_text(f"item,rating\n{next(iter(items))},11\n")
    result = run_cli("study", "report", "study", "a.csv")
    assert (result.code, "a.csv, line 2" in result.err) == (3, True)


@pytest.mark.slow
def test_the_page_in_chromium(items):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path("study/for-raters/index.html").resolve().as_uri())
        assert page.locator(".caption").all_inner_texts().count(MARKUP) == 13
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        page.fill("#rater", "First")
        for name, by_author in items.items():
            page.locator(f'[data-item="{name}"] label').nth(6 if by_author else 1).click()
        page.locator(".comment").first.fill('=too "short", really')
        page.reload()
        assert page.inner_text("#progress") == "26 of 26 rated"
        with page.expect_download() as download:
            page.click("#download")
        download.value.save_as("sheet.csv")
    assert {url.split(":")[0] for url in requests} <= {"file", "data", "blob"}
    results = report("sheet.csv")
    assert means(results) == {"author": 7, "predictions.jsonl": 2}
    assert [(each["rater"], each["comment"]) for each in results["comments"]] == [("First", '=too "short", really')]
