"""Write small LaTeX projects, and apply their patches."""

import io
import json
import shutil
import subprocess
from pathlib import Path

from PIL import Image

from tests.helpers import run_cli

DRAFT = Path(__file__).parents[1] / "data" / "draft"
COLOURS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}


def plain_png(colour, size=(120, 80)):
    png = io.BytesIO()
    Image.new("RGB", size, COLOURS[colour]).save(png, "PNG")
    return png.getvalue()


def colour_at(png, x=0.5, y=0.5):
    image = Image.open(io.BytesIO(png)).convert("RGB")
    pixel = image.getpixel((int(x * image.width), int(y * image.height)))
    return next((name for name, colour in COLOURS.items() if colour == pixel), pixel)


def make_project(folder, body, preamble="", kind="article", files=None):
    """With red.png, green.png and blue.png."""
    main = f"\\documentclass{{{kind}}}\n\\usepackage{{graphicx}}\n{preamble}\n"
    main += f"\\begin{{document}}\n{body}\n\\end{{document}}\n"
    for name, content in (
        {"main.tex": main} | {f"{each}.png": plain_png(each) for each in COLOURS} | (files or {})
    ).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "main.tex"


def figure(caption="TODO", graphic="red", label="fig:one"):
    lines = [rf"\includegraphics[width=3cm]{{{graphic}}}", rf"\caption{{{caption}}}\label{{{label}}}"]
    return "\\begin{figure}\n" + "".join(f"  {line}\n" for line in lines) + "\\end{figure}\n"


def copy_draft(folder):
    return shutil.copytree(DRAFT, folder / "draft") / "main.tex"


def extract(path, *flags):
    return run_cli("extract", path, "--ocr", "none", "--format", "jsonl", *flags)


def annotate_from(source, out, texts, *flags):
    """`texts` has a review's cells for each figure in turn."""
    rows = [{"id": record["id"], **cells} for record, cells in zip(extract(source).records, texts, strict=True)]
    review = out.with_suffix(".jsonl")
    review.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return run_cli("annotate", source, "--from", review, "--out", out, "--format", "jsonl", *flags)


def apply_patch(main, out):
    subprocess.run(["git", "apply", "--whitespace=nowarn", out / "changes.patch"], cwd=main.parent, check=True)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
