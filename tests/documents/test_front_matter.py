"""A paper's title and abstract."""

import pytest
from reportlab.lib.utils import simpleSplit
from reportlab.pdfgen.canvas import Canvas

from capcli.documents.front_matter import FrontMatter
from capcli.documents.opening import open_document
from capcli.documents.options import OcrEngine, ReadOptions
from tests.helpers import FILLER

TITLE = "Counting zebras from the air with one camera and a slow balloon"
ABSTRACT = " ".join(["We count the zebras of one valley from the air, and compare the counts with those on foot."] * 4)
OPENING = [("Animal Notes", 20), (TITLE, 18), ("Ann Author, Ben Writer", 12)]
BODY = [("1 Introduction", 12), (FILLER * 12, 10)]


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([*OPENING, ("Abstract", 12), (ABSTRACT, 9), ("Keywords: zebra", 9), *BODY], FrontMatter(TITLE, ABSTRACT)),
        ([*OPENING, ("a b s t r a c t", 9), (ABSTRACT, 9), *BODY], FrontMatter(TITLE, ABSTRACT)),
        ([*OPENING, (f"Abstract—{ABSTRACT}", 9), *BODY], FrontMatter(TITLE, ABSTRACT)),
        ([*OPENING, (ABSTRACT, 9), *BODY], FrontMatter(TITLE, ABSTRACT)),
        ([*OPENING, *BODY], FrontMatter(TITLE)),
        (BODY, FrontMatter()),
    ],
    ids=["heading", "spaced heading", "run-in heading", "no heading", "no abstract", "neither"],
)
def test_the_title_and_abstract_are_told_from_the_rest(tmp_path, parts, expected):
    page, y = Canvas(str(tmp_path / "paper.pdf"), pagesize=(612, 792)), 720
    for text, size in parts:
        page.setFont("Times-Roman", size)
        for line in simpleSplit(text, "Times-Roman", size, 400):
            page.drawString(100, y, line)
            y -= 1.2 * size
        y -= 16
    page.save()
    with open_document(str(tmp_path / "paper.pdf"), ReadOptions(ocr=OcrEngine.NONE)) as document:
        assert document.front_matter() == expected
