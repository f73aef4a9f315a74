"""CapNet's prompt and pixel layout."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from tokenizers import Tokenizer

from capcli.models.capnet.config import CapNetConfig, VitConfig
from capcli.models.layout import DecoderShape, Part
from capcli.models.pixels import PixelFormat, View, image_size

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)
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
        sizes = (decoder.layers, layer.heads, layer.width // layer.heads, layer.width, decoder.vocabulary)
        self.shape = DecoderShape(*sizes, max_tokens=features + decoder.positions, memory_tokens=features)
        encoder = config.encoder
        if isinstance(encoder, VitConfig):
            self._format = PixelFormat(encoder.patch_size, Image.Resampling.BILINEAR)
        else:
            self._format = PixelFormat(encoder.image_size, Image.Resampling.BILINEAR, IMAGENET_MEAN, IMAGENET_DEVIATION)
        self._side = encoder.image_size // self._format.patch_size
        self.patch_counts = range(self._side**2, self._side**2 + 1)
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

    def view(self, png: bytes) -> View:
        box = None if isinstance(self._config.encoder, VitConfig) else _centre(*image_size(png))
        return View(png, self._format, self._side, self._side, np.arange(self._side**2, dtype=np.int64), box)


def load_layout(folder: Path) -> CapNetLayout:
    return CapNetLayout(CapNetConfig.read(folder), read_tokenizer(folder))


def read_tokenizer(folder: Path) -> Tokenizer:
    return Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())


def _centre(width: int, height: int) -> tuple[float, float, float, float]:
    side = min(width, height) * CROP_SHARE
    left, top = (width - side) / 2, (height - side) / 2
    return left, top, left + side, top + side
