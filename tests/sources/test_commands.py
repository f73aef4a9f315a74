import shlex
import zipfile
from pathlib import Path

import pytest
import yaml

from tests.helpers import run_cli
from tests.sources.projects import extract, figure, make_project
from tests.sources.word_files import make_docx, paragraph, picture

ROOT = Path(__file__).parents[2]


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_project(
        Path("my,paper"), r"See \ref{fig:one}. \input{parts/one}", files={"parts/one.tex": figure("TODO 5\\%")}
    )


def test_a_folder_gives_its_sources_only_when_asked_to(project):
    make_docx(project.absolute().with_name("notes.docx"), paragraph(picture("red")))
    project.with_name("~$notes.docx").write_bytes(b"a lock")
    names = [[Path(each["source"]).name for each in extract(".", *flags).records] for flags in ([], ["--sources"])]
    assert names == [["blue.png", "green.png", "red.png"], ["main.tex", "notes.docx"]]


@pytest.mark.slow
def test_score_names_the_file_and_line_for_editors_and_for_github(project):
    remark = "Figure 1: The caption is a placeholder: “TODO 5%”"
    done = run_cli("score", project, "--no-rating", "--ocr", "none")
    assert done.code == 0 and f"\nmy,paper/parts/one.tex:3: warning: {remark}\n" in done.out
    step = yaml.safe_load((ROOT / "examples" / "check-captions.yml").read_text())["jobs"]["captions"]["steps"][-1]
    done = run_cli(*shlex.split(step["run"].replace("main.tex", project.as_posix()))[3:], "--ocr", "none")
    assert done.code == 1 and "Gate failed: my,paper/parts/one.tex:3, figure 1" in done.err
    remarks = (remark.replace("%", "%25"), "Figure 1: The figure has no alt text.")
    assert done.out == "".join(f"::warning file=my%2Cpaper/parts/one.tex,line=3::{each}\n" for each in remarks)
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    command = [*shlex.split(hook["entry"])[1:], *hook["args"], "--ocr", "none"]
    done = run_cli(*command)
    assert (done.code, done.out.splitlines()[0]) == (1, f"my,paper/parts/one.tex:3: warning: {remark}")
    (project.parent / "parts" / "one.tex").write_text(figure("A plain red box."))
    assert run_cli(*command).code == 0


def test_latex_output_has_the_label(project):
    assert r"\label{fig:one}" in run_cli("extract", project, "--ocr", "none", "--format", "latex").out


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.svg", b'<?xml version="1.0"?>\n<svg><title>x</title></svg>', "SVG drawing: convert it with `rsvg-convert"),
        ("a.ipynb", b'{"cells": []}', "notebook: convert it with `jupyter nbconvert"),
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1", "(.doc): save it as .docx"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", "locked by a password"),
        ("a.eps", b"%!PS-Adobe-3.0", "epstopdf"),
        ("a.tex", "\\documentclass{article}".encode("utf-16"), "UTF-16"),
        ("a.pptx", None, "a presentation: save or export it as a PDF"),
        ("a.zip", None, "unpack it"),
    ],
)
def test_another_format_is_named_with_a_way_to_convert_it(tmp_path, name, content, advice):
    if content:
        (tmp_path / name).write_bytes(content)
    else:
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("part.xml", "<a/>")
    done = extract(tmp_path / name)
    assert done.code == 3 and advice in done.err
