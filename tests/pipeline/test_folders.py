"""Which files a run takes, in what order, and what a bad one costs."""

import os
import shutil
import signal
import threading
import time
from pathlib import Path

import psutil
import pytest

from tests.helpers import make_paper, read_jsonl, run_cli

CASES = Path(__file__).parents[1] / "data" / "cases"


def extract(*args, **more):
    return run_cli("extract", "--format", "jsonl", *args, **more)


def sources(result, root):
    return [os.path.relpath(record["source"], root) for record in result.records]


def test_folders_are_walked_in_order_without_loops(tmp_path):
    names = ["a/deep/paper.pdf", "a/paper.pdf", "b/SHOUT.PDF", "c.pdf"]
    for seed, name in enumerate([*names, ".hidden/x.pdf"]):
        make_paper(tmp_path / name, seed, figures=1)
    (tmp_path / "notes.txt").write_text("not a paper")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    result = extract(tmp_path, "--workers", 2)
    assert (result.code, sources(result, tmp_path)) == (0, names)
    assert len({record["id"] for record in result.records}) == 4


def test_copies_keep_their_own_names(tmp_path):
    first = make_paper(tmp_path / "in" / "a.pdf", 1, figures=1)
    shutil.copy(first, tmp_path / "in" / "b.pdf")
    result = extract(tmp_path / "in", first, "--out", tmp_path / "out")
    assert sources(result, tmp_path) == ["in/a.pdf", "in/b.pdf"]
    assert read_jsonl(tmp_path / "out" / "results.jsonl") == result.records


def test_an_output_folder_inside_the_input_is_not_read_back(tmp_path):
    make_paper(tmp_path / "a.pdf", 1)
    first, second = (extract(tmp_path, "--out", tmp_path / "out") for _ in range(2))
    assert second.records == first.records
    assert "0 done, 1 skipped, 0 failed" in second.err


@pytest.mark.parametrize("listing", ["{b}\n{a}\n", "\ufeff{b}\r\n\r\n {a} \r\n", '"{b}"\n"{a}"', "{b}\0{a}\0"])
def test_a_list_on_standard_input_as_people_save_it(tmp_path, listing):
    a, b = (make_paper(tmp_path / name, name, figures=1) for name in ("é a.pdf", "b,1.pdf"))
    assert sources(extract("-", stdin=listing.format(a=a, b=b)), tmp_path) == ["b,1.pdf", "é a.pdf"]


@pytest.mark.parametrize(
    ("listing", "cause"), [(b"", "no input"), ("a.pdf".encode("utf-16"), "UTF-16"), (b"%PDF-1.7", "list of paths")]
)
def test_an_unusable_list_is_explained(listing, cause):
    result = extract("-", stdin=listing)
    assert result.code == 2
    assert cause in result.err


def test_bad_files_get_a_line_each_and_the_rest_is_done(tmp_path):
    import pikepdf

    good = make_paper(tmp_path / "good.pdf", 1)
    (tmp_path / "1.pdf").write_bytes(b"")
    (tmp_path / "2.pdf").write_bytes(good.read_bytes()[:300])
    (tmp_path / "3.pdf").write_text("<!DOCTYPE html><html><body>Please sign in</body></html>")
    with pikepdf.open(good) as paper:
        paper.save(tmp_path / "4.pdf", encryption=pikepdf.Encryption(user="open sesame", owner="x"))
    os.mkfifo(tmp_path / "5.pdf")
    causes = ["empty", "damaged", "html", "password", "not a regular file", "no such file"]
    bad = [tmp_path / f"{number}.pdf" for number in range(1, 7)]
    result = extract(*bad, good, "--out", tmp_path / "out")
    assert (result.code, sources(result, tmp_path)) == (3, ["good.pdf"] * 2)
    assert "1 done, 0 skipped, 6 failed" in result.err
    for path, cause, error in zip(bad, causes, read_jsonl(tmp_path / "out" / "errors.jsonl"), strict=True):
        assert error["source"] == str(path)
        assert cause in error["error"].lower()
        assert f"error: {path}: {error['error']}\n" in result.err
    unlocked = extract(bad[3], "--password", "open sesame", "--out", tmp_path / "out")
    assert (unlocked.code, len(unlocked.records)) == (0, 2)
    assert b"sesame" not in (tmp_path / "out" / "run.sqlite").read_bytes()


