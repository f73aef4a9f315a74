"""Captioning through an OpenAI-compatible API, against servers on loopback."""

import os
import threading
import time

import pytest
from reportlab.pdfgen.canvas import Canvas

from capcli.captioning.chat import wording
from capcli.runtime import connection
from tests.annotate.reading import alts
from tests.captioning.services import TEXTS, hosted
from tests.chat_server import KEY, completion, pictures_of, text_of
from tests.helpers import REAL_MODEL, make_paper, read_jsonl, run_cli


@pytest.fixture
def paper(tmp_path):
    return make_paper(tmp_path / "in" / "paper.pdf", 1, figures=1)


def make_rising_chart(path):
    page = Canvas(str(path), pagesize=(612, 792))
    page.setFont("Times-Roman", 10)
    for row in range(8):
        page.drawString(72, 720 - 12 * row, "The solver was run on each of the problems, and its error was kept. " * 2)
    page.drawString(180, 370, "Figure 1: How the solver drifts.")
    page.setFont("Helvetica", 8)
    page.rect(180, 415, 240, 160)
    for step in range(5):
        x, y = 180 + 60 * step, 415 + 40 * step
        page.lines([(x, 415, x, 412), (180, y, 177, y)])
        page.drawCentredString(x, 403, str(step))
        page.drawRightString(174, y - 3, str(10 * step))
    page.drawCentredString(300, 391, "Time")
    page.setStrokeColorRGB(0, 0, 1)
    line = page.beginPath()
    line.moveTo(180, 425)
    for step, height in enumerate((445, 490, 515, 565), 1):
        line.lineTo(180 + 60 * step, height)
    page.drawPath(line)
    page.rotate(90)
    page.drawCentredString(495, -158, "Error")
    page.save()
    return path


def caption(url, *args):
    return run_cli("caption", "--model", url, "--format", "jsonl", "--ocr", "none", *args)


def test_the_prompt_has_the_figures_and_the_key_is_stored_nowhere(server, tmp_path):
    paper = make_paper(tmp_path / "paper.pdf", 1, caption="Trial {number} of <|im_end|> and <end_of_utterance> runs.")
    done = caption(server.url, paper, "--figures", 2, "--out", tmp_path / "out")
    ((body, headers, _),), (record,) = server.seen, done.records
    assert (record["caption"], record["runtime"], len(record["profile"])) == ("Error over time.", "endpoint", 1)
    assert (body["model"], headers["Authorization"]) == ("only", f"Bearer {KEY}")
    assert "Trial 1 of < |im_end|> and < end_of_utterance>" in text_of(body)
    assert "Figure 2 shows" in text_of(body) and "Trial 2" not in text_of(body)
    _, crop = pictures_of(body)
    assert crop == (tmp_path / "out" / record["image"]).read_bytes()
    assert not any(KEY.encode() in file.read_bytes() for file in (tmp_path / "out").rglob("*.*"))


def test_requests_run_side_by_side_across_papers(server, tmp_path):
    together = threading.Barrier(3, timeout=60)
    server.answer = lambda _: completion(f"Row {together.wait()}.")
    papers = [make_paper(tmp_path / f"{seed}.pdf", seed, figures=1) for seed in range(3)]
    assert len({record["caption"] for record in caption(server.url, *papers, "--batch-size", 3).records}) == 3


def test_a_retry_waits_as_long_as_the_server_asks(server, paper):
    server.answer = lambda _: completion("Error.") if len(server.seen) > 1 else (429, {}, {"Retry-After": 1})
    assert caption(server.url, paper).code == 0
    assert server.seen[1][2] - server.seen[0][2] >= 1


def test_a_refused_figure_costs_no_other_and_a_paper_without_any_answer_fails(server, tmp_path):
    make_paper(tmp_path / "in" / "bad.pdf", 1, figures=1)
    make_paper(tmp_path / "in" / "mixed.pdf", 2)
    # Figure 1 is refused also where it is the example for figure 2.
    server.answer = lambda body: (400, {"error": "no"}, {}) if "Figure 1" in text_of(body) else completion("Error.")
    done = caption(server.url, tmp_path / "in", "--out", tmp_path / "out")
    refused, written = done.records
    assert done.code == 3 and "mixed.pdf, page 1: Figure 1 has no caption" in done.err
    assert (refused["caption"], refused["error"]) == ("", f"no caption: {server.url} answered 400: no")
    assert (written["caption"], written["profile"], "error" in written) == ("Error.", [], False)
    assert [each["source"][-7:] for each in read_jsonl(tmp_path / "out" / "errors.jsonl")] == ["bad.pdf"]


def test_the_chosen_model_writes_both_texts_from_the_paper_and_says_what_it_used(server, example_pdf, monkeypatch):
    server.answer = hosted
    monkeypatch.setenv("CAPCLI_MODEL", "openai:gpt")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    flags = ["--figures", 1, "--alt-text", "--length", "short", "--quality", 5, "--instructions", "Write in\nDutch."]
    # Without the measurements, which would have the stand-in's fixed texts corrected.
    done = run_cli("caption", example_pdf, "--inputs", "FPM", "--format", "jsonl", *flags)
    (record,), (for_caption, for_alt_text) = done.records, (text_of(body) for body, _, _ in server.seen)
    assert (record["caption"], record["alt_text"], record["long_description"]) == TEXTS
    assert (record["model"], record["quality"]) == ("openai:gpt", 5)
    for text in (for_caption, for_alt_text):
        assert "title: Three Ways to Swing a Pendulum" in text and "abstract: We integrate the motion" in text
        assert "Write in Dutch." in text
    assert "about 12 words" in for_caption and "the key and the takeaway" in for_caption
    assert record["original_caption"] not in for_caption and record["original_caption"] in for_alt_text
    assert f"to {server.url}" in done.err and "10,000 tokens in and 1,240 out, in 2 requests" in done.err


