"""SmolVLM's chat format and pixel layout."""

import math
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from capcli.models.layout import Part
from capcli.models.pixels import PixelFormat, View, image_size
from capcli.models.smolvlm.config import SmolVlmConfig
from capcli.models.vocabulary import Vocabulary

# Decoders narrower than this (the 256M and the 500M) lose the thread of a long prompt, and are run on CPUs.
LARGE_HIDDEN_SIZE = 2048
SMALL_PROMPT_TOKENS = 512
LARGE_PROMPT_TOKENS = 2048


class SmolVlmLayout:
    """One view per image, in the image's own shape: most figures are wide, and fill half of a square."""

    follows_instructions = True

    def __init__(self, folder: Path) -> None:
        config = SmolVlmConfig.read(folder)
        text, vision = config.text, config.vision
        self._format = PixelFormat(vision.patch_size, Image.Resampling.LANCZOS, merge=config.merge)
        self._side = vision.image_size // vision.patch_size
        self.patch_counts = range(config.merge**2, self._side**2 + 1, config.merge**2)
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
        tokens = [self._special["<|im_start|>"]]
        text = "User:" if isinstance(parts[0], bytes) else "User: "
        for part in parts:
            if isinstance(part, bytes):
                image = [self.image_token] * math.prod(self._token_grid(part))
                tokens += [*self.encode_text(text), fence, self._special["<global-img>"], *image, fence]
                text = ""
            else:
                text += part
        answer = self.encode_text(f"\nAssistant: {answer_start}".rstrip())
        return [*tokens, *self.encode_text(text), self.end_token, *answer]

    def decode(self, tokens: Sequence[int]) -> str:
        return self._vocabulary.decode(tokens)

    def view(self, png: bytes) -> View:
        """Patches have the positions of the square's top left. Stretching those over it made the loss worse."""
        rows, columns = self._token_grid(png)
        places = self._format.places(rows, columns)
        return View(png, self._format, rows, columns, places[:, 0] * self._side + places[:, 1])

    def _token_grid(self, png: bytes) -> tuple[int, int]:
        width, height = image_size(png)
        blocks, longest = self._side // self._format.merge, max(width, height)
        return math.ceil(blocks * height / longest), math.ceil(blocks * width / longest)


def load_layout(folder: Path) -> SmolVlmLayout:
    return SmolVlmLayout(folder)
