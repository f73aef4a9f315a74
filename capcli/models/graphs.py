"""The torch modules that every family provides, and the attention that they share."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional


@dataclass(frozen=True)
class Graphs:
    """A model, in the parts that run at different times.

    vision(pixels, positions) -> a row of features per image token
    decoder(embeddings, positions, caches, memory) -> logits of each row's last token, *caches

    `caches` holds each layer's keys and then its values, as (rows, KV heads, capacity, head size). `memory` holds
    those of cross-attention in the same way, and is empty for most families.
    """

    vision: nn.Module
    embeddings: Tensor
    decoder: nn.Module


class Attention:
    """Attention in torch. Export swaps in subclasses that write ONNX operators instead.

    Queries, and new keys and values, are (rows, tokens, heads * head size).
    """

    def over_image(self, query: Tensor, key: Tensor, value: Tensor, heads: int, mask: Tensor | None = None) -> Tensor:
        """Every patch sees every other that the mask allows."""
        size = query.shape[-1] // heads
        return self.attend(query, split_heads(key, size), split_heads(value, size), mask)

    def attend(self, query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
        """Keys and values are split into heads, as in a cache."""
        query = split_heads(query, keys.shape[-1])
        # The heads that share keys are run as more tokens of one head: with a mask, torch would copy the keys.
        groups = query.shape[1] // keys.shape[1]
        folded = query.reshape(*keys.shape[:2], -1, keys.shape[-1])
        if mask is not None and groups > 1 and mask.shape[-2] > 1:
            mask = mask.repeat(1, 1, groups, 1)
        return join_heads(functional.scaled_dot_product_attention(folded, keys, values, mask).reshape(query.shape))

    def prepare(self, positions: Tensor, capacity: int) -> tuple[Tensor, Tensor]:
        """What all layers of one step share: here, where new tokens go and what each may see."""
        return positions, torch.arange(capacity, device=positions.device) <= positions[:, None, :, None]

    def over_cache(
        self, query: Tensor, key: Tensor, value: Tensor, keys: Tensor, values: Tensor, step: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Write the new keys and values into the cache in place, and attend to all of it so far."""
        positions, mask = step
        for cache, new in ((keys, key), (values, value)):
            heads = split_heads(new, cache.shape[-1])
            cache.scatter_(2, positions[:, None, :, None].expand_as(heads), heads)
        return self.attend(query, keys, values, mask), keys, values


def split_heads(states: Tensor, head_size: int) -> Tensor:
    return states.reshape(*states.shape[:2], states.shape[2] // head_size, head_size).transpose(1, 2)


def join_heads(states: Tensor) -> Tensor:
    return states.transpose(1, 2).flatten(2)
