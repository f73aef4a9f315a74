"""The keys of a recipe, with their defaults and limits. docs/training.md describes each."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, ClassVar, Literal

from capcli.captioning.options import MAX_PROFILES

RECIPE_VERSION = 1


def number(default: float, least: float = 0, most: float = float("inf")) -> Any:
    return field(default=default, metadata={"range": (least, most)})


def location(*, is_model: bool) -> Any:
    """A file, or a model's folder or name. A recipe file's relative paths start beside that file."""
    return field(default="", metadata={"is_model": is_model})


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What all kinds share. A count of 0 stands for no limit, or for the usual one."""

    kind: ClassVar[str]

    seed: int = number(0, most=2**32 - 1)
    train_figures: int = number(0)
    val_figures: int = number(0)
    min_rating: float = number(0.0, most=6)
    caption_tokens: int = number(256, least=1)
    epochs: float = number(1.0, least=1e-6)
    max_steps: int = number(0)
    batch_size: int = number(8, least=1)
    accumulation: int = number(1, least=1)
    group_by_length: bool = False
    learning_rate: float = number(1e-4, least=1e-12)
    warmup_steps: int = number(0)
    schedule: Literal["constant", "linear", "cosine"] = "constant"
    weight_decay: float = number(0.0)
    max_grad_norm: float = number(0.0)
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    freeze_encoder: bool = True
    eval_steps: int = number(0)
    save_steps: int = number(0)
    keep: Literal["best", "last"] = "best"

    def values(self) -> dict[str, Any]:
        return {"version": RECIPE_VERSION, "kind": self.kind} | asdict(self)

    def to_toml(self) -> str:
        """JSON spells strings, numbers and booleans as TOML does."""
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in self.values().items())


@dataclass(frozen=True, kw_only=True)
class CapNetRecipe(Recipe):
    encoder: str = location(is_model=True)
    image_size: int = number(224, least=16, most=2048)
    dropout: float = number(0.1, most=0.9)
    ocr_tokens: int = number(0)


@dataclass(frozen=True, kw_only=True)
class ResNetRecipe(CapNetRecipe):
    """A ResNet, and a decoder over words that starts from nothing."""

    kind = "resnet"

    width: int = number(512, least=2)
    layers: int = number(6, least=1)
    heads: int = number(8, least=1)
    feed_forward: int = number(2048, least=1)
    glove: str = location(is_model=False)
    min_word_count: int = number(1, least=1)


@dataclass(frozen=True, kw_only=True)
class VitRecipe(CapNetRecipe):
    """A ViT and a pretrained decoder."""

    kind = "vit"

    decoder: str = location(is_model=True)


@dataclass(frozen=True, kw_only=True)
class VlmRecipe(Recipe):
    """Qwen2.5-VL or SmolVLM."""

    kind = "vlm"

    base: str = location(is_model=True)
    task: Literal["caption", "quality-aware", "evaluator"] = "caption"
    inputs: str = "FPMO"
    profiles: int = number(MAX_PROFILES, most=MAX_PROFILES)
    prompt_tokens: int = number(0)
    hints: bool = False
    input_dropout: float = number(0.0, most=1)
    alt_text: bool = False
    negatives: float = number(0.0, most=10)
    layers: int = number(0)
    method: Literal["full", "lora", "qlora"] = "lora"
    lora_rank: int = number(16, least=1)
    lora_alpha: float = number(32.0, least=1e-6)
    lora_dropout: float = number(0.05, most=0.9)
    int8_features: bool = False
    activation_checkpointing: bool = False


KINDS: dict[str, type[Recipe]] = {each.kind: each for each in (ResNetRecipe, VitRecipe, VlmRecipe)}
