import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.documents.pages import read


@pytest.fixture
def page(tmp_path):
    return Canvas(str(tmp_path / "paper.pdf"), pagesize=(612, 792))


@pytest.fixture
def figures(page, tmp_path):
    def finish(**options):
        page.save()
        return read(tmp_path / "paper.pdf", **options)

    return finish
