"""Qwen2.5-VL's sizes, read from a checkpoint's config.json."""

from typing import Any

from pydantic import Field, model_validator

from capcli.models.text_config import Config, TextConfig


class VisionConfig(Config):
    hidden_size: int
    inner_size: int = Field(3420, alias="intermediate_size")
    layers: int = Field(32, alias="depth")
    heads: int = Field(16, alias="num_heads")
    patch_size: int = 14
    frames: int = Field(2, alias="temporal_patch_size")
    """A patch is this many video frames deep. A still image is repeated."""
    merge: int = Field(2, alias="spatial_merge_size")
    """Each image token stands for `merge` by `merge` patches."""
    window_size: int = 112
    global_layers: tuple[int, ...] = Field((7, 15, 23, 31), alias="fullatt_block_indexes")
    """The layers that see past their window."""


class QwenConfig(Config):
    vision: VisionConfig = Field(alias="vision_config")
    text: TextConfig

    @model_validator(mode="before")
    @classmethod
    def _with_text(cls, config: dict[str, Any]) -> dict[str, Any]:
        """The published checkpoints have the decoder's sizes at the top level."""
        return config | {"text": (config.get("text_config") or config) | {"attention_bias": True}}
