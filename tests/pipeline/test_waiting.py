"""What is stored, and what is shown, while a run is still going."""

import sys
import time
from itertools import groupby
from pathlib import Path

import pytest

from capcli.pipeline.inputs import find_sources
from capcli.pipeline.jobs import Reading, WorkerLimits
from capcli.pipeline.store.run import Run
from capcli.pipeline.tally import Tally
from capcli.pipeline.workers.isolation import IsolatedReader
from capcli.pipeline.workers.pool import read_ahead
from tests.chat_server import completion
from tests.helpers import make_paper, run_cli

PATIENCE_SECONDS = 60


def make_papers(folder, count, figures=1):
    return [make_paper(folder / f"{seed}.pdf", seed, figures) for seed in range(count)]


def wait_until(holds):
    """The test's own assertions say what did not come."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.01)


@pytest.fixture
def events(monkeypatch):
    """Such as "r0" when the reading of 0.pdf starts, and "s0" when it is stored."""
    seen, read, keep = [], IsolatedReader.read, Run.keep

    def noting_read(reader, source, job):
        if isinstance(job, Reading):
            seen.append(f"r{Path(source.path).stem}")
        return read(reader, source, job)

    def noting_keep(run, paper):
        seen.append(f"s{Path(paper.source.path).stem}")
        return keep(run, paper)

    monkeypatch.setattr(IsolatedReader, "read", noting_read)
    monkeypatch.setattr(Run, "keep", noting_keep)
    return seen


def run(command, papers, *args):
    done = run_cli(command, *papers, "--ocr", "none", "--format", "jsonl", *args)
    assert done.code == 0, done.err
    assert list(dict.fromkeys(record["source"] for record in done.records)) == list(map(str, papers))
    return done


def turns(events):
    """The papers that were stored with no reading between them."""
    return [sorted(each) for kind, each in groupby(events, lambda event: event[0]) if kind == "s"]


def test_papers_are_stored_before_later_ones_are_read(tiny_model, tmp_path, events):
    options = ("--model", tiny_model, "--max-tokens", 3, "--workers", 1, "--batch-size", 3, "--threads", 1)
    run("caption", make_papers(tmp_path, 4, figures=2), *options)
    assert " ".join(events) == "r0 r1 s0 s1 r2 r3 s2 s3"


@pytest.mark.parametrize("command", ["caption", "annotate"])
def test_an_api_answers_for_a_whole_turn_before_the_next_is_read(server, tmp_path, events, command):
    options = ("--model", server.url, "--workers", 1, "--batch-size", 2, "--out", tmp_path / "out")
    run(command, make_papers(tmp_path, 3), *options)
    assert turns(events) == [["s0", "s1"], ["s2"]]


def test_turns_grow_with_the_run(server, tmp_path, events):
    run("caption", make_papers(tmp_path, 8), "--model", server.url, "--workers", 1, "--batch-size", 1)
    assert list(map(len, turns(events))) == [1, 1, 1, 2, 3]


def test_a_slow_file_leaves_no_reader_idle(server, tmp_path, events, monkeypatch):
    read = IsolatedReader.read

    def slow_first(reader, source, job):
        if source.path.endswith("0.pdf"):
            wait_until(lambda: "r2" in events)
        return read(reader, source, job)

    monkeypatch.setattr(IsolatedReader, "read", slow_first)
    run("caption", make_papers(tmp_path, 3), "--model", server.url, "--workers", 2, "--batch-size", 1)
    assert events[:3] == ["r1", "r2", "r0"]
    assert turns(events) == [["s0", "s1", "s2"]]


def test_readers_that_run_beside_the_model_say_when_it_would_wait(tmp_path, monkeypatch):
    given, read = [], IsolatedReader.read

    def slow_second(reader, source, job):
        if source.path.endswith("1.pdf"):
            wait_until(lambda: any(given) and given[-1] is None)
        return read(reader, source, job)

    monkeypatch.setattr(IsolatedReader, "read", slow_second)
    sources = find_sources(list(map(str, make_papers(tmp_path, 2))))
    for paper in read_ahead(sources, Reading(inner_ocr=False), WorkerLimits(workers=1), Tally()):
        given.append(paper and paper.source)
    assert given[-3:] == [sources[0], None, sources[1]]


def test_a_log_follows_the_figures_of_a_single_paper(server, tmp_path, monkeypatch):
    read = "0/1 documents; figures: 2 found, 2 read"
    lines = [read, f"{read}, 1 written"]
    awaited = iter(lines)

    def answer(_):
        line = next(awaited)
        wait_until(lambda: line in sys.stderr.getvalue().splitlines())
        return completion("Error over time.")

    server.answer = answer
    monkeypatch.setenv("CAPCLI_PROGRESS_SECONDS", "0")
    done = run(
        "caption", make_papers(tmp_path, 1, figures=2), "--model", server.url, "--batch-size", 1, "--no-grounding"
    )
    assert [line for line in done.err.splitlines() if line in lines] == lines


def test_a_short_run_gives_one_line_for_its_first_paper(tiny_model, tiny_evaluator, tmp_path, events):
    papers = make_papers(tmp_path, 3, figures=2)
    done = run("score", papers, "--evaluator", tiny_evaluator, "--workers", 1)
    (line,) = [line for line in done.err.splitlines() if "documents" in line]
    assert line.startswith("1/3 documents; figures: 2 found, 2 read, 2 rated, 2 done; ")
    assert " ".join(events) == "r0 s0 r1 s1 r2 s2"
    assert run("score", papers[:1], "--evaluator", tiny_evaluator).err == ""


@pytest.mark.parametrize("seconds", ["soon", "-1", "nan"])
def test_a_wrong_pause_is_named(example_pdf, monkeypatch, seconds):
    monkeypatch.setenv("CAPCLI_PROGRESS_SECONDS", seconds)
    done = run_cli("extract", example_pdf)
    assert done.code == 2 and "CAPCLI_PROGRESS_SECONDS" in done.err
