"""Moving a page moves its boxes, and damaging a file gives a result or a clear error."""

import random
from dataclasses import replace

import pikepdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.documents.pages import CASES, read
from tests.helpers import run_cli

papers = st.sampled_from(["two_column", "subfigures", "caption_above", "caption_beside", "pipe_label", "blog"])
margins = st.integers(0, 15)
shifts = st.integers(-900, 900)


def content(figure):
    return replace(figure, id="", document="", source="", bbox=None)


def assert_moved(paper, folder, change, move):
    with pikepdf.open(CASES / f"{paper}.pdf") as pdf:
        width, height = map(float, pdf.pages[0].mediabox.as_list()[2:])
        for page in pdf.pages:
            change(pdf, page, width, height)
        pdf.save(folder / "moved.pdf")
    before, after = read(CASES / f"{paper}.pdf"), read(folder / "moved.pdf")
    assert before
    assert list(map(content, after)) == list(map(content, before))
    for old, new in zip(before, after, strict=True):
        assert new.bbox == pytest.approx(move(old.bbox, width, height), abs=1.5)


@given(papers, st.sampled_from([90, 180, 270, -90, 450]))
def test_turning_a_page_turns_the_boxes(tmp_path_factory, paper, angle):
    def move(box, width, height):
        for _ in range(angle // 90 % 4):
            box, width, height = (height - box[3], box[0], height - box[1], box[2]), height, width
        return box

    def change(pdf, page, width, height):
        page.Rotate = angle

    assert_moved(paper, tmp_path_factory.mktemp("turned"), change, move)


@pytest.mark.slow
@given(papers, margins, margins, margins, margins)
def test_cropping_a_page_shifts_the_boxes(tmp_path_factory, paper, left, top, right, bottom):
    def change(pdf, page, width, height):
        page.CropBox = [left, bottom, width - right, height - top]

    def move(box, *_):
        return box[0] - left, box[1] - top, box[2] - left, box[3] - top

    assert_moved(paper, tmp_path_factory.mktemp("cropped"), change, move)


@pytest.mark.slow
@given(papers, shifts, shifts)
def test_another_origin_changes_nothing(tmp_path_factory, paper, x, y):
    def change(pdf, page, width, height):
        page.MediaBox = page.CropBox = [x, y, x + width, y + height]
        page.contents_add(pdf.make_stream(f"1 0 0 1 {x} {y} cm\n".encode()), prepend=True)

    assert_moved(paper, tmp_path_factory.mktemp("shifted"), change, lambda box, *_: box)


def damaged(data, chance):
    start = chance.randrange(len(data))
    match chance.randrange(4):
        case 0:
            return data[:start]
        case 1:
            return data[:start] + data[start + chance.randrange(2000) :]
        case 2:
            return data[:start] + chance.randbytes(300) + data[start + 300 :]
    # Wrong digits keep the syntax whole, and so reach the layout steps.
    return bytes(
        chance.choice(b"0123456789-") if 48 <= byte <= 57 and chance.random() < 0.01 else byte for byte in data
    )


def test_damaged_copies_give_a_result_or_a_clear_error(tmp_path):
    chance = random.Random(0)
    for name in ("two_column", "subfigures", "tagged_alt", "slides"):
        with pikepdf.open(CASES / f"{name}.pdf") as pdf:
            pdf.save(
                tmp_path / "plain",
                compress_streams=False,
                stream_decode_level=pikepdf.StreamDecodeLevel.generalized,
                deterministic_id=True,
            )
        for copy in range(15):
            (tmp_path / f"{name}-{copy}.pdf").write_bytes(damaged((tmp_path / "plain").read_bytes(), chance))
    result = run_cli("extract", tmp_path, "--ocr", "none", "--format", "jsonl", "--timeout", 60)
    refusals = [line for line in result.err.splitlines() if ".pdf: " in line and "no figures" not in line.casefold()]
    assert result.code == 3
    assert result.records
    assert refusals
    assert all("damaged" in line for line in refusals), refusals
