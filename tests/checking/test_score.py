"""`score`, and its remarks."""

from dataclasses import replace
from pathlib import Path

import pytest
from reportlab.pdfgen.canvas import Canvas

import capcli
from capcli.captioning.revising.candidates import Candidate
from capcli.checking.rater import Rater
from capcli.checking.remarks import remarks_on
from capcli.pipeline.loading import plan_evaluator
from capcli.records import Clues, Figure
from capcli.runtime.options import RunOptions
from tests.checking.charts import BARS, CURVES, lettered
from tests.documents.pages import chart, prose
from tests.helpers import FILLER, make_paper, run_cli

CASES = Path(__file__).parents[1] / "data" / "cases"


@pytest.fixture
def score(tiny_evaluator):
    flags = ["--evaluator", tiny_evaluator, "--runtime", "torch", "--threads", 1, "--ocr", "none"]
    return lambda *arguments: run_cli("score", *arguments, *flags)


def remarks(caption, legend=(), **fields):
    values = {"label": "3", "mentions": ("See Figure 3.",), "original_caption": caption} | fields
    found = remarks_on(Figure(id="a", document="a", source="a", **values), Clues(legend, is_cited=True))
    return " ".join(each.text for each in found)


def test_placeholders_get_a_one_and_fail_the_gate_also_on_a_finished_run(score, tmp_path):
    for _ in range(2):
        done = score(CASES / "draft_todo.pdf", "--min-rating", 1.01, "--format", "jsonl", "--out", tmp_path / "out")
        failed = [each for each in done.records if each["original_rating"] == 1]
        assert done.code == 1 and done.err.count("Gate failed") == len(failed) == 3
        assert all("placeholder" in each["remarks"][0] or "missing" in each["remarks"][0] for each in failed)
    assert score(CASES / "draft_todo.pdf", "--min-rating", 1).code == 0
    assert score(CASES / "draft_todo.pdf", "--min-rating", 7).code == 2


def test_a_plots_legend_is_told_from_its_axes(score):
    first = score(CASES / "two_column.pdf", "--format", "jsonl").records[0]
    assert "The caption does not mention these legend entries: “Upstream”, “Outlet”." in first["remarks"]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("Consider the growth over five years in Figure 1.", []),
        ("Consider the growth in Figure 10.", ["The text never cites figure 1."]),
    ],
)
def test_a_sentence_that_repeats_the_caption_still_cites_the_figure(score, tmp_path, sentence, expected):
    page = Canvas(str(tmp_path / "paper.pdf"), pagesize=(612, 792))
    prose(page, 700, f"{FILLER * 2}{sentence} {FILLER * 2}")
    chart(page)
    page.drawString(180, 395, "Figure 1: Growth over five years.")
    page.save()
    (record,) = score(tmp_path / "paper.pdf", "--format", "jsonl").records
    assert (record["mentions"], record["remarks"]) == ([], expected)


def test_only_a_better_caption_is_shown_as_a_suggestion(score, tiny_model, tmp_path, monkeypatch):
    def rate(_, figure, captions, features=None):
        return [4 if each == "Error over time." else 3 if figure.label == "1" else 5 for each in captions]

    monkeypatch.setattr(Rater, "rate", rate)
    monkeypatch.setenv("COLUMNS", "200")
    paper = make_paper(tmp_path / "paper.pdf", 1)
    monkeypatch.setattr("capcli.captioning.writer.Writer._candidate", lambda *_: Candidate("Error over time.", True))
    table = score(paper, "--suggest", "--model", tiny_model).out
    assert table.count("Suggestion: Error over time.") == table.count("No suggestion") == 1


@pytest.mark.parametrize(
    "caption",
    [
        "Error (a) and time (b), and (c) both.",
        "(a-c) Error in three trials.",
        "(A)–(C) Error.",
        "Error. a, First. b, Second. c, Third.",
        "Error in a) spring, b) summer and c) autumn.",
        "Error (a, b) and time (c).",
        "Left: error. Right: time.",
    ],
)
def test_each_way_of_naming_panels_counts(caption):
    assert remarks(caption, ocr=("(a)", "(b) (c)")) == ""


