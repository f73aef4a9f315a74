"""What the trainer needs of a model, whatever its family."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from capcli.checking.rating_prompt import rating_tokens
from capcli.models.card import Card
from capcli.models.layout import Layout

NO_LABEL = -100

Pixels = tuple[Tensor, Tensor]
"""The pixels and positions of one image's `View`."""


class Learner(nn.Module, ABC):
    # Asks the Trainer for the number of answer tokens in a whole step, over all processes and accumulated batches.
    accepts_loss_kwargs = True

    layout: Layout
    card: Card

    @abstractmethod
    def encode(self, images: Sequence[Pixels]) -> list[Tensor]:
        """Each image's features, as far as the part that `freeze_encoder` freezes."""

    @abstractmethod
    def states(self, tokens: Tensor, positions: Tensor, features: Sequence[Tensor]) -> Tensor:
        """The decoder's output for each token. Rows are padded at their ends, which no earlier token can see."""

    @abstractmethod
    def logits(self, states: Tensor) -> Tensor: ...

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the weights, config.json and tokenizer.json."""

    def pixels(self, png: bytes) -> Pixels:
        view = self.layout.view(png)
        return torch.from_numpy(view.pixels()), torch.from_numpy(view.positions)

    def trainable(self) -> dict[str, nn.Parameter]:
        return {name: weight for name, weight in self.named_parameters() if weight.requires_grad}

    def forward(
        self,
        tokens: Tensor,
        positions: Tensor,
        labels: Tensor,
        features: Sequence[Tensor] = (),
        pixels: Sequence[Pixels] = (),
        ratings: Tensor | None = None,
        num_items_in_batch: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """`labels` holds the token that follows each, where that is part of an answer. Only those get logits."""
        answered = labels != NO_LABEL
        logits = self.logits(self.states(tokens, positions, self.encode(pixels) if pixels else features)[answered])
        if ratings is None:
            loss = functional.cross_entropy(logits.float(), labels[answered], reduction="sum")
        else:
            loss = ordinal_loss(logits[:, rating_tokens(self.layout)].float(), ratings)
        return {"loss": loss / (answered.sum() if num_items_in_batch is None else num_items_in_batch)}


def ordinal_loss(logits: Tensor, ratings: Tensor) -> Tensor:
    """The cross-entropy of "is it over this level?", summed over the levels, so that a far miss costs more."""
    chances = logits.log_softmax(dim=1)
    at_most, over = chances.logcumsumexp(dim=1)[:, :-1], chances.flip(1).logcumsumexp(dim=1).flip(1)[:, 1:]
    is_over = (ratings[:, None] - torch.arange(1, logits.shape[1], device=logits.device)).clamp(0, 1)
    return -(is_over * over + (1 - is_over) * at_most).sum()
