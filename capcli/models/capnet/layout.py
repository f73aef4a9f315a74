"""CapNet's prompt and pixel layout."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from capcli.models.capnet.config import CapNetConfig, VitConfig
from capcli.models.layout import DecoderShape, Floats, Part, Patches

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
# ImageNet's way: the short side becomes 256 pixels, of which the middle 224 are kept.
CROP_SHARE = 224 / 256


class CapNetLayout:
    """A prompt is the image's features, the figure's inner text if the model reads any, and the start token."""

    follows_instructions = False

    def __init__(self, config: CapNetConfig, tokenizer: Tokenizer) -> None:
        self._config, self._tokenizer = config, tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        decoder, layer, features = config.decoder, config.decoder.layer, config.encoder.features
        self.shape = DecoderShape(
            decoder.layers, layer.heads, layer.width // layer.heads, layer.width, features + decoder.positions
        )
        self.image_token = decoder.vocabulary
        self.end_token = decoder.end_token
        self.prompt_tokens = features + config.prefix_tokens + 1

    def encode_text(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def encode_prompt(self, parts: Sequence[Part], answer_start: str = "") -> list[int]:
        prefix = self.encode_text("".join(part for part in parts if isinstance(part, str)))
        image = [self.image_token] * self._config.encoder.features
        return [*image, *prefix[: self._config.prefix_tokens], self._config.decoder.start_token]

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens), skip_special_tokens=True))

    def patches(self, png: bytes) -> Patches:
        """A ViT takes (patches, values); a ResNet takes (3, height, width) and no positions."""
        encoder = self._config.encoder
        with Image.open(io.BytesIO(png)) as opened:
            image = opened.convert("RGB")
        if not isinstance(encoder, VitConfig):
            pixels = (_scaled(_centre_crop(image, encoder.image_size)) - IMAGENET_MEAN) / IMAGENET_DEVIATION
            return Patches(np.ascontiguousarray(pixels.transpose(2, 0, 1)), np.zeros(0, np.int64))
        pixels = _scaled(image.resize((encoder.image_size,) * 2, Image.Resampling.BILINEAR)) * 2 - 1
        axis = (encoder.image_size // encoder.patch_size, encoder.patch_size)
        pixels = pixels.reshape(*axis, *axis, 3).transpose(0, 2, 4, 1, 3).reshape(axis[0] ** 2, -1)
        return Patches(pixels, np.arange(len(pixels), dtype=np.int64))


def load_layout(folder: Path) -> CapNetLayout:
    return CapNetLayout(CapNetConfig.read(folder), read_tokenizer(folder))


def read_tokenizer(folder: Path) -> Tokenizer:
    return Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())


def _centre_crop(image: Image.Image, size: int) -> Image.Image:
    """Only the part that is kept is resized, so a thin strip of an image takes no more memory than a square."""
    side = min(image.size) * CROP_SHARE
    left, top = (image.width - side) / 2, (image.height - side) / 2
    return image.resize((size, size), Image.Resampling.BILINEAR, box=(left, top, left + side, top + side))


def _scaled(image: Image.Image) -> Floats:
    return np.asarray(image, dtype=np.float32) / np.float32(255)
