"""Measure the CPU time of reading figures. docs/panels.md has the commands and their results."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from statistics import median

import typer

from capcli.documents.ocr.engines import engine_for
from capcli.documents.ocr.figures import scan_of
from capcli.documents.options import OcrEngine, ReadOptions
from capcli.documents.pdf.document import PdfDocument
from capcli.documents.pdf.page.reader import PdfReader
from capcli.documents.sheet import Sheet
from capcli.panels.pixels.need import may_hide_print
from capcli.panels.reader import read_panels

app = typer.Typer()
WITHOUT_OCR = ReadOptions(ocr=OcrEngine.NONE)


@contextmanager
def _timed(seconds: list[float]) -> Iterator[None]:
    start = time.process_time()
    yield
    seconds.append(time.process_time() - start)


@app.command()
def vectors(papers: list[Path]) -> None:
    """Reading a figure that needs no OCR, against extracting a page without crops."""
    pages: list[float] = []
    figures: list[float] = []
    charts: list[float] = []
    for path in papers:
        with closing(PdfReader(str(path), None)) as reader:
            with _timed(pages):
                document = PdfDocument(reader, WITHOUT_OCR)
            pages[-1] /= len(document.analysis.scenes)
            for figure in document.figures:
                if not may_hide_print(document.sheet(figure)):
                    with _timed(figures):
                        panels = read_panels(document.sheet(figure), WITHOUT_OCR)
                    charts += figures[-1:] if any(panel.series for panel in panels) else []
    page = median(pages)
    print(f"extracting a page: {1000 * page:.0f} ms, the median of {len(pages)} papers")
    for name, seconds in (("vector figures", figures), ("charts among them", charts)):
        if seconds:
            print(f"{len(seconds)} {name}: median {1000 * median(seconds):.0f} ms, {median(seconds) / page:.1f} pages")


def _in_pixels(papers: list[Path]) -> Iterator[Sheet]:
    for path in papers:
        with closing(PdfReader(str(path), None)) as reader:
            document = PdfDocument(reader, WITHOUT_OCR)
            yield from filter(may_hide_print, map(document.sheet, document.figures))


@app.command()
def pixels(papers: list[Path], most: int = 20) -> None:
    """Reading a figure that needs OCR, beyond that OCR and against it."""
    options = ReadOptions()
    engine_for(options)
    ocr: list[float] = []
    beyond: list[float] = []
    for sheet in islice(_in_pixels(papers), most):
        with _timed(ocr):
            scan_of(sheet, options)
        with _timed(beyond):  # The scan is kept, so this does not repeat it.
            read_panels(sheet, options)
    print(f"{len(ocr)} figures: median OCR {median(ocr):.2f} s, the rest {median(beyond):.2f} s")
    print(f"ratio {median(beyond) / median(ocr):.2f}")


if __name__ == "__main__":
    app()
