"""SmolVLM's sizes, read from a checkpoint's config.json."""

from pydantic import Field

from capcli.models.text_config import Config, TextConfig


class VisionConfig(Config):
    hidden_size: int = 1152
    inner_size: int = Field(3072, alias="intermediate_size")
    layers: int = Field(12, alias="num_hidden_layers")
    heads: int = Field(16, alias="num_attention_heads")
    image_size: int = 224
    patch_size: int = 32
    epsilon: float = Field(1e-6, alias="layer_norm_eps")


class SmolVlmConfig(Config):
    vision: VisionConfig = Field(alias="vision_config")
    text: TextConfig = Field(alias="text_config")
    merge: int = Field(2, alias="scale_factor")
    """Each image token stands for `merge` by `merge` patches."""
