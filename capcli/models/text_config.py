"""A Llama-like decoder's sizes, as transformers writes them in config.json."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from capcli.models.layout import DecoderShape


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
    rope_sections: tuple[int, ...] = ()
    """How many rotary frequencies each position axis has, where there are several."""
    attention_bias: bool = False

    @property
    def shape(self) -> DecoderShape:
        return DecoderShape(
            self.layers, self.kv_heads, self.head_size, self.hidden_size, self.vocabulary, self.max_tokens
        )

    @classmethod
    def parse(cls, text: Mapping[str, Any]) -> Self:
        """Checkpoints leave out values that equal transformers' defaults, which are repeated here."""
        heads = text.get("num_attention_heads", 32)
        # Older checkpoints keep the rotary settings in two other places.
        rope = {**text, **(text.get("rope_scaling") or {}), **(text.get("rope_parameters") or {})}
        return cls(
            hidden_size=text["hidden_size"],
            inner_size=text["intermediate_size"],
            layers=text.get("num_hidden_layers", 32),
            heads=heads,
            kv_heads=text.get("num_key_value_heads") or heads,
            head_size=text.get("head_dim") or text["hidden_size"] // heads,
            vocabulary=text["vocab_size"],
            max_tokens=text.get("max_position_embeddings", 2048),
            rope_theta=rope.get("rope_theta", 10000.0),
            epsilon=text.get("rms_norm_eps", 1e-6),
            rope_sections=tuple(rope.get("mrope_section", ())),
        )
