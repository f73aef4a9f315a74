"""What the runtimes and the prompt need to know of a model family, without torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from capcli.models.pixels import Integers, View

Part = str | bytes
"""A piece of a prompt: text, or a PNG image."""


@dataclass(frozen=True)
class DecoderShape:
    """The sizes that a KV cache is allocated from."""

    layers: int
    kv_heads: int
    head_size: int
    hidden_size: int
    vocabulary: int
    max_tokens: int
    memory_tokens: int = 0
    """A prompt's first tokens that the decoder reads through cross-attention, and not as input."""

    def cache(self, rows: int, tokens: int) -> tuple[int, int, int, int, int]:
        """Each layer's keys and then its values."""
        return 2 * self.layers, rows, self.kv_heads, tokens, self.head_size


class PromptLayout(Protocol):
    """All that it takes to build a prompt."""

    follows_instructions: bool
    """If not, a prompt is only the image and, where the model was trained on it, the figure's inner text."""
    prompt_tokens: int
    """The prompt budget that suits the model's size."""

    def encode_text(self, text: str) -> list[int]:
        """Tokens of plain text. Text that spells a special token does not become one."""

    def encode_prompt(self, parts: Sequence[Part], answer_start: str = "") -> list[int]:
        """A user's turn and the start of the answer, with `image_token` where image features go."""


class Layout(PromptLayout, Protocol):
    """Turns text and images into one family's tokens and patches."""

    shape: DecoderShape
    image_token: int
    end_token: int
    """Ends an answer."""
    patch_counts: range
    """Holds the number of patches of every view."""

    def decode(self, tokens: Sequence[int]) -> str:
        """The text of tokens, without the special ones."""

    def view(self, png: bytes) -> View:
        """How an image is resized, normalized and cut up."""


@runtime_checkable
class SpatialLayout(Protocol):
    """A layout whose decoder wants more than each token's place in the sequence."""

    def positions(self, tokens: Sequence[int], images: Sequence[bytes]) -> Integers:
        """A row per token: its place, then its coordinates. Every column goes up by one with each token written."""


@dataclass(frozen=True)
class Prompt:
    parts: tuple[Part, ...]
    tokens: tuple[int, ...]
    profile: tuple[str, ...]
    """Ids of the profile figures that the budget had room for."""

    @property
    def images(self) -> list[bytes]:
        return [part for part in self.parts if isinstance(part, bytes)]
