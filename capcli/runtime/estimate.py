"""How many tokens a prompt has for a server whose tokenizer is not known."""

import math
from collections.abc import Sequence

from capcli.models.layout import Part
from capcli.models.pixels import image_size

# Bytes, since a letter of most other scripts takes more of a token than a Latin one does.
BYTES_PER_TOKEN = 4
# Qwen's and Claude's vision towers, which make the most tokens of a picture, come near this.
PIXELS_PER_TOKEN = 750
# No tokenizer gets this many characters of running text into a token.
MOST_CHARACTERS_PER_TOKEN = 8


def estimate_tokens(parts: Sequence[Part]) -> int:
    text = sum(len(part.encode(errors="replace")) for part in parts if isinstance(part, str))
    pixels = sum(math.prod(image_size(part)) for part in parts if isinstance(part, bytes))
    return math.ceil(text / BYTES_PER_TOKEN + pixels / PIXELS_PER_TOKEN)


def least_tokens(parts: Sequence[Part]) -> int:
    """A server that counts fewer has not read all of the prompt."""
    return sum(len(part) for part in parts if isinstance(part, str)) // MOST_CHARACTERS_PER_TOKEN
