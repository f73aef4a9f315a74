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

EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


def words(text):
    return re.findall(r"\w+", (text or "").casefold())


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "error" not in case])
def test_figures_captions_and_mentions(name):
    figures, wanted = read(CASES / name, OcrEngine.AUTO), EXPECTED[name]["figures"]
    assert sorted((each.page, each.label or "") for each in figures) == sorted(
        (each["page"], each["label"] or "") for each in wanted
    )
    for each in wanted:
        figure = max((f for f in figures if f.page == each["page"]), key=lambda f: overlap(f.bbox, each["bbox"]))
        assert figure.label == each["label"]
        assert overlap(figure.bbox, each["bbox"]) >= 0.8
        assert words(figure.original_caption) == words(each["caption"])
        assert len(figure.mentions) == each["mentions"]
        assert all(mention in " ".join(figure.paragraphs) for mention in figure.mentions)


@pytest.mark.parametrize("name", [name for name, case in EXPECTED.items() if "error" in case])
def test_bad_files_name_their_cause(name):
    with pytest.raises(InputError) as refusal:
        read(CASES / name)
    assert EXPECTED[name]["error"] in refusal.value.cause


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


def test_a_scan_without_ocr_is_refused():
    with pytest.raises(InputError, match="no text layer"):
        read(CASES / "scan_image_only.pdf")


def test_debug_draws_each_page(tmp_path):
    assert run_cli("extract", CASES / "two_column.pdf", "--out", tmp_path, "--debug", "--ocr", "none").code == 0
    pages = sorted((tmp_path / "debug").rglob("*.png"))
    colours = {colour for _, colour in Image.open(pages[0]).convert("RGB").getcolors(1 << 20)}
    assert any(red > 200 and max(green, blue) < 70 for red, green, blue in colours)
