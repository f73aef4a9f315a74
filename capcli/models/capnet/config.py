"""A CapNet's sizes, as its checkpoint's config.json holds them."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from capcli.errors import UnavailableError

MODEL_TYPE = "capnet"
CONFIG_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class LayerConfig:
    """One of a stack of transformer layers."""

    width: int
    inner_size: int
    heads: int
    activation: str
    norm_first: bool
    """GPT-2 and ViT normalize what goes into a sublayer; BERT and the original transformer, what comes out."""
    epsilon: float


@dataclass(frozen=True, kw_only=True)
class VitConfig:
    image_size: int
    patch_size: int
    layers: int
    layer: LayerConfig

    @property
    def width(self) -> int:
        return self.layer.width

    @property
    def features(self) -> int:
        """One per patch, and the class token."""
        return (self.image_size // self.patch_size) ** 2 + 1


@dataclass(frozen=True, kw_only=True)
class ResNetConfig:
    image_size: int
    stem_width: int
    widths: list[int]
    depths: list[int]

    @property
    def width(self) -> int:
        return self.widths[-1]

    @property
    def features(self) -> int:
        """The stem halves each side twice, and every stage but the first once more."""
        side = -(-self.image_size // (2 << len(self.depths)))
        return side * side


@dataclass(frozen=True, kw_only=True)
class DecoderConfig:
    style: str
    """`gpt2`, `bert` (RoBERTa too) or `words`: what comes before and after the layers."""
    layers: int
    layer: LayerConfig
    vocabulary: int
    embedding_size: int
    positions: int
    start_token: int
    end_token: int


@dataclass(frozen=True, kw_only=True)
class CapNetConfig:
    encoder: VitConfig | ResNetConfig
    decoder: DecoderConfig
    prefix_tokens: int = 0
    """How much of the figure's inner text the decoder reads before it starts."""

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / "config.json"
        values = json.loads(path.read_bytes())
        if values["version"] != CONFIG_VERSION:
            raise UnavailableError(f"{path} has version {values['version']}, which is not known here: upgrade capcli")
        return TypeAdapter(cls).validate_python(values | {"encoder": values.get("vit") or values["resnet"]})

    def write(self, folder: Path) -> None:
        values = {
            "model_type": MODEL_TYPE,
            "version": CONFIG_VERSION,
            "vit" if isinstance(self.encoder, VitConfig) else "resnet": asdict(self.encoder),
            "decoder": asdict(self.decoder),
            "prefix_tokens": self.prefix_tokens,
        }
        (folder / "config.json").write_text(json.dumps(values, indent=2) + "\n", encoding="utf-8")
