"""SmolVLM's sizes, read from a checkpoint's config.json."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from capcli.models.text_config import TextConfig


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
class SmolVlmConfig:
    vision: VisionConfig
    text: TextConfig
    merge: int
    """Each image token stands for `merge` by `merge` patches."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Checkpoints leave out values that equal transformers' defaults, which are repeated here."""
        config = json.loads((folder / "config.json").read_bytes())
        vision = config["vision_config"]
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
            TextConfig.parse(config["text_config"]),
            merge=config.get("scale_factor", 2),
        )
