"""Rate captions from 1 to 6 with an evaluator: one prefill each, and no decoding."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from capcli.checking.rating_prompt import build_rating_prompt, rating_tokens
from capcli.checking.relevance import without_padding
from capcli.models.card import Card
from capcli.models.layout import Layout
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
        """Of each caption for the figure, the expected level. The rubric gives a placeholder 1."""
        layout, budget = self.layout, self.card.prompt_tokens or self.layout.prompt_tokens
        ratings = []
        for caption in captions:
            caption = without_padding(caption)
            if is_placeholder(caption):
                ratings.append(1.0)
                continue
            prompt = build_rating_prompt(figure, caption, layout, self.card.inputs, budget)
            if prompt.images and features is None:
                features = encode_png(self.backend, layout, prompt.images[0])
            seen = [features] if prompt.images else []
            logits = next_logits(self.backend, layout, prompt.tokens, prompt.images, seen)[rating_tokens(layout)]
            chances = np.exp(logits - logits.max())
            ratings.append(round(float(np.average(np.arange(1, len(chances) + 1), weights=chances)), 2))
        return ratings
