"""SmolVLM's chat format and pixel layout."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from capcli.models.layout import Part, Patches
from capcli.models.smolvlm.config import SmolVlmConfig
from capcli.models.vocabulary import Vocabulary

# Decoders narrower than this (the 256M and the 500M) lose the thread of a long prompt, and are run on CPUs.
LARGE_HIDDEN_SIZE = 2048
SMALL_PROMPT_TOKENS = 512
LARGE_PROMPT_TOKENS = 2048


class SmolVlmLayout:
    """One square view per image: splitting a figure into tiles would cost up to 17 times as much."""

    follows_instructions = True

    def __init__(self, folder: Path) -> None:
        self._config = SmolVlmConfig.read(folder)
        text = self._config.text
        self.shape = text.shape
        self.prompt_tokens = LARGE_PROMPT_TOKENS if text.hidden_size >= LARGE_HIDDEN_SIZE else SMALL_PROMPT_TOKENS

        self._vocabulary = Vocabulary(folder)
        self._special = self._vocabulary.special
        self.image_token = self._special["<image>"]
        self.end_token = self._special["<end_of_utterance>"]

    def encode_text(self, text: str) -> list[int]:
        return self._vocabulary.encode(text)

    def encode_prompt(self, parts: Sequence[Part], answer_start: str = "") -> list[int]:
        fence = self._special["<fake_token_around_image>"]
        image = [fence, self._special["<global-img>"], *[self.image_token] * self._config.image_tokens, fence]
        tokens = [self._special["<|im_start|>"]]
        text = "User:" if isinstance(parts[0], bytes) else "User: "
        for part in parts:
            if isinstance(part, bytes):
                tokens += self.encode_text(text) + image
                text = ""
            else:
                text += part
        answer = self.encode_text(f"\nAssistant: {answer_start}".rstrip())
        return [*tokens, *self.encode_text(text), self.end_token, *answer]

    def decode(self, tokens: Sequence[int]) -> str:
        return self._vocabulary.decode(tokens)

    def patches(self, png: bytes) -> Patches:
        vision, merge = self._config.vision, self._config.merge
        with Image.open(io.BytesIO(png)) as image:
            square = image.convert("RGB").resize((vision.image_size,) * 2, Image.Resampling.LANCZOS)
        pixels = np.asarray(square, dtype=np.float32) / np.float32(127.5) - np.float32(1)
        # Patches that merge into one token are made neighbours, so the graph merges them with a reshape.
        blocks = vision.image_size // vision.patch_size // merge
        axis = (blocks, merge, vision.patch_size)
        pixels = pixels.reshape(*axis, *axis, 3).transpose(0, 3, 1, 4, 6, 2, 5)
        positions = np.arange((blocks * merge) ** 2, dtype=np.int64).reshape(blocks, merge, blocks, merge)
        return Patches(pixels.reshape(positions.size, -1), positions.transpose(0, 2, 1, 3).ravel())


def load_layout(folder: Path) -> SmolVlmLayout:
    return SmolVlmLayout(folder)
