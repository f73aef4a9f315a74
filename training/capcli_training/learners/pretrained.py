"""Read published ViT, ResNet, GPT-2, BERT and RoBERTa checkpoints as parts of a CapNet."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoConfig

from capcli.errors import UnavailableError, UsageError
from capcli.models.capnet.config import DecoderConfig, LayerConfig, ResNetConfig, VitConfig
from capcli.models.capnet.layers import ACTIVATIONS
from capcli.models.source import ModelSource
from capcli.models.weights import read_weights

Config = TypeVar("Config")

# Patterns in a checkpoint's names, and what a CapNet has in their place. Each is applied in turn.
ENCODER_LAYER_NAMES = {
    r"^encoder\.layer\.": "layers.",
    r"attention\.(attention|self)\.": "attention.",
    r"attention\.output\.dense": "attention.out",
    r"intermediate\.dense": "feed.up",
    r"output\.dense": "feed.out",
}
VIT_NAMES = {
    r"^vit\.": "",
    **ENCODER_LAYER_NAMES,
    r"embeddings\.patch_embeddings\.projection": "patch",
    r"embeddings\.cls_token": "first",
    r"embeddings\.position_embeddings": "positions",
    r"layernorm_before": "attention.norm",
    r"layernorm_after": "feed.norm",
    r"^layernorm": "norm",
}
RESNET_NAMES = {r"^resnet\.": "", r"^embedder\.embedder": "stem", r"^encoder\.": "", r"\.layers\.": "."}
BERT_NAMES = {
    r"^(bert|roberta)\.": "",
    r"gamma$": "weight",
    r"beta$": "bias",
    **ENCODER_LAYER_NAMES,
    r"attention\.output\.LayerNorm": "attention.norm",
    r"output\.LayerNorm": "feed.norm",
    r"embeddings\.word_embeddings": "tokens",
    r"embeddings\.position_embeddings": "positions",
    r"embeddings\.LayerNorm": "first_norm",
    r"^(cls\.predictions\.transform|lm_head)\.dense": "transform",
    r"^(cls\.predictions\.transform\.LayerNorm|lm_head\.layer_norm)": "norm",
    r"^(cls\.predictions|lm_head)\.bias": "bias",
}
GPT2_NAMES = {
    r"^transformer\.": "",
    r"^h\.": "layers.",
    r"^wte": "tokens",
    r"^wpe": "positions",
    r"^ln_f": "norm",
    r"ln_1": "attention.norm",
    r"ln_2": "feed.norm",
    r"attn\.c_proj": "attention.out",
    r"mlp\.c_fc": "feed.up",
    r"mlp\.c_proj": "feed.out",
}


@dataclass(frozen=True)
class Pretrained(Generic[Config]):
    name: str
    config: Config
    weights: dict[str, Tensor]


def read_config(source: ModelSource, role: str, *model_types: str) -> Any:
    """With transformers' defaults filled in. Only its own class for the type is used, whatever the file asks for."""
    try:
        values = json.loads((source.description() / "config.json").read_bytes())
        model_type = values.pop("model_type", None)
    except (ValueError, AttributeError, TypeError) as error:
        raise UnavailableError(f"the config.json of {source.name} is damaged ({error})") from error
    if model_type not in model_types:
        raise UsageError(f"{source.name} is of type {model_type}; this recipe's {role} is {' or '.join(model_types)}")
    return type(AutoConfig.for_model(model_type)).from_dict(values)


