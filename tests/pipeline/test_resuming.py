"""Running again with the same --out."""

import os
import random
import resource
import shutil
import signal
import subprocess
import time
from contextlib import closing

import pytest

from capcli.pipeline.loading import ModelPlan
from capcli.pipeline.store.ledger import Ledger
from tests.helpers import CAPCLI, make_paper, read_jsonl, run_cli, run_process

KILLS = 6


@pytest.fixture
def papers(tmp_path):
    for seed in range(3):
        make_paper(tmp_path / "in" / f"{seed}.pdf", seed)
    return tmp_path / "in"


@pytest.fixture
def caption(tiny_model, papers, tmp_path):
    return lambda *args: run_cli(
        "caption", papers, "--model", tiny_model, "--max-tokens", 6, "--out", tmp_path / "out", *args
    )


def results(folder):
    return read_jsonl(folder / "results.jsonl")


@pytest.mark.slow
def test_a_finished_run_loads_no_model(caption, tmp_path, monkeypatch):
    first = caption("--format", "jsonl")
    monkeypatch.setattr(ModelPlan, "load", lambda *_: pytest.fail("loaded the model"))
    again = caption("--format", "jsonl", "--workers", 1)
    assert "0 done, 3 skipped, 0 failed" in again.err
    assert again.records == first.records == results(tmp_path / "out")


def test_only_new_changed_and_failed_files_are_redone(papers, tmp_path):
    out = tmp_path / "out"
    (papers / "broken.pdf").write_bytes(b"")
    assert run_cli("extract", papers, "--out", out).code == 3
    times = (papers / "1.pdf").stat()
    make_paper(papers / "1.pdf", 7)
    os.utime(papers / "1.pdf", ns=(times.st_atime_ns, times.st_mtime_ns))
    make_paper(papers / "broken.pdf", 8)
    make_paper(papers / "00-new.pdf", 9)
    (papers / "0.pdf").touch()
    (papers / "2.pdf").rename(papers / "moved.pdf")
    assert "3 done, 2 skipped, 0 failed" in run_cli("extract", papers, "--out", out).err
    run_cli("extract", papers, "--out", tmp_path / "fresh")
    assert results(out) == results(tmp_path / "fresh")
    assert read_jsonl(out / "errors.jsonl") == []


def test_lost_files_are_written_again(papers, tmp_path):
    out = tmp_path / "out"
    run_cli("extract", papers, "--out", out)
    before = results(out)
    (out / before[0]["image"]).unlink()
    (out / "results.jsonl").write_text('{"half a rec')
    assert "1 done, 2 skipped" in run_cli("extract", papers, "--out", out).err
    assert results(out) == before
    assert (out / before[0]["image"]).exists()


@pytest.mark.slow
def test_other_settings_are_refused_by_name(caption, papers, tiny_qwen, tmp_path):
    caption()
    before = results(tmp_path / "out")
    for flag, value in [("--profiles", 1), ("--inputs", "F"), ("--model", tiny_qwen), ("--pages", 1)]:
        refused = caption(flag, value)
        assert refused.code == 2
        assert f"{flag} was" in refused.err
    assert "command was caption" in run_cli("extract", papers, "--out", tmp_path / "out").err
    assert results(tmp_path / "out") == before
    assert "3 skipped" in caption("--inputs", "o,m,p,f").err
    (tmp_path / "out" / "figures" / "mine.txt").write_text("keep")
    assert caption("--pages", 1, "--overwrite").code == 0
    assert len(results(tmp_path / "out")) == 3
    assert len(list((tmp_path / "out" / "figures").iterdir())) == 3 + 1


def test_somebody_elses_results_are_not_replaced(papers, tmp_path):
    (tmp_path / "results.jsonl").write_text("precious")
    assert run_cli("extract", papers, "--out", tmp_path).code == 2
    assert (tmp_path / "results.jsonl").read_text() == "precious"


def test_a_second_run_at_once_is_refused(papers, tmp_path):
    with closing(Ledger(tmp_path / "run.sqlite")):
        refused = run_process("extract", papers, "--out", tmp_path)
    assert refused.code == 2
    assert "in use by another run" in refused.err
    assert run_cli("extract", papers, "--out", tmp_path).code == 0


@pytest.mark.parametrize("room", [2_000, 40_000])
@pytest.mark.slow
def test_a_disk_that_takes_no_more_leaves_the_folder_resumable(tmp_path, room):
    for seed in range(12):
        make_paper(tmp_path / "in" / f"{seed}.pdf", seed)
    command = ["extract", tmp_path / "in", "--format", "jsonl", "--out"]
    full = run_process(
        *command, tmp_path / "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert full.code == 3
    assert "cannot write to" in full.err
    assert "Traceback" not in full.err
    assert run_cli(*command, tmp_path / "out").code == 0
    assert results(tmp_path / "out") == run_cli(*command, tmp_path / "fresh").records


@pytest.mark.slow
def test_a_run_killed_at_any_moment_ends_with_the_same_records(tiny_model, tmp_path):
    for seed in range(24):
        make_paper(tmp_path / "in" / f"{seed:02}.pdf", seed)
    command = ["caption", tmp_path / "in", "--model", tiny_model, "--max-tokens", "24", "--out"]
    run_cli(*command, tmp_path / "whole")
    start = time.monotonic()
    run_process(*command, tmp_path / "timed")
    duration, chance, partly_done = time.monotonic() - start, random.Random(0), 0
    for kill in range(KILLS):
        out = tmp_path / "killed"
        with subprocess.Popen([*CAPCLI, *command, out], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
            # Every other kill waits for a seeded crop, so that it falls among the writes on any machine.
            crops = chance.randrange(1, 46) * (kill % 2)
            while run.poll() is None and len(list(out.glob("figures/*.png"))) < crops:
                time.sleep(0.002)
            time.sleep(0 if crops else chance.uniform(0, duration))
            run.send_signal(signal.SIGKILL)
        rerun = run_cli(*command, out)
        assert rerun.code == 0
        assert results(out) == results(tmp_path / "whole")
        for record in results(out):
            assert (out / record["image"]).read_bytes() == (tmp_path / "whole" / record["image"]).read_bytes()
        partly_done += " 0 skipped" not in rerun.err and " 24 skipped" not in rerun.err
        shutil.rmtree(out)
    assert partly_done >= KILLS // 3
