"""Qwen2.5-VL's sizes, read from a checkpoint's config.json."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from capcli.models.text_config import TextConfig


@dataclass(frozen=True)
class VisionConfig:
    hidden_size: int
    inner_size: int
    layers: int
    heads: int
    patch_size: int
    frames: int
    """A patch is this many video frames deep. A still image is repeated."""
    merge: int
    """Each image token stands for `merge` by `merge` patches."""
    window_size: int
    global_layers: tuple[int, ...]
    """The layers that see past their window."""


@dataclass(frozen=True)
class QwenConfig:
    vision: VisionConfig
    text: TextConfig

    @classmethod
    def read(cls, folder: Path) -> Self:
        config = json.loads((folder / "config.json").read_bytes())
        vision = config["vision_config"]
        return cls(
            VisionConfig(
                hidden_size=vision["hidden_size"],
                inner_size=vision.get("intermediate_size", 3420),
                layers=vision.get("depth", 32),
                heads=vision.get("num_heads", 16),
                patch_size=vision.get("patch_size", 14),
                frames=vision.get("temporal_patch_size", 2),
                merge=vision.get("spatial_merge_size", 2),
                window_size=vision.get("window_size", 112),
                global_layers=tuple(vision.get("fullatt_block_indexes", (7, 15, 23, 31))),
            ),
            # The published checkpoints have the decoder's sizes at the top level.
            replace(TextConfig.parse(config.get("text_config") or config), attention_bias=True),
        )
