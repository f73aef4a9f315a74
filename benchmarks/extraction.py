"""Measure extraction. docs/performance.md has the commands and their results."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pikepdf
import typer

from capcli.documents.options import OcrEngine, ReadOptions
from capcli.documents.pdf.document import PdfDocument
from capcli.documents.pdf.page.reader import PdfReader
from capcli.text.labels import parse_label
from capcli.timing.process import run_capcli

app = typer.Typer()


def _read(path: Path) -> PdfDocument:
    reader = PdfReader(str(path), None)
    try:
        return PdfDocument(reader, ReadOptions(ocr=OcrEngine.NONE))
    finally:
        reader.close()


@app.command()
def peer(folder: Path) -> None:
    """CPU time per page without OCR or crops, beside pymupdf4llm's conversion. The two take turns."""
    import pymupdf4llm

    pages, ours, theirs = 0, 0.0, 0.0
    for path in sorted(folder.glob("*.pdf")):
        start = time.process_time()
        pages += len(_read(path).analysis.scenes)
        middle = time.process_time()
        pymupdf4llm.to_markdown(str(path), use_ocr=False)
        ours, theirs = ours + middle - start, theirs + time.process_time() - middle
    print(f"{pages} pages; CPU s per page: capcli {ours / pages:.4f}, pymupdf4llm {theirs / pages:.3f}")
    print(f"ratio 1/{theirs / ours:.1f}")


@app.command()
def growth(paper: Path) -> None:
    """One paper 10 and 100 times over, and a scatter plot of a million points."""
    with tempfile.TemporaryDirectory() as folder, pikepdf.open(paper) as source:
        path = Path(folder, "made.pdf")
        for copies in (10, 100):
            long = pikepdf.new()
            for _ in range(copies):
                long.pages.extend(source.pages)
            long.save(path)
            print(f"{len(long.pages)} pages: {run_capcli('extract', path, '--ocr', 'none')}")
        plot, points = pikepdf.new(), np.random.default_rng(0).uniform(150, 450, (1_000_000, 2))
        plot.add_blank_page().Contents = plot.make_stream(b"".join(b"%.2f %.2f 1 1 re f\n" % (x, y) for x, y in points))
        plot.save(path)
        print(f"a million points: {run_capcli('extract', path, '--ocr', 'none', '--out', Path(folder, 'out'))}")


@app.command()
def labels(folders: list[Path]) -> None:
    """The figures that papers cite and capcli does not find. Many are in supplements, so only gaps are listed."""
    cited = missing = gaps = figures = unlabelled = 0
    for path in sorted(each for folder in folders for each in folder.glob("*.pdf")):
        analysis = _read(path).analysis
        found = {caption.label.key for figure in analysis.figures for caption in figure.captions}
        printed = (parse_label(line.text) for scene in analysis.scenes for line in scene.page.lines)
        captioned = {label.key for label in printed if label and label.separator}
        last = max((int(key) for key in found if key.isdigit()), default=0)
        lost = analysis.cited - found
        inner = sorted(key for key in lost if key in captioned or (key.isdigit() and int(key) < last))
        bare = [figure.page.number for figure in analysis.figures if not figure.label]
        cited, missing, gaps = cited + len(analysis.cited), missing + len(lost), gaps + len(inner)
        figures, unlabelled = figures + len(analysis.figures), unlabelled + len(bare)
        if inner or bare:
            print(f"{path}: not found {inner}; without a label on pages {bare}")
    print(f"{figures} figures, {unlabelled} without a label; {cited} labels cited, {missing} not found, {gaps} gaps")


if __name__ == "__main__":
    app()
