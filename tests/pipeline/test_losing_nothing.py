"""A run writes over nothing of a person's, and takes none of its own files for an input."""

import io
import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from capcli.pipeline.inputs import find_sources
from capcli.records import document_id
from capcli.report.formats import Format, open_printer
from tests.annotate.reading import alts
from tests.helpers import make_paper, make_png, read_jsonl, run_cli
from tests.report.test_reviews import FALL, RISE, SAVED, figure
from tests.scored import make_scored

QUICKLY = ("--ocr", "none", "--workers", 1)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def review(texts):
    rows = ({"id": f"{document_id(Path(paper))}-p1-1", "alt_text": text} for paper, text in texts.items())
    Path("edits.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


def annotate(*arguments, out="out"):
    return run_cli("annotate", *arguments, "--from", "edits.jsonl", "--out", out, *QUICKLY)


def names(folder):
    return [Path(each.name).as_posix() for each in find_sources([folder])]


def test_a_changed_review_updates_its_own_copies_and_nothing_else():
    long = f"{'n' * 248}.pdf"
    papers = ["a/fixed.pdf", f"a/{long}", "a/paper.pdf", "b/mine.pdf", "b/paper.pdf"]
    texts = {make_paper(name, seed, figures=1): f"Text {seed}." for seed, name in enumerate(papers)}
    review(texts)
    done = annotate("a")
    assert done.code == 0 and "no copy of this run has used: 2" in done.err and alts(f"out/{long}") == ["Text 1."]
    Path("out/mine.pdf").write_text("mine")
    refused = annotate("b")
    assert refused.code == 3 and "did not write" in refused.err and "is the copy of" in refused.err
    assert Path("out/mine.pdf").read_text() == "mine" and alts("out/paper.pdf") == ["Text 2."]
    Path("out/fixed.pdf").write_text("mended in an editor")
    review(texts | {Path("a/fixed.pdf"): "New.", Path("a/paper.pdf"): "New."})
    again = annotate("a")
    assert "1 done, 1 skipped, 1 failed" in again.err and "changed by hand" in again.err
    assert alts("out/paper.pdf") == ["New."] and Path("out/fixed.pdf").read_text() == "mended in an editor"
    assert names(".") == [*papers, "out/mine.pdf"]


@pytest.mark.slow
def test_a_blank_takes_the_text_out_of_a_new_copy_and_is_named_where_the_input_has_it():
    paper = make_paper("paper.pdf", 1, figures=2)

    def blank_or(text):
        Path("edits.jsonl").write_text(
            f"id,alt_text\n{document_id(paper)}-p1-1,{text}\n{document_id(paper)}-p2-1,Two.\n"
        )

    blank_or("One.")
    assert annotate(paper).code == 0
    blank_or("")
    assert "a blank takes none out" in annotate("out/paper.pdf", out="again").err
    assert "left without alt text" in annotate(paper).err and alts("out/paper.pdf") == [None, "Two."]


@pytest.mark.slow
def test_a_patch_whose_name_is_too_long_costs_only_its_paper():
    Path("in").mkdir()
    Path("in/a.png").write_bytes(make_png())
    for name in ("n" * 250, "short"):
        body = rf"\begin{{figure}}\includegraphics{{a}}\caption{{Of {name}.}}\end{{figure}}"
        Path(f"in/{name}.tex").write_text(rf"\documentclass{{acmart}}\begin{{document}}{body}\end{{document}}")
    found = run_cli("extract", "in", "--sources", "--format", "jsonl", *QUICKLY).records
    Path("edits.jsonl").write_text("".join(f"{json.dumps(each | {'alt_text': 'Noise.'})}\n" for each in found))
    done = annotate("in", "--sources")
    assert done.code == 3 and "1 done, 0 skipped, 1 failed" in done.err and "git apply" in done.err
    assert "Noise." in Path("out/short.changes.patch").read_text()


def test_a_run_among_its_inputs_keeps_hand_edits_and_reads_no_crop():
    make_paper("in/paper.pdf", 1)
    Path("in/figures").mkdir()
    Path("in/figures/own.png").write_bytes(make_png())
    command = ["extract", "in", "--out", "in", *QUICKLY]
    assert run_cli(*command).code == 0
    assert names("in") == names(".") == ["in/figures/own.png", "in/paper.pdf"] and len(names("in/figures")) == 4
    picture, first, second = read_jsonl("in/results.jsonl")
    changed = first | {"alt_text": "Bars, α.", "note": "Ask about the units."}
    edited = (
        f"{json.dumps(picture)}\r\n{json.dumps(changed, ensure_ascii=False)}\r\n{json.dumps(second)[:-1]}\r\n".encode()
    )
    Path("in/results.jsonl").write_bytes(edited)
    assert "changed by hand" in run_cli(*command).err and "changed by hand" not in run_cli(*command).err
    now = read_jsonl("in/results.jsonl")
    assert now[1].items() >= changed.items() and now[::2] == [picture, second]
    assert Path("in/results.edited.jsonl").read_bytes() == edited


def test_the_lines_of_an_earlier_run_pass_for_no_hand_edits():
    shutil.copytree(SAVED, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    command, earlier = ["extract", "masthead.pdf", "--out", "run", *QUICKLY], Path("run/results.jsonl").read_bytes()
    done = run_cli(*command, "--overwrite", "--format", "jsonl")
    assert "by hand" not in done.err and read_jsonl("run/results.jsonl") == done.records
    Path("run/results.jsonl").write_bytes(earlier)
    assert "is kept as" in run_cli(*command).err and read_jsonl("run/results.jsonl") == done.records


def test_the_first_releases_copies_stay_until_their_review_changes():
    shutil.copytree(SAVED, ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    assert "1 skipped" in annotate("masthead.pdf", out="tagged").err and names(".") == ["masthead.pdf"]
    Path("edits.jsonl").write_text(Path("edits.jsonl").read_text().replace(RISE, "Rising."))
    done = annotate("masthead.pdf", out="tagged")
    assert done.code == 0 and alts("tagged/masthead.pdf") == ["Rising.", FALL]
    assert "is not used" in done.err and "is not used" in Path("tagged/report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_review_takes_over_from_the_model_for_the_chosen_figures(server):
    make_paper("paper.pdf", 1, figures=3)
    command = ["annotate", "paper.pdf", "--pages", "1-2", "--figures", "2-3", "--out", "out", *QUICKLY]
    assert run_cli(*command, "--model", server.url).code == 0
    assert [bool(each) for each in alts("out/paper.pdf")] == [False, True, False]
    rows = (f"{document_id(Path('paper.pdf'))}-p{page}-1,Text {page}.,yes\n" for page in (1, 2, 3))
    Path("review.csv").write_text("id,caption,approved\n" + "".join(rows))
    done = run_cli(*command, "--from", "review.csv", "--approved")
    assert alts("out/paper.pdf") == [None, "Text 2.", None] and "captions stand in" in done.err
    assert "not used" not in done.err and run_cli(*command, "--model", server.url).code == 2


@pytest.mark.slow
def test_eval_writes_over_its_own_files_only():
    make_scored(Path())
    command = ["eval", "data", "--predictions", "predictions.jsonl", "--out"]
    assert run_cli(*command, "out").code == run_cli(*command, "out").code == 0
    for folder in ("out", "."):
        Path(folder, "summary.md").write_text("Mine.")
        refused = run_cli(*command, folder)
        assert refused.code == 2 and "summary.md" in refused.err and Path(folder, "summary.md").read_text() == "Mine."


def test_a_table_keeps_its_labels_and_rows_called_mean_or_total():
    for seed in range(2):
        Path(f"{seed}.png").write_bytes(make_png(seed=seed))
    Path("table.csv").write_text(
        "id,image,caption,label\nmean,0.png,Mean error,S1\ntotal,1.png,All errors,Figure 2\nSum,2,,\n"
    )
    assert run_cli("dataset", "import", "table", "table.csv", "--split", "test", "--out", "data").code == 0
    Path("ratings.csv").write_text("id,rating\nmean,4\ntotal,5\nSum,9\n")
    assert run_cli("dataset", "label", "data", "--from", "ratings.csv").code == 0
    stored = [(each["id"], each["label"], each["original_rating"]) for each in read_jsonl("data/test.jsonl")]
    assert stored == [("mean", "S1", 4), ("total", "2", 5)]


@pytest.mark.parametrize(("kind", "text"), [(Format.MARKDOWN, "α"), (Format.LATEX, "Рост")])
def test_redirected_text_is_utf8_whatever_the_systems_code_page(kind, text):
    redirected = io.TextIOWrapper(io.BytesIO(), "cp1252", "replace")
    open_printer(kind, redirected).add([figure("a" * 16, 1, 1, "1", 0, "Рост at α = 1.").to_dict()])
    assert text in redirected.buffer.getvalue().decode()


@pytest.mark.skipif(os.name == "nt", reason="the launcher is a shell script")
def test_the_memory_limit_holds_behind_a_launcher(monkeypatch):
    """In a virtual environment on Windows, `python` starts the interpreter as its child."""
    launcher = Path("python").absolute()
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    done = run_cli("extract", make_paper("paper.pdf", 1, figures=40), "--out", "out", "--max-memory", 20, *QUICKLY)
    assert done.code == 3 and "more than 20 MB" in done.err
