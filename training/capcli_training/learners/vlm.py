"""Fine-tune Qwen2.5-VL or SmolVLM: all of its language model, or a LoRA adapter for it."""

import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors import SafetensorError
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForImageTextToText, BitsAndBytesConfig

from capcli.errors import UnavailableError, UsageError
from capcli.models.card import Card, Task
from capcli.models.description import copy_description
from capcli.models.families import load_layout
from capcli.models.source import ModelSource
from capcli.models.weights import ADAPTER_FILE, adapter_base, weight_files
from capcli_training.learners.attention import use_blocks
from capcli_training.learners.learner import Learner, Pixels
from capcli_training.learners.pretrained import read_config
from capcli_training.recipes.recipe import VlmRecipe

LORA_TARGETS = r".*\.(language_model|text_model)\..*\.(q|k|v|o|gate|up|down)_proj"
# The vision tower stays as it will be at inference.
NOT_QUANTIZED = ["lm_head", "model.visual", "model.vision_model", "model.connector"]


class VlmLearner(Learner):
    """transformers' modules, given the tokens, patches and positions of capcli's own layout."""

    tower: tuple[str, ...]
    """The parts that turn pixels into image tokens."""

    def __init__(self, recipe: VlmRecipe, source: ModelSource, model: Any) -> None:
        super().__init__()
        self._base = source.folder()
        self.layout = load_layout(self._base)
        start = Card.read(self._base)
        self.card = Card(
            task=Task(recipe.task),
            inputs=recipe.inputs,
            profiles=recipe.profiles,
            prompt_tokens=recipe.prompt_tokens or self.layout.prompt_tokens,
            hints=recipe.hints,
            alt_text=recipe.alt_text and start.alt_text,
            layers=recipe.layers or start.layers,
            base=None if recipe.method == "full" else start.base or source.reference,
        )
        if recipe.activation_checkpointing:
            model.activation_checkpointing_enable({"use_reentrant": False})
        if recipe.method == "full":
            for name in self.tower:
                getattr(model.model, name).requires_grad_(not recipe.freeze_encoder)
        elif start.base:
            model = PeftModel.from_pretrained(model, self._base, is_trainable=True)
        else:
            lora = LoraConfig(
                r=recipe.lora_rank,
                lora_alpha=recipe.lora_alpha,  # type: ignore[arg-type]
                lora_dropout=recipe.lora_dropout,
                target_modules=LORA_TARGETS,
            )
            model = get_peft_model(model, lora)
            lora.base_model_name_or_path = source.location
        self.model: Any = model

    @property
    def parts(self) -> Any:
        """The vision tower and the language model."""
        return (self.model.get_base_model() if isinstance(self.model, PeftModel) else self.model).model

    def embed(self, tokens: Tensor, features: Sequence[Tensor]) -> Tensor:
        embeddings: Tensor = self.model.get_input_embeddings()(tokens)
        if not features:
            return embeddings
        is_image = (tokens == self.layout.image_token).unsqueeze(-1)
        return embeddings.masked_scatter(is_image, torch.cat(list(features)).to(embeddings.dtype))

    def logits(self, states: Tensor) -> Tensor:
        logits: Tensor = self.model.get_output_embeddings()(states)
        return logits

    def save(self, folder: Path) -> None:
        if isinstance(self.model, PeftModel):
            self.model.save_pretrained(str(folder), save_embedding_layers=False)
        else:
            self.model.save_pretrained(folder)
        copy_description(self._base, folder, self.card.layers)


class SmolVlmLearner(VlmLearner):
    tower = ("vision_model", "connector")

    def encode(self, images: Sequence[Pixels]) -> list[Tensor]:
        """The layout has cut the patches out, and has made those that merge neighbours."""
        vision, project = self.parts.vision_model, self.parts.connector.modality_projection
        patch, places = vision.embeddings.patch_embedding, vision.embeddings.position_embedding
        features = []
        for pixels, positions in images:
            states = functional.linear(pixels, patch.weight.flatten(1), patch.bias) + places(positions)
            states = vision.post_layernorm(vision.encoder(inputs_embeds=states[None]).last_hidden_state)
            features.append(project(states.reshape(-1, project.proj.in_features)))
        return features

    def states(self, tokens: Tensor, positions: Tensor, features: Sequence[Tensor]) -> Tensor:
        output = self.parts.text_model(inputs_embeds=self.embed(tokens, features), use_cache=False)
        states: Tensor = output.last_hidden_state
        return states


