"""A Llama-like decoder's sizes, as transformers writes them in config.json."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from capcli.models.layout import DecoderShape


class Config(BaseModel):
    """An alias is transformers' name. Checkpoints leave out values that equal its defaults, which are repeated here."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls.model_validate(json.loads((folder / "config.json").read_bytes()))


class TextConfig(Config):
    hidden_size: int
    inner_size: int = Field(alias="intermediate_size")
    layers: int = Field(32, alias="num_hidden_layers")
    heads: int = Field(32, alias="num_attention_heads")
    kv_heads: int = Field(default_factory=lambda sizes: sizes["heads"], alias="num_key_value_heads")
    head_size: int = Field(default_factory=lambda sizes: sizes["hidden_size"] // sizes["heads"], alias="head_dim")
    vocabulary: int = Field(alias="vocab_size")
    max_tokens: int = Field(2048, alias="max_position_embeddings")
    rope_theta: float = 10000.0
    epsilon: float = Field(1e-6, alias="rms_norm_eps")
    rope_sections: tuple[int, ...] = Field((), alias="mrope_section")
    """How many rotary frequencies each position axis has, where there are several."""
    attention_bias: bool = False

    @property
    def shape(self) -> DecoderShape:
        return DecoderShape(
            self.layers, self.kv_heads, self.head_size, self.hidden_size, self.vocabulary, self.max_tokens
        )

    @model_validator(mode="before")
    @classmethod
    def _flattened(cls, text: dict[str, Any]) -> dict[str, Any]:
        """The rotary settings lie in one of three places, by the checkpoint's age."""
        flat = text | (text.get("rope_scaling") or {}) | (text.get("rope_parameters") or {})
        return {name: value for name, value in flat.items() if value is not None}
