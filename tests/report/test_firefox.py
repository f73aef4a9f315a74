"""report.html in Firefox, which keeps a page's storage under the page's path."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.report.test_page import paper, record, report
from tests.report.test_reviews import annotated, texts

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not FIREFOX, reason="needs Firefox")]
# WebDriver's codes for these keys. Control stays down until it is typed again.
CONTROL, ENTER = "\ue009", "\ue007"
PATIENCE_SECONDS = 60


class Firefox:
    """Speaks Marionette, Firefox's own protocol, since Playwright drives only its own build."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.ask("WebDriver:NewSession")

    def ask(self, command, **arguments):
        message = json.dumps([0, 0, command, arguments])
        self._stream.write(f"{len(message)}:{message}".encode())
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def open_tab(self, path):
        self.switch_to(handle := self.ask("WebDriver:NewWindow", type="tab")["handle"])
        self.ask("WebDriver:Navigate", url=Path(path).absolute().as_uri())
        return handle

    def switch_to(self, handle):
        self.ask("WebDriver:SwitchToWindow", handle=handle)

    def type(self, selector, keys):
        (element,) = self.ask("WebDriver:FindElement", using="css selector", value=selector)["value"].values()
        self.ask("WebDriver:ElementSendKeys", id=element, text=keys)

    def write_alt_text(self, label, keys):
        self.type(f"[aria-label^='Alt text of Figure {label},']", f"{CONTROL}a{CONTROL}{keys}")

    def shown(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.innerText)"
        found = self.ask("WebDriver:ExecuteScript", script=script, args=[selector])["value"]
        return [" ".join(each.split()) for each in found]

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)).isdigit():
            length += digit
        return json.loads(self._stream.read(int(length)))


def wait_until(holds):
    end = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < end
        time.sleep(0.1)


@contextmanager
def firefox(folder):
    profile = folder / "profile"
    profile.mkdir(exist_ok=True)
    preferences = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "dom.disable_beforeunload": True,
        # As users have it. Marionette would let all files share their storage.
        "security.fileuri.strict_origin_policy": True,
        "browser.download.folderList": 2,
        "browser.download.dir": str(folder),
    }
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    port = profile / "MarionetteActivePort"
    port.unlink(missing_ok=True)
    with subprocess.Popen([FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]) as process:
        try:
            wait_until(lambda: port.exists() and port.read_text())
            with socket.create_connection(("127.0.0.1", int(port.read_text())), PATIENCE_SECONDS) as connection:
                browser = Firefox(connection.makefile("rwb"))
                yield browser
                browser.ask("Marionette:Quit", flags=["eForceQuit"])
            process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()


def test_work_outlasts_other_tabs_and_a_restart_and_moves_by_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    boxes, written = "[data-part=alt_text]", ["Bars at α = 1.", "Theirs.", "Draft 3."]
    with firefox(tmp_path) as browser:
        first = browser.open_tab(report(map(record, paper())))
        browser.open_tab("report.html")
        browser.write_alt_text(2, "Theirs.")
        browser.switch_to(first)
        browser.write_alt_text(1, f"Bars{ENTER}at α = 1.{CONTROL}{ENTER}")
        wait_until(lambda: browser.shown(boxes) == written)
    with firefox(tmp_path) as browser:
        browser.open_tab(report(map(record, paper(4))))
        assert browser.shown(boxes)[:3] == written and browser.shown("#approved") == ["1 of 4 approved"]
        browser.type("#save", ENTER)
        edits = tmp_path / "edits.jsonl"
        wait_until(lambda: edits.exists() and edits.read_bytes().count(b"\n") == 4)
        assert texts(annotated(paper(), edits, only_approved=True)) == [written[0], None, None]
        browser.open_tab(Path("report.html").rename("moved.html"))
        assert browser.shown(boxes)[0] == "Draft 1."
        browser.type("#file", str(edits))
        wait_until(lambda: browser.shown(boxes)[:3] == written)
        assert browser.shown("#approved") == ["1 of 4 approved"]