class QwenLearner(VlmLearner):
    tower = ("visual",)

    def encode(self, images: Sequence[Pixels]) -> list[Tensor]:
        grids = torch.stack([functional.pad(positions.amax(0) + 1, (1, 0), value=1) for _, positions in images])
        return list(self.parts.get_image_features(torch.cat([pixels for pixels, _ in images]), grids).pooler_output)

    def states(self, tokens: Tensor, positions: Tensor, features: Sequence[Tensor]) -> Tensor:
        axes = positions[..., 1:].permute(2, 0, 1)
        output = self.parts.language_model(
            inputs_embeds=self.embed(tokens, features), position_ids=axes, use_cache=False
        )
        states: Tensor = output.last_hidden_state
        return states


LEARNERS: dict[str, type[SmolVlmLearner | QwenLearner]] = {
    "qwen2_5_vl": QwenLearner,
    "idefics3": SmolVlmLearner,
    "smolvlm": SmolVlmLearner,
}


def build_vlm(recipe: VlmRecipe, source: ModelSource, device: torch.device, bf16: bool) -> VlmLearner:
    """Weights that learn are fp32. Those that stay can take half the memory."""
    config = read_config(source, "base", *LEARNERS)
    dtype = torch.bfloat16 if bf16 and recipe.method != "full" else torch.float32
    options: dict[str, Any] = {"dtype": dtype, "config": config}
    has_bitsandbytes = _import_bitsandbytes()
    if recipe.method == "qlora":
        if not has_bitsandbytes:
            raise UnavailableError("method=qlora needs bitsandbytes: pip install 'capcli[qlora]'")
        options["device_map"] = {"": device}
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True,
            bnb_4bit_quant_type="nf4",
            bnb_4bit_compute_dtype=dtype,
            llm_int8_skip_modules=NOT_QUANTIZED,
        )
    # An adapter learns on, instead of getting another on top, which would break when the first is changed or removed.
    beneath = adapter_base(source.folder()) if recipe.method != "full" else None
    model = _load(beneath or source.folder(), options)
    if bf16 and device.type == "cpu":
        use_blocks(model.get_decoder())
    if recipe.layers:
        _keep_layers(model, recipe.layers)
    for module in model.modules():
        # During validation, bitsandbytes would repack 4-bit weights into a form that has no backward pass.
        if hasattr(module, "support_avx512bf16_for_cpu"):
            module.support_avx512bf16_for_cpu = False
    return LEARNERS[config.model_type](recipe, source, model)


def _keep_layers(model: Any, count: int) -> None:
    decoder = model.get_decoder()
    if count > len(decoder.layers):
        raise UsageError(f"layers is {count}, and the base has only {len(decoder.layers)}")
    del decoder.layers[count:]
    decoder.config.num_hidden_layers = count
    if getattr(decoder.config, "layer_types", None):
        del decoder.config.layer_types[count:]


def _import_bitsandbytes() -> bool:
    """Before peft does. On some CPUs its import downloads a compiled kernel, unless the hub's loader is hidden."""
    if find_spec("bitsandbytes") is None:
        return False
    logging.getLogger("bitsandbytes.backends.cpu.ops").setLevel(logging.ERROR)
    loader = sys.modules.get("kernels")
    sys.modules["kernels"] = ModuleType("kernels")
    try:
        import_module("bitsandbytes")
    finally:
        del sys.modules["kernels"]
        if loader:
            sys.modules["kernels"] = loader
    return True


def _load(folder: Path, options: dict[str, Any]) -> Any:
    """A base that is itself an adapter is merged into its own base."""
    try:
        if base := adapter_base(folder):
            if not (folder / ADAPTER_FILE).is_file():
                raise UnavailableError(f"{folder} has no {ADAPTER_FILE}")
            merged = PeftModel.from_pretrained(_load(base, options), folder).merge_and_unload()
            return merged if "quantization_config" in options else merged.requires_grad_()
        weight_files(folder)
        loaded: Any = AutoModelForImageTextToText.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, output_loading_info=True, **options
        )
    except (OSError, SafetensorError, RuntimeError, ValueError) as error:
        raise UnavailableError(f"{folder} cannot be loaded: {error}") from error
    model, report = loaded
    if report["missing_keys"]:
        raise UnavailableError(f"the weights in {folder} lack {min(report['missing_keys'])}")
    return model