def read_vit(source: ModelSource, image_size: int) -> Pretrained[VitConfig]:
    config = read_config(source, "encoder", "vit")
    if image_size % config.patch_size:
        raise UsageError(f"image_size ({image_size}) must be a multiple of the encoder's patch ({config.patch_size})")
    weights = _renamed(source, VIT_NAMES, "patch.weight", "first", "positions")
    weights["patch.weight"], weights["first"] = weights["patch.weight"].flatten(1), weights["first"][0]
    weights["positions"] = _interpolate(weights["positions"][0], image_size // config.patch_size)
    layer = _layer(config, config.intermediate_size, config.hidden_act, config.layer_norm_eps, norm_first=True)
    vit = VitConfig(image_size=image_size, patch_size=config.patch_size, layers=config.num_hidden_layers, layer=layer)
    return Pretrained(source.name, vit, weights)


def read_resnet(source: ModelSource, image_size: int) -> Pretrained[ResNetConfig]:
    config = read_config(source, "encoder", "resnet")
    if config.layer_type != "bottleneck" or config.downsample_in_first_stage or config.downsample_in_bottleneck:
        raise UsageError(f"{source.name} is not built like ResNet-50, of bottlenecks with the stride in the middle")
    widths, depths = list(config.hidden_sizes), list(config.depths)
    resnet = ResNetConfig(image_size=image_size, stem_width=config.embedding_size, widths=widths, depths=depths)
    return Pretrained(source.name, resnet, _renamed(source, RESNET_NAMES))


def read_decoder(source: ModelSource, special: Mapping[str, int]) -> Pretrained[DecoderConfig]:
    """`special` holds the ids of the tokenizer's special tokens."""
    config = read_config(source, "decoder", "gpt2", "bert", "roberta")
    if config.model_type == "gpt2":
        if config.scale_attn_by_inverse_layer_idx or not (config.scale_attn_weights and config.tie_word_embeddings):
            raise UsageError(f"{source.name} scales its attention or ties its embeddings otherwise than GPT-2")
        inner_size = config.n_inner or 4 * config.hidden_size
        layer = _layer(config, inner_size, config.activation_function, config.layer_norm_epsilon, norm_first=True)
        style, weights = "gpt2", _gpt2_weights(source)
    else:
        layer = _layer(config, config.intermediate_size, config.hidden_act, config.layer_norm_eps, norm_first=False)
        # RoBERTa counts its positions from after the padding token's id.
        skipped = config.pad_token_id + 1 if config.model_type == "roberta" else 0
        style, weights = "bert", _bert_weights(source, skipped)
    start, end = special.get("[CLS]", config.bos_token_id), special.get("[SEP]", config.eos_token_id)
    if not all(isinstance(token, int) and token < config.vocab_size for token in (start, end)):
        raise UnavailableError(f"{source.name} has no start and end token (bos_token_id and eos_token_id)")
    decoder = DecoderConfig(
        style=style,
        layers=config.num_hidden_layers,
        layer=layer,
        vocabulary=config.vocab_size,
        embedding_size=layer.width,
        positions=len(weights["positions.weight"]),
        start_token=start,
        end_token=end,
    )
    return Pretrained(source.name, decoder, weights)


def _gpt2_weights(source: ModelSource) -> dict[str, Tensor]:
    """GPT-2 stores its layers' matrices transposed, and queries, keys and values in one."""
    weights = {}
    for name, tensor in _renamed(source, GPT2_NAMES, "positions.weight").items():
        upright = tensor.T if name.startswith("layers.") and tensor.ndim == 2 else tensor
        if "attn.c_attn" in name:
            for part, third in zip(("query", "key", "value"), upright.chunk(3), strict=True):
                weights[name.replace("attn.c_attn", f"attention.{part}")] = third
        else:
            weights[name] = upright
    return weights


def _bert_weights(source: ModelSource, skipped_positions: int) -> dict[str, Tensor]:
    """A caption is all one segment, so that segment's embedding is folded into the positions."""
    segments = "embeddings.token_type_embeddings.weight"
    weights = _renamed(source, BERT_NAMES, "positions.weight", segments)
    weights["positions.weight"] = weights["positions.weight"][skipped_positions:].float() + weights[segments][0]
    return weights


def _renamed(source: ModelSource, names: Mapping[str, str], *needed: str) -> dict[str, Tensor]:
    weights = {}
    for name, tensor in read_weights(source.folder()).items():
        for pattern, replacement in names.items():
            name = re.sub(pattern, replacement, name)
        weights[name] = tensor
    if missing := [name for name in needed if name not in weights]:
        raise UnavailableError(f"the weights of {source.name} do not fit its config.json: {missing[0]} is missing")
    return weights


def _layer(config: Any, inner_size: int, activation: str, epsilon: float, *, norm_first: bool) -> LayerConfig:
    if activation not in ACTIVATIONS:
        raise UsageError(f"a CapNet's activation is {' or '.join(ACTIVATIONS)}, not {activation}")
    return LayerConfig(
        width=config.hidden_size,
        inner_size=inner_size,
        heads=config.num_attention_heads,
        activation=activation,
        norm_first=norm_first,
        epsilon=epsilon,
    )


def _interpolate(positions: Tensor, side: int) -> Tensor:
    """The class token's position, and the patches' resized to `side` by `side`."""
    old_side = math.isqrt(len(positions) - 1)
    grid = positions[1:].float().T.reshape(1, -1, old_side, old_side)
    resized = functional.interpolate(grid, (side, side), mode="bicubic", align_corners=False)
    return torch.cat([positions[:1].float(), resized[0].flatten(1).T])
