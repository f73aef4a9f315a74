"""Attention as ONNX operators. Both forms update the cache in place when its input and output share a buffer."""

import torch
from torch import Tensor
from torch.onnx import ops

from capcli.models.graphs import Attention, join_heads, split_heads


class PortableAttention(Attention):
    """Standard operators, for any execution provider."""

    def attend(self, query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
        query = split_heads(query, keys.shape[-1])
        inputs = (query, keys, values) if mask is None else (query, keys, values, mask)
        return join_heads(ops.symbolic("Attention", inputs, dtype=query.dtype, shape=query.shape))

    def prepare(self, positions: Tensor, capacity: int) -> tuple[Tensor, Tensor]:
        # Without a type, the range is exported with CastLike, which has no CUDA kernel and so bars a CUDA graph.
        return positions[:, 0], torch.arange(capacity, dtype=torch.int64) <= positions[:, None, :, None]

    def over_cache(
        self, query: Tensor, key: Tensor, value: Tensor, keys: Tensor, values: Tensor, step: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        starts, mask = step
        size = keys.shape[-1]
        keys, values = (
            ops.symbolic("TensorScatter", (cache, split_heads(new, size), starts), dtype=new.dtype, shape=cache.shape)
            for cache, new in ((keys, key), (values, value))
        )
        return self.attend(query, keys, values, mask), keys, values


class FusedAttention(PortableAttention):
    """ONNX Runtime's own operators, which on the CPU skip the unused part of the cache."""

    def over_image(self, query: Tensor, key: Tensor, value: Tensor, heads: int, mask: Tensor | None = None) -> Tensor:
        if mask is not None:
            return super().over_image(query, key, value, heads, mask)
        return ops.symbolic(
            "com.microsoft::MultiHeadAttention",
            (query, key, value),
            {"num_heads": heads},
            dtype=query.dtype,
            shape=query.shape,
            version=1,
        )

    def prepare(self, positions: Tensor, capacity: int) -> tuple[Tensor, Tensor]:
        last = positions[:, -1].to(torch.int32)
        return last, last.max() + 1

    def over_cache(
        self, query: Tensor, key: Tensor, value: Tensor, keys: Tensor, values: Tensor, step: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        mixed, keys, values = ops.symbolic_multi_out(
            "com.microsoft::GroupQueryAttention",
            (query, key, value, keys, values, *step),
            {"num_heads": query.shape[-1] // keys.shape[-1], "kv_num_heads": keys.shape[1]},
            dtypes=[query.dtype] * 3,
            shapes=[query.shape, keys.shape, values.shape],
            version=1,
        )
        return mixed, keys, values