@pytest.mark.parametrize(
    ("caption", "fields", "remark"),
    [
        ("Error of (a) the first method.", {"ocr": ("(a)", "(b)", "(c)")}, "does not explain panels (b), (c)."),
        ("A plot of a run.", {"mentions": ("Figure 3a has one, Fig. 3(b) two.",)}, "does not explain panels (a), (b)."),
        ("Error.", {"mentions": ("Ours is faster (Figure 3).",)}, "takeaway. The text gives one: “Ours is faster"),
        ("Error of SGD.", {"legend": ("SGD", "Adam", "k = 10")}, "legend entries: “Adam”."),
        ("Error.", {"ocr": ("SGD", "XQZ"), "paragraphs": ("We use SGD.",)}, "names in the figure: SGD."),
        (None, {}, "missing"),
    ],
)
def test_a_remark_names_what_was_found(caption, fields, remark):
    assert remark in remarks(caption, **fields)


@pytest.mark.parametrize(
    ("caption", "fields"),
    [
        ("Error.", {"ocr": ("(a) Spring", "(b) Summer")}),
        ("Error.", {"mentions": ("In Figure 3, we compare the performance as m increases.",)}),
        ("A causal graph.", {"ocr": ("A", "B", "C")}),
        ("Error falls with time.", {"mentions": ("Ours is faster (Figure 3).",)}),
        ("Error.", {"mentions": ("Figure 13a and 13b are like Figure 3.",)}),
    ],
)
def test_no_remark_is_made_without_a_finding(caption, fields):
    assert remarks(caption, **fields) == ""


@pytest.mark.slow
def test_the_bundled_evaluator_prefers_a_full_caption_on_real_weights(as_installed, example_pdf):
    rater = plan_evaluator("evaluator", RunOptions()).load()
    foreign = "Survival of mice after treatment with the antibody, by dose and sex. Shading shows 95% intervals."
    for figure in capcli.extract(example_pdf, ocr="none"):
        caption = figure.original_caption
        full, start, moved = rater.rate(figure, [caption, " ".join(caption.split()[:3]), foreign])
        assert full > 3 > max(start, moved)


@pytest.mark.slow
def test_a_good_caption_of_an_uncited_figure_need_not_repeat_its_labels(as_installed, example_pdf):
    rater = plan_evaluator("evaluator", RunOptions()).load()
    figure = capcli.extract(example_pdf, ocr="none")[0]
    uncited = replace(figure, mentions=(), paragraphs=(), ocr=("Start", "Finish", "Radians", "Seconds", "Baseline"))
    assert rater.rate(uncited, [figure.original_caption])[0] > 3


def test_missing_alt_text_is_remarked_only_where_the_file_can_hold_it():
    done = run_cli("score", CASES / "tagged_alt.pdf", CASES / "two_column.pdf", "--no-rating", "--format", "jsonl")
    lacking = [Path(each["source"]).name for each in done.records if "alt-text" in each["remark_kinds"]]
    assert lacking == ["tagged_alt.pdf"]


def test_a_caption_of_a_sibling_and_a_citation_of_no_panel_are_remarked():
    other = Figure(id="b", document="a", source="a", label="4", ocr=("Glucose", "Insulin", "Placebo"))
    own = Figure(id="a", document="a", source="a", label="3", ocr=("Weight", "Height", "Cohort"))
    own = replace(own, original_caption="Glucose after insulin or placebo.", mentions=("See Fig. 3c.",))
    found = remarks_on(replace(own, panels=tuple(lettered(CURVES, BARS))), Clues(is_cited=True), [other])
    texts = {each.kind: each.text for each in found}
    assert "what Figure 4 shows" in texts["mismatch"] and "cites figure 3c, but there is no such" in texts["panel"]
