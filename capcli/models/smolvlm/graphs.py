"""SmolVLM's torch modules."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from capcli.models.graphs import Attention, Graphs
from capcli.models.llama import Decoder
from capcli.models.smolvlm.config import SmolVlmConfig, VisionConfig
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
        mixed = self.attention.over_image(query, key, value, self.heads).squeeze(0)
        attended: Tensor = self.self_attn["out_proj"](mixed)
        states = states + attended
        inner = functional.gelu(self.mlp["fc1"](self.layer_norm2(states)), approximate="tanh")
        change: Tensor = self.mlp["fc2"](inner)
        return states + change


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


def load_graphs(folder: Path, attention: Attention) -> Graphs:
    config = SmolVlmConfig.read(folder)
    weights = read_weights(folder)
    with torch.device("meta"):
        vision, decoder = Vision(config, attention), Decoder(config.text, attention)
        embedding = nn.Embedding(config.text.vocabulary, config.text.hidden_size)
    fill(embedding, weights, EMBEDDING_NAMES)
    return Graphs(fill(vision, weights, VISION_NAMES), embedding.weight, fill(decoder, weights, DECODER_NAMES))
