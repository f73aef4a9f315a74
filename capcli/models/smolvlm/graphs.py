"""SmolVLM's torch modules. Linear layers see (tokens, features), so that each exports as one Gemm."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.onnx.ops import rotary_embedding

from capcli.models.graphs import Attention, Graphs
from capcli.models.smolvlm.config import SmolVlmConfig, TextConfig, VisionConfig
from capcli.models.weights import fill, read_weights

# Prefixes in a checkpoint, and what the modules here call them.
VISION_NAMES = {
    "model.vision_model.embeddings.": "",
    "model.vision_model.encoder.": "",
    "model.vision_model.": "",
    "model.connector.modality_projection.": "",
}
EMBEDDING_NAMES = {"model.text_model.embed_tokens.": ""}
DECODER_NAMES = {"model.text_model.": "", "lm_head.": "lm_head."}


class VisionLayer(nn.Module):
    def __init__(self, config: VisionConfig, attention: Attention) -> None:
        super().__init__()
        width = config.hidden_size
        self.heads, self.attention = config.heads, attention
        self.layer_norm1 = nn.LayerNorm(width, config.epsilon)
        self.layer_norm2 = nn.LayerNorm(width, config.epsilon)
        self.self_attn = nn.ModuleDict({f"{name}_proj": nn.Linear(width, width) for name in ("q", "k", "v", "out")})
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(width, config.inner_size), "fc2": nn.Linear(config.inner_size, width)}
        )

    def forward(self, states: Tensor) -> Tensor:
        normed = self.layer_norm1(states)
        query, key, value = (self.self_attn[f"{name}_proj"](normed).unsqueeze(0) for name in "qkv")
        states = states + self.self_attn["out_proj"](
            self.attention.over_image(query, key, value, self.heads).squeeze(0)
        )
        inner = functional.gelu(self.mlp["fc1"](self.layer_norm2(states)), approximate="tanh")
        states = states + self.mlp["fc2"](inner)
        return states


class Vision(nn.Module):
    def __init__(self, config: SmolVlmConfig, attention: Attention) -> None:
        super().__init__()
        vision = config.vision
        self.patch_embedding = nn.Linear(3 * vision.patch_size**2, vision.hidden_size)
        self.position_embedding = nn.Embedding((vision.image_size // vision.patch_size) ** 2, vision.hidden_size)
        self.layers = nn.Sequential(*(VisionLayer(vision, attention) for _ in range(vision.layers)))
        self.post_layernorm = nn.LayerNorm(vision.hidden_size, vision.epsilon)
        self.proj = nn.Linear(vision.hidden_size * config.merge**2, config.text.hidden_size, bias=False)

    def forward(self, pixels: Tensor, positions: Tensor) -> Tensor:
        states = self.layers(self.patch_embedding(pixels) + self.position_embedding(positions))
        features: Tensor = self.proj(self.post_layernorm(states).reshape(-1, self.proj.in_features))
        return features


class DecoderLayer(nn.Module):
    def __init__(self, config: TextConfig, attention: Attention) -> None:
        super().__init__()
        width, inner = config.hidden_size, config.inner_size
        queries, keys = config.heads * config.head_size, config.kv_heads * config.head_size
        self.config, self.attention = config, attention
        self.input_layernorm = nn.RMSNorm(width, config.epsilon)
        self.post_attention_layernorm = nn.RMSNorm(width, config.epsilon)
        self.self_attn = _linears(q=(width, queries), k=(width, keys), v=(width, keys), o=(queries, width))
        self.mlp = _linears(gate=(width, inner), up=(width, inner), down=(inner, width))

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
        normed = self.post_attention_layernorm(states)
        inner = functional.silu(self.mlp["gate_proj"](normed)) * self.mlp["up_proj"](normed)
        return states + self.mlp["down_proj"](inner), keys, values


class Decoder(nn.Module):
    frequencies: Tensor

    def __init__(self, config: TextConfig, attention: Attention) -> None:
        super().__init__()
        self.attention = attention
        self.layers = nn.ModuleList(DecoderLayer(config, attention) for _ in range(config.layers))
        self.norm = nn.RMSNorm(config.hidden_size, config.epsilon)
        self.lm_head = nn.Linear(config.hidden_size, config.vocabulary, bias=False)
        exponents = torch.arange(0, config.head_size, 2, device="cpu") / config.head_size
        self.register_buffer("frequencies", 1 / config.rope_theta**exponents, persistent=False)

    def forward(self, embeddings: Tensor, positions: Tensor, caches: list[Tensor]) -> tuple[Tensor, ...]:
        angles = positions.unsqueeze(-1).float() * self.frequencies
        cos, sin = angles.cos(), angles.sin()
        step = self.attention.prepare(positions, caches[0].shape[2])
        states, written = embeddings.reshape(-1, embeddings.shape[-1]), []
        for layer, keys, values in zip(self.layers, caches[::2], caches[1::2], strict=True):
            states, keys, values = layer(states, cos, sin, keys, values, step)
            written += [keys, values]
        return self.lm_head(self.norm(states.reshape(embeddings.shape)[:, -1])), *written


def load_graphs(folder: Path, attention: Attention) -> Graphs:
    config = SmolVlmConfig.read(folder)
    weights = read_weights(folder)
    with torch.device("meta"):
        vision, decoder = Vision(config, attention), Decoder(config.text, attention)
        embedding = nn.Embedding(config.text.vocabulary, config.text.hidden_size)
    return Graphs(
        fill(vision, weights, VISION_NAMES),
        fill(embedding, weights, EMBEDDING_NAMES),
        fill(decoder, weights, DECODER_NAMES),
    )


def _linears(**sizes: tuple[int, int]) -> nn.ModuleDict:
    return nn.ModuleDict({f"{name}_proj": nn.Linear(*size, bias=False) for name, size in sizes.items()})
