"""The Llama decoder, which SmolVLM and Qwen share."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.onnx.ops import rotary_embedding

from capcli.models.graphs import Attention
from capcli.models.text_config import TextConfig


class GatedMlp(nn.Module):
    def __init__(self, width: int, inner: int, bias: bool) -> None:
        super().__init__()
        self.gate_proj = nn.Linear(width, inner, bias)
        self.up_proj = nn.Linear(width, inner, bias)
        self.down_proj = nn.Linear(inner, width, bias)

    def forward(self, states: Tensor) -> Tensor:
        mixed: Tensor = self.down_proj(functional.silu(self.gate_proj(states)) * self.up_proj(states))
        return mixed


class DecoderLayer(nn.Module):
    def __init__(self, config: TextConfig, attention: Attention) -> None:
        super().__init__()
        width = config.hidden_size
        queries, keys = config.heads * config.head_size, config.kv_heads * config.head_size
        self.config, self.attention = config, attention
        self.input_layernorm = nn.RMSNorm(width, config.epsilon)
        self.post_attention_layernorm = nn.RMSNorm(width, config.epsilon)
        self.self_attn = _linears(config.attention_bias, q=(width, queries), k=(width, keys), v=(width, keys))
        self.self_attn["o_proj"] = nn.Linear(queries, width, bias=False)
        self.mlp = GatedMlp(width, config.inner_size, bias=False)

    def forward(
        self, states: Tensor, cos: Tensor, sin: Tensor, keys: Tensor, values: Tensor, step: tuple[Tensor, Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        normed = self.input_layernorm(states)
        projections = (self.self_attn[f"{name}_proj"](normed) for name in "qkv")
        query, key, value = (each.reshape(*cos.shape[:2], each.shape[-1]) for each in projections)
        query = rotary_embedding(query, cos, sin, num_heads=self.config.heads)
        key = rotary_embedding(key, cos, sin, num_heads=self.config.kv_heads)
        mixed, keys, values = self.attention.over_cache(query, key, value, keys, values, step)
        states = states + self.self_attn["o_proj"](mixed.reshape(-1, mixed.shape[-1]))
        return states + self.mlp(self.post_attention_layernorm(states)), keys, values


class Decoder(nn.Module):
    frequencies: Tensor
    axes: Tensor | None

    def __init__(self, config: TextConfig, attention: Attention) -> None:
        super().__init__()
        self.attention = attention
        self.layers = nn.ModuleList(DecoderLayer(config, attention) for _ in range(config.layers))
        self.norm = nn.RMSNorm(config.hidden_size, config.epsilon)
        self.lm_head = nn.Linear(config.hidden_size, config.vocabulary, bias=False)
        exponents = torch.arange(0, config.head_size, 2, device="cpu") / config.head_size
        self.register_buffer("frequencies", 1 / config.rope_theta**exponents, persistent=False)
        # With several position axes, each frequency turns with one of them. Column 0 is the place in the cache.
        axes = [axis for axis, count in enumerate(config.rope_sections, 1) for _ in range(count)]
        self.register_buffer("axes", torch.tensor(axes, device="cpu") if axes else None, persistent=False)

    def forward(
        self, embeddings: Tensor, positions: Tensor, caches: list[Tensor], memory: Sequence[Tensor] = ()
    ) -> tuple[Tensor, ...]:
        if self.axes is None:
            places, turns = positions, positions[..., None]
        else:
            places, turns = positions[..., 0], positions.index_select(-1, self.axes)
        angles = turns.float() * self.frequencies
        cos, sin = angles.cos().to(embeddings.dtype), angles.sin().to(embeddings.dtype)
        step = self.attention.prepare(places, caches[0].shape[2])
        states, written = embeddings.reshape(-1, embeddings.shape[-1]), []
        for layer, keys, values in zip(self.layers, caches[::2], caches[1::2], strict=True):
            states, keys, values = layer(states, cos, sin, keys, values, step)
            written += [keys, values]
        return self.lm_head(self.norm(states.reshape(embeddings.shape)[:, -1])), *written


def _linears(bias: bool, **sizes: tuple[int, int]) -> nn.ModuleDict:
    return nn.ModuleDict({f"{name}_proj": nn.Linear(*size, bias=bias) for name, size in sizes.items()})
