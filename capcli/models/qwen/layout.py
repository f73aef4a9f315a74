"""Qwen2.5-VL's chat format, pixel layout and positions."""

import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from capcli.models.layout import Part
from capcli.models.pixels import Integers, PixelFormat, View, image_size
from capcli.models.qwen.config import QwenConfig
from capcli.models.vocabulary import Vocabulary

SYSTEM = "You are a helpful assistant."
MEAN = (0.48145466, 0.4578275, 0.40821073)
DEVIATION = (0.26862954, 0.26130258, 0.27577711)
# About 630 by 630 pixels, at which tick labels can still be read. Four such images fill half of the prompt.
MAX_IMAGE_TOKENS = 512
PROMPT_TOKENS = 4096


class QwenLayout:
    follows_instructions = True

    def __init__(self, folder: Path) -> None:
        config = QwenConfig.read(folder)
        vision = config.vision
        self._format = PixelFormat(
            vision.patch_size, Image.Resampling.BICUBIC, MEAN, DEVIATION, vision.merge, vision.frames
        )
        self.patch_counts = range(vision.merge**2, MAX_IMAGE_TOKENS * vision.merge**2 + 1, vision.merge**2)
        self._vocabulary = Vocabulary(folder)
        self.shape = config.text.shape
        self.prompt_tokens = min(PROMPT_TOKENS, self.shape.max_tokens // 2)
        self.image_token = self._vocabulary.special["<|image_pad|>"]
        self.end_token = self._vocabulary.special["<|im_end|>"]

    def encode_text(self, text: str) -> list[int]:
        return self._vocabulary.encode(text)

    def encode_prompt(self, parts: Sequence[Part], answer_start: str = "") -> list[int]:
        special = self._vocabulary.special
        next_turn = [self.end_token, *self.encode_text("\n"), special["<|im_start|>"]]
        tokens = [special["<|im_start|>"], *self.encode_text(f"system\n{SYSTEM}"), *next_turn]
        text = "user\n"
        for part in parts:
            if isinstance(part, bytes):
                image = [self.image_token] * math.prod(self._token_grid(part))
                tokens += [*self.encode_text(text), special["<|vision_start|>"], *image, special["<|vision_end|>"]]
                text = ""
            else:
                text += part
        return [*tokens, *self.encode_text(text), *next_turn, *self.encode_text(f"assistant\n{answer_start}")]

    def decode(self, tokens: Sequence[int]) -> str:
        return self._vocabulary.decode(tokens)

    def view(self, png: bytes) -> View:
        """Each patch's position is its row and column."""
        rows, columns = self._token_grid(png)
        return View(png, self._format, rows, columns, self._format.places(rows, columns))

    def positions(self, tokens: Sequence[int], images: Sequence[bytes]) -> Integers:
        """Place, time, row and column. Text moves along all three axes; an image spreads over the last two."""
        grids = map(self._token_grid, images)
        runs, start = [], 0
        for is_image, run in groupby(tokens, lambda token: token == self.image_token):
            if is_image:
                offsets = np.indices((1, *next(grids))).reshape(3, -1)
            else:
                offsets = np.tile(np.arange(len(list(run))), (3, 1))
            runs.append(start + offsets)
            start += offsets.max() + 1
        return np.column_stack([np.arange(len(tokens)), *np.concatenate(runs, axis=1)]).astype(np.int64)

    def _token_grid(self, png: bytes) -> tuple[int, int]:
        width, height = (side / self._format.block_size for side in image_size(png))
        rows, columns = max(1, round(height)), max(1, round(width))
        if rows * columns > MAX_IMAGE_TOKENS:
            shrink = math.sqrt(height * width / MAX_IMAGE_TOKENS)
            rows, columns = (min(max(1, int(side / shrink)), MAX_IMAGE_TOKENS) for side in (height, width))
        return rows, columns


def load_layout(folder: Path) -> QwenLayout:
    return QwenLayout(folder)
