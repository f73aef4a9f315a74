"""Rate captions from 1 to 6 with an evaluator: one prefill each, and no decoding."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from capcli.checking.rating_prompt import build_rating_prompt, rating_tokens
from capcli.checking.relevance import without_padding
from capcli.models.card import Card
from capcli.models.layout import Layout, Prompt
from capcli.records import Figure
from capcli.runtime.backend import Array, Backend
from capcli.runtime.prefill import encode_png, next_logits
from capcli.text.labels import is_placeholder


@dataclass(frozen=True)
class Rater:
    layout: Layout
    backend: Backend
    card: Card
    shares_vision: bool = False
    """Whether the captioner's image features are the ones that this model would compute."""

    def rate(self, figure: Figure, captions: Iterable[str], features: Array | None = None) -> list[float]:
        """Of each caption for the figure. The rubric gives a placeholder 1."""
        budget, ratings = self.card.prompt_tokens or self.layout.prompt_tokens, []
        for caption in map(without_padding, captions):
            if is_placeholder(caption):
                ratings.append(1.0)
                continue
            prompt = build_rating_prompt(figure, caption, self.layout, self.card.inputs, budget)
            if prompt.images and features is None:
                features = encode_png(self.backend, self.layout, prompt.images[0])
            ratings.append(self._level(prompt, [features] if prompt.images else []))
        return ratings

    def _level(self, prompt: Prompt, features: Sequence[Array]) -> float:
        """The expected one."""
        every = next_logits(self.backend, self.layout, prompt.tokens, prompt.images, features)
        logits = every[rating_tokens(self.layout)]
        chances = np.exp(logits - logits.max())
        return round(float(np.average(np.arange(1, len(chances) + 1), weights=chances)), 2)
