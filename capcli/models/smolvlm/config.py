"""SmolVLM's sizes, read from a checkpoint's config.json."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class VisionConfig:
    hidden_size: int
    inner_size: int
    layers: int
    heads: int
    image_size: int
    patch_size: int
    epsilon: float


@dataclass(frozen=True)
class TextConfig:
    hidden_size: int
    inner_size: int
    layers: int
    heads: int
    kv_heads: int
    head_size: int
    vocabulary: int
    max_tokens: int
    rope_theta: float
    epsilon: float


@dataclass(frozen=True)
class SmolVlmConfig:
    vision: VisionConfig
    text: TextConfig
    merge: int
    """Each image token stands for `merge` by `merge` patches."""

    @property
    def image_tokens(self) -> int:
        return (self.vision.image_size // self.vision.patch_size // self.merge) ** 2

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Checkpoints leave out values that equal transformers' defaults, which are repeated here."""
        config = json.loads((folder / "config.json").read_bytes())
        vision, text = config["vision_config"], config["text_config"]
        heads = text.get("num_attention_heads", 32)
        return cls(
            VisionConfig(
                hidden_size=vision.get("hidden_size", 1152),
                inner_size=vision.get("intermediate_size", 3072),
                layers=vision.get("num_hidden_layers", 12),
                heads=vision.get("num_attention_heads", 16),
                image_size=vision.get("image_size", 224),
                patch_size=vision.get("patch_size", 32),
                epsilon=vision.get("layer_norm_eps", 1e-6),
            ),
            TextConfig(
                hidden_size=text["hidden_size"],
                inner_size=text["intermediate_size"],
                layers=text.get("num_hidden_layers", 32),
                heads=heads,
                kv_heads=text.get("num_key_value_heads") or heads,
                head_size=text.get("head_dim") or text["hidden_size"] // heads,
                vocabulary=text["vocab_size"],
                max_tokens=text.get("max_position_embeddings", 2048),
                rope_theta=(text.get("rope_parameters") or text).get("rope_theta", 10000.0),
                epsilon=text.get("rms_norm_eps", 1e-6),
            ),
            merge=config.get("scale_factor", 2),
        )