@pytest.mark.slow
def test_the_cases_folder_has_four_bad_files(tiny_model, tmp_path):
    result = run_cli("caption", CASES, "--model", tiny_model, "--max-tokens", 2, "--out", tmp_path)
    assert result.code == 3
    assert f"{len(list(CASES.glob('*.pdf'))) - 4} done, 0 skipped, 4 failed" in result.err
    assert len(read_jsonl(tmp_path / "errors.jsonl")) == 4


@pytest.fixture
def trap(tmp_path, monkeypatch):
    """Makes the real workers run a statement when they open trap.pdf."""

    def set_trap(statement):
        hooks = tmp_path / "hooks"
        hooks.mkdir()
        (hooks / "sitecustomize.py").write_text(
            "import ctypes, sys, time\n"
            "def hook(event, args):\n"
            "    if event == 'open' and str(args[0]).endswith('trap.pdf'):\n"
            f"        {statement}\n"
            "sys.addaudithook(hook)\n"
        )
        monkeypatch.setenv("PYTHONPATH", str(hooks), prepend=os.pathsep)
        return [make_paper(tmp_path / name, name, figures=1) for name in ("a.pdf", "trap.pdf", "z.pdf")]

    return set_trap


@pytest.mark.parametrize(
    ("statement", "limit", "cause"),
    [
        ("ctypes.string_at(1)", [], "crashed"),
        ("time.sleep(600)", ["--timeout", 5], "timed out after 5 s"),
        ("flood = b'x' * 600 * 2**20; time.sleep(600)", ["--max-memory", 400], "more than 400 MB"),
    ],
)
@pytest.mark.slow
def test_a_file_that_breaks_its_worker_loses_only_itself(trap, tmp_path, statement, limit, cause):
    result = extract(*trap(statement), *limit, "--workers", 1, "--out", tmp_path / "out")
    assert (result.code, sources(result, tmp_path)) == (3, ["a.pdf", "z.pdf"])
    (error,) = read_jsonl(tmp_path / "out" / "errors.jsonl")
    assert error["source"].endswith("trap.pdf")
    assert cause in error["error"]
    assert not [child for child in psutil.Process().children() if "capcli.pipeline.workers.worker" in child.cmdline()]


@pytest.mark.slow
def test_ctrl_c_keeps_finished_work(trap, tmp_path, monkeypatch):
    papers, out = trap("time.sleep(600)"), tmp_path / "out"

    def interrupt_once_stuck():
        deadline = time.monotonic() + 60
        while not list(out.glob("figures/*.png")) and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(1)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt_once_stuck).start()
    result = extract(*papers, "--workers", 1, "--out", out)
    signal.signal(signal.SIGINT, before)
    assert result.code == 130
    assert [Path(record["source"]).name for record in read_jsonl(out / "results.jsonl")] == ["a.pdf"]
    (tmp_path / "hooks" / "sitecustomize.py").unlink()
    assert "2 done, 1 skipped, 0 failed" in extract(*papers, "--out", out).err


@pytest.mark.slow
def test_captions_do_not_depend_on_workers_or_batches(tiny_model, tmp_path):
    for seed in range(7):
        make_paper(tmp_path / f"{seed}.pdf", seed, figures=1 + seed % 3)
    command = ["caption", tmp_path, "--model", tiny_model, "--max-tokens", 10, "--format", "jsonl"]
    alone = run_cli(*command, "--workers", 1, "--batch-size", 1, "--threads", 1)
    assert len({record["caption"] for record in alone.records}) > 7
    assert run_cli(*command, "--workers", 3, "--batch-size", 5, "--threads", 2).records == alone.records
    assert "1/7 documents" in alone.err
    assert "\x1b" not in alone.err
