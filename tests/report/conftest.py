import shutil

import pytest


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def tab(chromium):
    """Opens a page in a browser whose storage is empty at first. No page may raise an error or use the network."""
    problems = []

    def open_tab(path):
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("requestfailed", lambda request: request.url.startswith("http") and problems.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "beforeunload" else problems.append(dialog))
        page.goto(path.absolute().as_uri())
        return page

    with chromium.new_context(permissions=["clipboard-read", "clipboard-write"], offline=True) as context:
        yield open_tab
    assert problems == []
