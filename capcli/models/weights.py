"""Load a checkpoint's tensors into modules. Only safetensors are read, so a model cannot run code."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from capcli.errors import UnavailableError
from capcli.models.card import CARD_FILE, Card
from capcli.models.source import find_model

ADAPTER_FILE = "adapter_model.safetensors"
ADAPTER_CONFIG_FILE = "adapter_config.json"
# Kinds of adapter that are more than one scaled product added to a matrix.
ADAPTER_VARIANTS = ("use_dora", "use_rslora", "rank_pattern", "alpha_pattern", "modules_to_save", "fan_in_fan_out")
# bf16 rounds away some of an adapter's change, but a larger model would not fit in memory otherwise.
MAX_WEIGHTS_MERGED_IN_FP32 = 2 * 10**9


def read_weights(folder: Path) -> dict[str, Tensor]:
    """For a LoRA checkpoint, its base's weights with the adapter merged in."""
    if base := adapter_base(folder):
        return _merge_adapter(read_weights(base), folder)
    return _read_tensors(weight_files(folder))


def weight_files(folder: Path) -> list[Path]:
    if files := sorted(folder.glob("model*.safetensors")):
        return files
    raise UnavailableError(
        f"{folder} has no model.safetensors; weights in other formats can run code, and are not read"
    )


def adapter_base(folder: Path) -> Path | None:
    """The folder of the model that a LoRA checkpoint changes, downloaded if need be."""
    if (base := Card.read(folder).base) is None:
        return None
    try:
        return find_model(base).folder()
    except UnavailableError as error:
        raise UnavailableError(f"{folder} is an adapter, and its {CARD_FILE} names a missing base: {error}") from error


def fill(module: nn.Module, weights: Mapping[str, Tensor], prefixes: Mapping[str, str]) -> nn.Module:
    """Give a module on the meta device its weights, still mapped from their file. The first matching prefix renames."""
    wanted, state = module.state_dict(), {}
    for name, tensor in weights.items():
        prefix = next((each for each in prefixes if name.startswith(each)), None)
        if prefix is not None and (own_name := prefixes[prefix] + name.removeprefix(prefix)) in wanted:
            # A convolution whose stride is its size is a linear layer over flat patches.
            state[own_name] = tensor.flatten(1) if tensor.ndim > 2 else tensor
    return _take(module, state)


def assign(module: nn.Module, weights: Mapping[str, Tensor]) -> nn.Module:
    """`fill`, for weights that have the module's own names and shapes."""
    return _take(module, {name: weights[name] for name in module.state_dict() if name in weights})


def _take(module: nn.Module, state: Mapping[str, Tensor]) -> nn.Module:
    wanted = module.state_dict()
    if wrong := [name for name in wanted if name not in state or state[name].shape != wanted[name].shape]:
        raise UnavailableError(f"the model's weights do not fit its config.json: {wrong[0]} is missing or misshapen")
    module.load_state_dict(state, assign=True)
    return module.requires_grad_(False).eval()


def _read_tensors(files: Sequence[Path]) -> dict[str, Tensor]:
    try:
        return {name: tensor for file in files for name, tensor in load_file(file).items()}
    except (SafetensorError, OSError) as error:
        raise UnavailableError(f"the weights in {files[0].parent} are damaged ({error})") from error


def _merge_adapter(weights: dict[str, Tensor], folder: Path) -> dict[str, Tensor]:
    config = json.loads((folder / ADAPTER_CONFIG_FILE).read_bytes())
    if variant := next(filter(config.get, ADAPTER_VARIANTS), None):
        raise UnavailableError(f"{folder} is an adapter with {variant}; capcli merges plain LoRA only")
    adapter = _read_tensors([folder / ADAPTER_FILE])
    is_large = sum(each.numel() for each in weights.values()) > MAX_WEIGHTS_MERGED_IN_FP32
    stored = {_plain_name(name): name for name in weights}
    for module in (name.removesuffix(".lora_A.weight") for name in adapter if name.endswith(".lora_A.weight")):
        change = adapter[f"{module}.lora_B.weight"].float() @ adapter[f"{module}.lora_A.weight"].float()
        target = stored.get(_plain_name(f"{module}.weight"))
        if target is None or weights[target].shape != change.shape:
            raise UnavailableError(f"the adapter in {folder} does not fit its base: {module} is missing or misshapen")
        merged = weights[target] + change * (config["lora_alpha"] / config["r"])
        weights[target] = merged.to(weights[target].dtype) if is_large else merged
    return weights


def _plain_name(name: str) -> str:
    """Without what peft and transformers put before the name that a tensor has in its file."""
    return re.sub(r"^(base_model\.|model\.|language_model\.)*", "", name)
