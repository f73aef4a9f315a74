"""Measure runs over folders. docs/performance.md has the commands and their results."""

import tempfile
from pathlib import Path

import typer

from capcli.models.source import DEFAULT_MODEL
from capcli.runtime.cores import available_cores
from capcli.timing.process import run_capcli
from tests.helpers import make_paper, read_jsonl
from tests.tiny_models import save_smolvlm

app = typer.Typer()


@app.command()
def workers(folder: Path) -> None:
    """extract with two workers against one."""
    one, two = (run_capcli("extract", folder, "--workers", count) for count in (1, 2))
    print(f"1 worker: {one}\n2 workers: {two}\nratio {one.seconds / two.seconds:.2f}")


@app.command()
def caption(folder: Path, out: Path, model: str = DEFAULT_MODEL) -> None:
    """A run against the CPU time of its stages, and its rerun. The model must be exported already."""
    command, papers = ("caption", "--model", model), sorted(folder.glob("*.pdf"))
    # On one thread, no CPU time goes to waiting. The other order gives each figure other batch mates.
    stages = run_capcli(*command, *papers[::-1], "--workers", 1, "--threads", 1, "--out", out / "one", "--overwrite")
    first = run_capcli(*command, folder, "--out", out / "all", "--overwrite")
    again = run_capcli(*command, folder, "--out", out / "all")
    one, every = (
        {each["id"]: each["caption"] for each in read_jsonl(out / name / "results.jsonl")} for name in ("one", "all")
    )
    print(f"one thread: {stages}\nall cores: {first}\nrerun: {again}, {again.seconds / first.seconds:.2%} of the first")
    print(f"time over stages' CPU time per core: {first.seconds * available_cores() / stages.cpu_seconds:.2f}")
    differing = sum(one[name] != every[name] for name in every)
    print(f"{len(every)} figures, {len(set(every.values()))} distinct captions, {differing} differ between the runs")


@app.command()
def growth() -> None:
    """200 and 2,000 distinct small papers, with a tiny model."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "model").mkdir()
        model = ("--model", save_smolvlm(folder / "model"), "--max-tokens", 16, "--no-rating")
        run_capcli("caption", make_paper(folder / "first.pdf", 0), *model)
        for count in (200, 2000):
            for seed in range(count):
                make_paper(folder / "in" / f"{seed}.pdf", seed)
            for command, *flags in (("extract",), ("caption", *model)):
                cost = run_capcli(command, folder / "in", "--out", folder / f"{command}-{count}", *flags)
                print(f"{command}, {count} papers: {cost}")


if __name__ == "__main__":
    app()
