"""Qwen2.5-VL's torch modules."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.onnx.ops import rotary_embedding

from capcli.models.graphs import Attention, Graphs
from capcli.models.llama import Decoder, GatedMlp
from capcli.models.qwen.config import QwenConfig, VisionConfig
from capcli.models.weights import fill, read_weights

EPSILON = 1e-6
VISION_ROPE_THETA = 10000.0
# The published checkpoints and transformers' own modules name the same tensors differently.
VISION_NAMES = {"visual.": "", "model.visual.": ""}
EMBEDDING_NAMES = {"model.embed_tokens.": "", "model.language_model.embed_tokens.": ""}
DECODER_NAMES = {"model.language_model.": "", "model.": "", "lm_head.": "lm_head."}


class VisionLayer(nn.Module):
    def __init__(self, config: VisionConfig, attention: Attention) -> None:
        super().__init__()
        width = config.hidden_size
        self.heads, self.attention = config.heads, attention
        self.norm1, self.norm2 = nn.RMSNorm(width, EPSILON), nn.RMSNorm(width, EPSILON)
        self.attn = nn.ModuleDict({"qkv": nn.Linear(width, 3 * width), "proj": nn.Linear(width, width)})
        self.mlp = GatedMlp(width, config.inner_size, bias=True)

    def forward(self, states: Tensor, cos: Tensor, sin: Tensor, mask: Tensor | None) -> Tensor:
        joined, width = self.attn["qkv"](self.norm1(states)).unsqueeze(0), states.shape[-1]
        # `chunk` would export as a sequence, which TensorRT does not have.
        query, key, value = (joined[..., part * width : (part + 1) * width] for part in range(3))
        query, key = (rotary_embedding(each.float(), cos, sin, num_heads=self.heads) for each in (query, key))
        mixed = self.attention.over_image(query.to(value.dtype), key.to(value.dtype), value, self.heads, mask)
        attended: Tensor = self.attn["proj"](mixed.squeeze(0))
        states = states + attended
        change: Tensor = self.mlp(self.norm2(states))
        return states + change


class Vision(nn.Module):
    """Patches stay in one order, and a mask keeps attention within each window."""

    frequencies: Tensor

    def __init__(self, config: QwenConfig, attention: Attention) -> None:
        super().__init__()
        self.config = vision = config.vision
        width, merged = vision.hidden_size, vision.hidden_size * vision.merge**2
        patch = 3 * vision.frames * vision.patch_size**2
        self.patch_embed = nn.ModuleDict({"proj": nn.Linear(patch, width, bias=False)})
        self.blocks = nn.ModuleList(VisionLayer(vision, attention) for _ in range(vision.layers))
        project = nn.Sequential(nn.Linear(merged, merged), nn.GELU(), nn.Linear(merged, config.text.hidden_size))
        self.merger = nn.ModuleDict({"ln_q": nn.RMSNorm(width, EPSILON), "mlp": project})
        per_axis = width // vision.heads // 2
        exponents = torch.arange(0, per_axis, 2, device="cpu") / per_axis
        self.register_buffer("frequencies", 1 / VISION_ROPE_THETA**exponents, persistent=False)

    def forward(self, pixels: Tensor, positions: Tensor) -> Tensor:
        config = self.config
        angles = (positions.unsqueeze(-1).float() * self.frequencies).flatten(1).unsqueeze(0)
        cos, sin = angles.cos(), angles.sin()
        windows = (positions.float() / (config.window_size // config.patch_size)).floor()
        rows, columns = windows[:, 0], windows[:, 1]
        same_window = ((rows[:, None] == rows) & (columns[:, None] == columns))[None, None]
        states = self.patch_embed["proj"](pixels)
        for index, block in enumerate(self.blocks):
            states = block(states, cos, sin, None if index in config.global_layers else same_window)
        merged = self.merger["ln_q"](states).reshape(-1, config.hidden_size * config.merge**2)
        features: Tensor = self.merger["mlp"](merged)
        return features


def load_graphs(folder: Path, attention: Attention) -> Graphs:
    config = QwenConfig.read(folder)
    weights = read_weights(folder)
    with torch.device("meta"):
        vision, decoder = Vision(config, attention), Decoder(config.text, attention)
        embedding = nn.Embedding(config.text.vocabulary, config.text.hidden_size)
    fill(embedding, weights, EMBEDDING_NAMES)
    # The 3B has no output layer of its own.
    weights.setdefault("lm_head.weight", embedding.weight.data)
    return Graphs(fill(vision, weights, VISION_NAMES), embedding.weight, fill(decoder, weights, DECODER_NAMES))
