"""An image is one figure, whose crop shows what a viewer shows."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from capcli.documents.options import OcrEngine
from capcli.errors import InputError
from tests.documents.pages import read
from tests.helpers import make_png


def crop(path):
    (figure,) = read(path, crop=True)
    return Image.open(io.BytesIO(figure.png)).convert("RGB")


@pytest.mark.parametrize("suffix", ["png", "webp", "tiff"])
def test_transparency_goes_on_white(tmp_path, suffix):
    Image.new("RGBA", (40, 30), (0, 0, 0, 0)).save(tmp_path / f"clear.{suffix}")
    assert crop(tmp_path / f"clear.{suffix}").getpixel((5, 5)) == (255, 255, 255)


def test_exif_rotation_is_honoured(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 30)).save(tmp_path / "photo.jpg", exif=exif)
    assert crop(tmp_path / "photo.jpg").size == (30, 40)


def test_sixteen_bits_keep_their_greys(tmp_path):
    Image.fromarray(np.tile(np.linspace(0, 65535, 41).astype(np.uint16), (30, 1))).save(tmp_path / "deep.png")
    image = crop(tmp_path / "deep.png")
    assert [image.getpixel((x, 5))[0] for x in (0, 20, 40)] == pytest.approx([0, 127, 255], abs=2)


def test_a_cut_off_image_is_refused(tmp_path):
    (tmp_path / "cut.png").write_bytes(make_png()[:200])
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path / "cut.png")


def test_inner_text_is_read_from_pixels(tmp_path):
    image = Image.new("RGB", (500, 200), "white")
    ImageDraw.Draw(image).text((40, 80), "Validation accuracy", "black", ImageFont.load_default(28))
    image.save(tmp_path / "plot.png")
    assert read(tmp_path / "plot.png", OcrEngine.AUTO, crop=True)[0].ocr == ("Validation accuracy",)
    assert read(tmp_path / "plot.png", OcrEngine.NONE, crop=True)[0].ocr == ()


@pytest.mark.parametrize(("ink", "card", "ground"), [("white", 0, 32), ("black", 0, 255), ("black", 255, 255)])
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_ink_on_a_clear_ground_stays_visible(tmp_path, ink, card, ground, mode):
    image = Image.new("RGBA", (300, 200))
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((10, 10, 290, 190), 12, (255, 255, 255, card))
    draw.line([(40, 30), (40, 160), (270, 160)], ink, 2)
    draw.rectangle((80, 60, 160, 158), "orange")
    (image.quantize() if mode == "P" else image.convert(mode)).save(tmp_path / "chart.png")
    shown = crop(tmp_path / "chart.png").convert("L")
    assert shown.getpixel((1, 1)) == ground
    assert abs(shown.getpixel((40, 100)) - shown.getpixel((25, 100))) > 200


def test_each_page_of_a_tiff_is_a_figure_but_not_its_thumbnail(tmp_path):
    first, thumbnail, second = (Image.new("RGB", (side, side), "red") for side in (40, 8, 60))
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    first.save(tmp_path / "pages.tif", save_all=True, append_images=[thumbnail, second])
    figures = read(tmp_path / "pages.tif", crop=True)
    assert [(each.id[-4:], Image.open(io.BytesIO(each.png)).width) for each in figures] == [("p1-1", 40), ("p2-1", 60)]


def test_an_animation_is_one_figure(tmp_path):
    first, second = (Image.new("RGB", (40, 30), colour) for colour in ("red", "blue"))
    first.save(tmp_path / "moving.png", save_all=True, append_images=[second])
    assert crop(tmp_path / "moving.png").getpixel((5, 5)) == (255, 0, 0)
