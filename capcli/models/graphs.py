"""The three torch modules that every family provides, and the attention that they share."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Graphs:
    """A model, in the parts that run at different times.

    vision(pixels, positions) -> features
    embedding(tokens) -> embeddings
    decoder(embeddings, positions, caches) -> logits of each row's last token, *caches

    `caches` holds each layer's keys and then its values, as (rows, KV heads, capacity, head size).
    """

    vision: nn.Module
    embedding: nn.Module
    decoder: nn.Module


class Attention:
    """Attention in torch. Export swaps in subclasses that write ONNX operators instead.

    Queries, keys and values are (rows, tokens, heads * head size).
    """

    def over_image(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        """Every patch sees every other."""
        size = query.shape[-1] // heads
        query, key, value = (split_heads(each, size) for each in (query, key, value))
        return join_heads(functional.scaled_dot_product_attention(query, key, value))

    def prepare(self, positions: Tensor, capacity: int) -> tuple[Tensor, Tensor]:
        """What all layers of one step share: here, where new tokens go and what each may see."""
        seen = torch.arange(int(positions.max()) + 1, device=positions.device)
        return positions, seen <= positions[:, None, :, None]

    def over_cache(
        self, query: Tensor, key: Tensor, value: Tensor, keys: Tensor, values: Tensor, step: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Write the new keys and values into the cache in place, and attend to all of it so far."""
        positions, mask = step
        size, length = keys.shape[-1], mask.shape[-1]
        rows = torch.arange(len(positions), device=positions.device)[:, None]
        keys[rows, :, positions] = key.unflatten(-1, (-1, size))
        values[rows, :, positions] = value.unflatten(-1, (-1, size))
        mixed = functional.scaled_dot_product_attention(
            split_heads(query, size), keys[:, :, :length], values[:, :, :length], mask, enable_gqa=True
        )
        return join_heads(mixed), keys, values


def split_heads(states: Tensor, head_size: int) -> Tensor:
    return states.reshape(*states.shape[:2], states.shape[2] // head_size, head_size).transpose(1, 2)


def join_heads(states: Tensor) -> Tensor:
    return states.transpose(1, 2).flatten(2)
