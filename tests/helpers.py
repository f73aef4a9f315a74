"""Run the command line, and write small papers for it to read."""

import io
import json
import random
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from PIL import Image
from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

from capcli.cli import main

CAPCLI = [sys.executable, "-m", "capcli"]
# The default model's smaller sibling.
REAL_MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct@d039ab0d4b9311b617e8ffec1d06c8464364aeb3"
FILLER = "The method was run with the same settings on every data set, and each run was repeated five times. "


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def records(self):
        return json.loads(self.out) if self.out.startswith("[") else list(map(json.loads, self.out.splitlines()))


def run_cli(*args, stdin=None):
    """In this process, which saves starting Python and importing torch each time."""
    out, err = io.StringIO(), io.StringIO()
    piped = io.TextIOWrapper(io.BytesIO(stdin.encode() if isinstance(stdin, str) else stdin or b""))
    argv = ["capcli", *map(str, args)]
    with patch.multiple(sys, argv=argv, stdin=piped), redirect_stdout(out), redirect_stderr(err):
        try:
            main()
            code = 0
        except SystemExit as stop:
            code = stop.code or 0
    return Result(code, out.getvalue(), err.getvalue())


def run_process(*args, **options):
    done = subprocess.run([*CAPCLI, *map(str, args)], capture_output=True, text=True, timeout=900, **options)
    return Result(done.returncode, done.stdout, done.stderr)


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def make_png(width=96, height=64, seed=0):
    noise = Image.frombytes("RGB", (6, 4), random.Random(seed).randbytes(72))
    png = io.BytesIO()
    noise.resize((width, height), Image.Resampling.BILINEAR).save(png, "PNG")
    return png.getvalue()


def make_paper(path, seed, figures=2, caption="Error of method {number} over time in trial {seed}."):
    """One bar chart on each page, with a paragraph that cites it. The bytes depend only on the arguments."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    chance = random.Random(seed)
    page = Canvas(str(path), pagesize=(612, 792), invariant=True)
    for number in range(1, max(figures, 1) + 1):
        mention = f"Figure {number} shows that the gap is {chance.randrange(10, 99)} percent. " if figures else ""
        page.setFont("Times-Roman", 10)
        for row, line in enumerate(simpleSplit(FILLER * 2 + mention + FILLER * 3, "Times-Roman", 10, 468)):
            page.drawString(72, 700 - 12 * row, line)
        if figures:
            page.drawString(180, 380, f"Figure {number}: {caption.format(number=number, seed=seed)}")
            page.rect(180, 415, 250, 160)
            page.setFont("Helvetica", 7)
            page.drawString(280, 404, "Time (seconds)")
            for place in range(5):
                page.setFillColorRGB(chance.random(), chance.random(), chance.random())
                page.rect(195 + 46 * place, 415, 32, chance.uniform(20, 150), fill=True)
        page.showPage()
    page.save()
    return path
