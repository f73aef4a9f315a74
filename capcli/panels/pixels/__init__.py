"""Give a sheet the words and marks that it holds only as pixels or outlines."""

from dataclasses import replace

from capcli.documents.options import OcrEngine, ReadOptions
from capcli.documents.sheet import Sheet
from capcli.panels.pixels.need import may_hide_print


def with_pixels_read(sheet: Sheet, options: ReadOptions) -> Sheet:
    """Marks are traced only where words show a chart, so that a photograph gives none."""
    if options.ocr == OcrEngine.NONE or not may_hide_print(sheet):
        return sheet
    from capcli.documents.ocr.figures import scan_of
    from capcli.panels.pixels.tracing import with_traced_marks

    scan = scan_of(sheet, options)
    sheet = replace(sheet, words=(*sheet.words, *scan.words))
    return with_traced_marks(sheet, scan) if sheet.pictures else sheet