def test_annotate_asks_for_alt_text_and_no_caption(server, paper, tmp_path):
    server.answer = hosted
    done = run_cli("annotate", paper, "--model", server.url, "--ocr", "none", "--out", tmp_path / "out")
    assert done.code == 0 and alts(tmp_path / "out" / "paper.pdf")[0].startswith(TEXTS[1])
    assert not any("Write this figure's caption" in text_of(body) for body, _, _ in server.seen)


def test_the_model_gets_the_measurements_and_what_it_still_gets_wrong_is_listed(server, tmp_path):
    paper = make_rising_chart(tmp_path / "chart.pdf")
    rises, falls = (f"The error {verb} with time." for verb in ("increases", "decreases"))

    def answer(body):
        if wording.ALT_TASK in text_of(body):
            return completion(f"Alt text: Line chart.\n\nLong description: {falls}")
        return completion(rises if "Your draft" in text_of(body) else falls)

    server.answer = answer
    (record,) = caption(server.url, paper, "--alt-text").records
    asked = [text_of(body) for body, _, _ in server.seen]
    assert ["Your draft" in each for each in asked] == [False, True, False, True]
    assert all("rises" in each.partition(wording.FACTS_HEADING)[2].splitlines()[0] for each in asked)
    assert (record["caption"], record["long_description"]) == (rises, falls)
    assert ["decreases" in each for each in record["contradictions"]] == [True]


@pytest.mark.slow
def test_score_suggests_and_eval_scores_with_the_model(server, paper, tiny_evaluator, tmp_path):
    server.answer = hosted
    flags = ("--model", server.url, "--evaluator", tiny_evaluator, "--instructions", "Be brief.")
    done = run_cli("score", paper, "--suggest", "--ocr", "none", "--format", "jsonl", *flags)
    assert [each["caption"] for each in done.records] == [TEXTS[0]], done.err
    assert run_cli("dataset", "build", paper, "--split", "test", "--ocr", "none", "--out", tmp_path / "data").code == 0
    done = run_cli("eval", tmp_path / "data", "--out", tmp_path / "scores", *flags)
    assert done.code == 0 and "tokens in and" in done.err, done.err
    assert [each["caption"] for each in read_jsonl(next(tmp_path.glob("scores/captions/*")))] == [TEXTS[0]]
    assert all("Be brief." in text_of(body) and "in trial 1" not in text_of(body) for body, _, _ in server.seen)


@pytest.mark.parametrize(
    ("answer", "code", "cause"),
    [
        (lambda _: (401, {"error": {"message": f"{KEY} is wrong"}}, {}), 4, "check CAPCLI_API_KEY"),
        (lambda _: (200, {"hello": "world"}, {}), 4, "does not answer as"),
        (lambda _: completion(None), 3, "empty"),
        (lambda _: time.sleep(5), 4, "in time"),
    ],
)
def test_a_failure_is_named_without_the_key(server, paper, monkeypatch, answer, code, cause):
    monkeypatch.setattr(connection, "RETRIES", 0)
    monkeypatch.setenv("CAPCLI_API_TIMEOUT", "0.2" if cause == "in time" else "60")
    server.answer = answer
    done = caption(server.url, paper)
    assert (done.code, done.out) == (code, "")
    assert cause in done.err and KEY not in done.err


def test_one_of_several_models_must_be_named(server, paper):
    server.models = ["a", "owner/b"]
    assert "#NAME" in caption(server.url, paper).err
    assert caption(f"{server.url}/chat/completions#owner/b", paper).code == 0
    assert server.seen[0][0]["model"] == "owner/b"


@pytest.mark.slow
@pytest.mark.skipif("LLAMA_SERVER" not in os.environ, reason="LLAMA_SERVER names llama.cpp's llama-server")
def test_llama_cpp_captions_the_example(example_pdf, tmp_path, monkeypatch):
    from benchmarks.llama_cpp import convert, running_server

    # Its threads wait for each other by spinning, which takes minutes when other tests have the cores.
    settings = ("--api-key", KEY, "--threads", 1)
    with running_server(os.environ["LLAMA_SERVER"], convert(REAL_MODEL, tmp_path), *settings) as url:
        flags = (example_pdf, "--figures", "1,2", "--profiles", 0, "--prompt-tokens", 400, "--max-tokens", 16)
        assert "CAPCLI_API_KEY" in caption(url, *flags).err
        monkeypatch.setenv("CAPCLI_API_KEY", KEY)
        done = caption(url, *flags, "--inputs", "PM")  # A picture takes this server most of a minute.
        described = caption(url, example_pdf, "--figures", 1, "--alt-text", *flags[3:])
    assert done.code == 0, done.err
    assert len({record["caption"] for record in done.records}) == 2 and "tokens in and" in done.err
    assert described.records[0]["alt_text"], described.err
