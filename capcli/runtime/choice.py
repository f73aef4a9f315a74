"""Choose an answer's tokens: greedily, but never in a loop, and never nothing. `cuda.choose` does it on a GPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntFlag
from functools import cache

import numpy as np

from capcli.models.layout import Layout
from capcli.models.pixels import Floats

# Captions of several panels rightly repeat short phrases ("as a function of"); loops repeat longer ones.
LOOP_TOKENS = 6
# A model that has only written this many blanks or marks will not go on to words.
MAX_EMPTY_TOKENS = 8


@dataclass(frozen=True)
class Rules:
    """Without any, the likeliest token is taken."""

    opening: Sequence[Sequence[int]] = ()
    """For each of the answer's first places, the tokens that may stand there."""
    is_caption: bool = False
    """Whether what follows the opening must be one paragraph, with words and without loops."""
    min_tokens: int = 0


class Kind(IntFlag):
    WORD = 1
    LINE_BREAK = 2
    UNREADABLE = 4


def token_kind(layout: Layout, token: int) -> Kind:
    text = layout.decode([token])
    # To a model with a word list, "unknown" is often the likeliest word, and would leave a hole in the sentence.
    is_hole = not (text or layout.follows_instructions or token == layout.end_token)
    return Kind(Kind.WORD * any(map(str.isalnum, text)) | Kind.LINE_BREAK * ("\n" in text) | Kind.UNREADABLE * is_hole)


class Chooser:
    def __init__(self, layout: Layout) -> None:
        self._end = layout.end_token
        self._kind = cache(lambda token: token_kind(layout, token))

    def __call__(self, logits: Floats, written: Sequence[int], rules: Rules) -> int:
        if len(written) < len(rules.opening):
            return max(rules.opening[len(written)], key=lambda token: float(logits[token]))
        caption, allowed = written[len(rules.opening) :], logits.copy()
        if len(written) < rules.min_tokens or (rules.is_caption and self._is_empty(caption)):
            allowed[self._end] = -np.inf
        elif rules.is_caption and Kind.LINE_BREAK in self._kind(caption[-1]):
            # What follows a line break is commentary, or more of the prompt.
            return self._end
        if not rules.is_caption:
            return int(allowed.argmax())
        allowed[_continuations(caption, caption[-(LOOP_TOKENS - 1) :])] = -np.inf
        best = int(allowed.argmax())
        if self._is_readable(best):
            return best
        return next(filter(self._is_readable, map(int, np.argsort(-allowed))), self._end)

    def _is_empty(self, caption: Sequence[int]) -> bool:
        return len(caption) < MAX_EMPTY_TOKENS and not any(Kind.WORD in self._kind(token) for token in caption)

    def _is_readable(self, token: int) -> bool:
        return Kind.UNREADABLE not in self._kind(token)


def _continuations(tokens: Sequence[int], run: Sequence[int]) -> list[int]:
    """Each token that follows `run` somewhere in `tokens`."""
    return [tokens[end] for end in range(len(run), len(tokens)) if tokens[end - len(run) : end] == run]
