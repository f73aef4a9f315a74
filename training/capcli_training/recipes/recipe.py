"""The keys of a recipe, with their defaults and limits. docs/training.md describes each."""

import json
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from capcli.captioning.options import MAX_PROFILES, PromptOptions, parse_inputs
from capcli.errors import UsageError

RECIPE_VERSION = 1
MODEL_KEYS = ("encoder", "decoder", "base")
PATH_KEYS = (*MODEL_KEYS, "glove")

# Through a float, so that 2e4 is a whole number.
Whole = Annotated[int, BeforeValidator(float)]
Count = Annotated[Whole, Field(ge=0)]
Amount = Annotated[float, Field(ge=0)]


class Recipe(BaseModel):
    """What all kinds share. A count of 0 stands for no limit, or for the usual one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    kind: ClassVar[str]

    seed: Count = Field(0, le=2**32 - 1)
    train_figures: Count = 0
    val_figures: Count = 0
    min_rating: Amount = Field(0.0, le=6)
    caption_tokens: Whole = Field(256, ge=1)
    epochs: float = Field(1.0, ge=1e-6)
    max_steps: Count = 0
    batch_size: Whole = Field(8, ge=1)
    accumulation: Whole = Field(1, ge=1)
    group_by_length: bool = False
    learning_rate: float = Field(1e-4, ge=1e-12)
    warmup_steps: Count = 0
    schedule: Literal["constant", "linear", "cosine"] = "constant"
    weight_decay: Amount = 0.0
    max_grad_norm: Amount = 0.0
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    freeze_encoder: bool = True
    eval_steps: Count = 0
    save_steps: Count = 0
    keep: Literal["best", "last"] = "best"

    def values(self) -> dict[str, Any]:
        return {"version": RECIPE_VERSION, "kind": self.kind} | self.model_dump()

    def to_toml(self) -> str:
        """JSON spells strings, numbers and booleans as TOML does."""
        return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in self.values().items())


class CapNetRecipe(Recipe):
    encoder: str
    image_size: Whole = Field(224, ge=16, le=2048)
    dropout: Amount = Field(0.1, le=0.9)
    ocr_tokens: Count = 0


class ResNetRecipe(CapNetRecipe):
    """A ResNet, and a decoder over words that starts from nothing."""

    kind = "resnet"

    width: Whole = Field(512, ge=2)
    layers: Whole = Field(6, ge=1)
    heads: Whole = Field(8, ge=1)
    feed_forward: Whole = Field(2048, ge=1)
    glove: str = ""
    min_word_count: Whole = Field(1, ge=1)

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.width % self.heads:
            raise UsageError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        return self


class VitRecipe(CapNetRecipe):
    """A ViT and a pretrained decoder."""

    kind = "vit"

    decoder: str


class VlmRecipe(Recipe):
    """Qwen2.5-VL or SmolVLM."""

    kind = "vlm"

    base: str
    task: Literal["caption", "quality-aware", "evaluator"] = "caption"
    inputs: Annotated[str, AfterValidator(parse_inputs)] = "FPMO"
    profiles: Count = Field(MAX_PROFILES, le=MAX_PROFILES)
    prompt_tokens: Count = 0
    hints: bool = False
    input_dropout: Amount = Field(0.0, le=1)
    alt_text: bool = False
    negatives: Amount = Field(0.0, le=10)
    layers: Count = 0
    method: Literal["full", "lora", "qlora"] = "lora"
    lora_rank: Whole = Field(16, ge=1)
    lora_alpha: float = Field(32.0, ge=1e-6)
    lora_dropout: Amount = Field(0.05, le=0.9)
    int8_features: bool = False
    activation_checkpointing: bool = False

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        PromptOptions(prompt_tokens=self.prompt_tokens or None)
        if self.negatives and self.task != "evaluator":
            raise UsageError("negatives are made-up bad captions, which only task=evaluator can learn from")
        if self.task == "evaluator" and (self.hints or self.alt_text):
            raise UsageError("hints and alt_text are for a captioner, not for task=evaluator")
        if self.method != "full" and not self.freeze_encoder:
            raise UsageError(f"{self.method} adapts the language model only: freeze_encoder=false needs method=full")
        if self.int8_features and not self.freeze_encoder:
            raise UsageError("int8_features come from an encoder that does not learn: they need freeze_encoder=true")
        return self


KINDS: dict[str, type[Recipe]] = {each.kind: each for each in (ResNetRecipe, VitRecipe, VlmRecipe)}
