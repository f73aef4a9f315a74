"""Whatever a caption holds stays text."""

import csv
import io
import shutil
import subprocess

import pypdfium2 as pdfium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from capcli.report.escapes import from_spreadsheet_cell, spreadsheet_cell
from capcli.report.latex import TRANSLATIONS, latex_text
from tests.chat_server import completion
from tests.helpers import make_paper, run_cli

HOSTILE = r"=SUM(A1) </script><img src=x onerror=alert(1)> [bold]b[/bold] [a](http://a.b) \input{x} $5 & 10% _c_ ^^M #1"


@pytest.fixture
def printed(server, tmp_path):
    server.answer = lambda _: completion(f"{HOSTILE} \x1b[2J")
    paper = make_paper(tmp_path / "a\x1b[2J_%.pdf", 1, figures=1)
    return lambda kind: run_cli("caption", paper, "--model", server.url, "--format", kind).out


def test_no_format_steers_the_terminal(printed, monkeypatch):
    monkeypatch.setenv("COLUMNS", "400")
    outputs = {kind: printed(kind) for kind in ("table", "json", "jsonl", "csv", "md", "latex")}
    assert not any("\x1b" in each for each in outputs.values())
    assert HOSTILE in outputs["table"] and "Not found in the paper: SUM, A1" in outputs["table"]


def test_csv_opens_in_excel_and_runs_no_formula(printed):
    text = printed("csv")
    (row,) = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert text.startswith("\ufeffversion,id,") and text.endswith("\r\n") and row["caption"].startswith(f"'{HOSTILE}")


@given(st.text("'=+-@ a"))
def test_a_cell_reads_back_as_it_was(text):
    cell = spreadsheet_cell(text)
    assert not cell.lstrip().startswith(tuple("=+-@")) and from_spreadsheet_cell(cell) == text


def test_markdown_has_no_markup_but_its_own(printed):
    tokens = [each for block in MarkdownIt().parse(printed("md")) for each in block.children or ()]
    assert {each.type for each in tokens} == {"text", "strong_open", "strong_close"}
    assert HOSTILE in "".join(each.content for each in tokens)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_prints_the_text(printed, tmp_path):
    symbols = latex_text(" ".join(TRANSLATIONS) + " é ü ß ø ł x̂ 𝑥 ℝ ½ µ ☃ \ue000")
    body = printed("latex") + symbols
    (tmp_path / "main.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}", "utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "main.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-600:]
    text = " ".join(pdfium.PdfDocument(tmp_path / "main.pdf")[0].get_textpage().get_text_range().split())
    assert all(each in text for each in ("</script>", "input{x} $5 & 10%", "#1", "[U+2603]"))
