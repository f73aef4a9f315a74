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
