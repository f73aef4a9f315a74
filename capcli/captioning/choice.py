"""Choose a caption's tokens: greedily, but never in a loop, and never nothing."""

from collections.abc import Sequence

import numpy as np

from capcli.captioning.options import LEVELS, PREDICTED
from capcli.captioning.prompt import quality_tokens
from capcli.captioning.text import WORD
from capcli.models.layout import Floats, Layout

# Captions of several panels rightly repeat short phrases ("as a function of"); loops repeat longer ones.
LOOP_TOKENS = 6
# A model that has only written this many blanks or marks will not go on to words.
MAX_EMPTY_TOKENS = 8


class CaptionChooser:
    """A quality-aware model's level comes first: the one given, or the likeliest of the six.

    The answer does not end within its first `min_tokens`.
    """

    def __init__(self, layout: Layout, quality: str | None, min_tokens: int = 0) -> None:
        self._layout, self._min_tokens = layout, min_tokens
        levels = LEVELS if quality == PREDICTED else [quality] if quality else []
        self._openings = {int(level): quality_tokens(int(level), layout) for level in levels}
        self.opening_length = max(map(len, self._openings.values()), default=0)

    def __call__(self, logits: Floats, written: Sequence[int]) -> int:
        if len(written) < self.opening_length:
            allowed = [tokens[len(written)] for tokens in self._openings.values() if _starts_with(tokens, written)]
            return max(allowed, key=lambda token: float(logits[token]))
        caption = written[self.opening_length :]
        banned = _continuations(caption, caption[-(LOOP_TOKENS - 1) :]) if len(caption) >= LOOP_TOKENS else []
        is_empty = len(caption) < MAX_EMPTY_TOKENS and not WORD.search(self._layout.decode(caption))
        if is_empty or len(written) < self._min_tokens:
            banned.append(self._layout.end_token)
        elif "\n" in self._layout.decode(caption[-1:]):
            # A caption is one paragraph. What follows a line break is commentary, or more of the prompt.
            return self._layout.end_token
        allowed_logits = logits.copy()
        allowed_logits[banned] = -np.inf
        best = int(allowed_logits.argmax())
        if self._layout.follows_instructions or self._is_readable(best):
            return best
        # To a model with a word list, "unknown" is often the likeliest word, and would leave a hole in the sentence.
        return next(filter(self._is_readable, map(int, np.argsort(-allowed_logits))), self._layout.end_token)

    def _is_readable(self, token: int) -> bool:
        return token == self._layout.end_token or bool(self._layout.decode([token]))

    def level(self, written: Sequence[int]) -> int | None:
        return next((level for level, tokens in self._openings.items() if _starts_with(written, tokens)), None)


def _starts_with(tokens: Sequence[int], start: Sequence[int]) -> bool:
    return list(tokens[: len(start)]) == list(start)


def _continuations(tokens: Sequence[int], run: Sequence[int]) -> list[int]:
    """Each token that follows `run` somewhere in `tokens`."""
    return [tokens[end] for end in range(len(run), len(tokens)) if tokens[end - len(run) : end] == run]
