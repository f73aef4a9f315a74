"""One small paper for each layout and fault. expected.json describes them."""

import io
import json
import re

import pytest
from PIL import Image

from capcli.documents.options import OcrEngine
from capcli.errors import InputError
from tests.documents.pages import CASES, overlap, read
from tests.helpers import run_cli

MORE_CASES = CASES.with_name("more-cases")
EXPECTED = {
    folder / name: case
    for folder in (CASES, MORE_CASES)
    for name, case in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items()
}
READ_BY_OCR = ("scan_image_only.pdf", "text_as_outlines.pdf", "shifted_text_layer.pdf")


def cases(*, refused):
    paths = (path for path, case in EXPECTED.items() if ("error" in case) == refused)
    return [pytest.param(path, id=path.name, marks=[pytest.mark.slow] * (path.name in READ_BY_OCR)) for path in paths]


def words(text):
    return re.findall(r"\w+", (text or "").casefold())


@pytest.mark.parametrize("path", cases(refused=False))
def test_figures_captions_and_mentions(path):
    figures, wanted = read(path, OcrEngine.AUTO), EXPECTED[path]["figures"]
    assert sorted((each.page, each.label or "") for each in figures) == sorted(
        (each["page"], each["label"] or "") for each in wanted
    )
    for each in wanted:
        named = (figure for figure in figures if (figure.page, figure.label) == (each["page"], each["label"]))
        (figure,) = (figure for figure in named if "bbox" not in each or overlap(figure.bbox, each["bbox"]) >= 0.8)
        assert "caption" not in each or words(figure.original_caption) == words(each["caption"])
        assert len(figure.mentions) == each["mentions"]
        assert all(mention in " ".join(figure.paragraphs) for mention in figure.mentions)


@pytest.mark.parametrize("path", cases(refused=True))
def test_bad_files_name_their_cause(path):
    with pytest.raises(InputError) as refusal:
        read(path)
    assert EXPECTED[path]["error"] in refusal.value.cause


def test_a_password_opens_a_locked_paper():
    result = run_cli("extract", CASES / "user_password.pdf", "--password", "open-test", "--format", "jsonl")
    assert result.code == 0
    assert result.records[0]["label"] == "1"


def test_a_sideways_figure_is_cropped_upright():
    turned, sideways = (read(CASES / name, crop=True)[1] for name in ("rotated_page.pdf", "sideways_figure.pdf"))
    assert sideways.bbox[3] - sideways.bbox[1] > sideways.bbox[2] - sideways.bbox[0]
    sizes = [Image.open(io.BytesIO(each.png)).size for each in (turned, sideways)]
    assert sizes[1] == pytest.approx(sizes[0], abs=6)


def test_a_poster_is_cropped_at_a_capped_size():
    figure = read(CASES / "huge_page.pdf", crop=True)[0]
    assert max(Image.open(io.BytesIO(figure.png)).size) <= 1600


def test_figures_without_a_caption_get_the_text_near_them():
    assert all(figure.paragraphs for figure in read(CASES / "blog.pdf"))


@pytest.mark.parametrize("path", [path for path in EXPECTED if path.name in READ_BY_OCR], ids=lambda path: path.name)
def test_a_paper_that_needs_ocr_is_refused_without_it(path):
    with pytest.raises(InputError, match="without --ocr none"):
        read(path)


def test_debug_draws_each_page(tmp_path):
    assert run_cli("extract", CASES / "two_column.pdf", "--out", tmp_path, "--debug", "--ocr", "none").code == 0
    pages = sorted((tmp_path / "debug").rglob("*.png"))
    colours = {colour for _, colour in Image.open(pages[0]).convert("RGB").getcolors(1 << 20)}
    assert any(red > 200 and max(green, blue) < 70 for red, green, blue in colours)
