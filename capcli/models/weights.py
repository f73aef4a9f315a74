"""Load a checkpoint's tensors into modules. Only safetensors are read, so a model cannot run code."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from capcli.errors import UnavailableError


def read_weights(folder: Path) -> dict[str, Tensor]:
    files = sorted(folder.glob("model*.safetensors"))
    if not files:
        raise UnavailableError(f"{folder} has no model.safetensors")
    try:
        return {name: tensor for file in files for name, tensor in load_file(file).items()}
    except (SafetensorError, OSError) as error:
        raise UnavailableError(f"the weights in {folder} are damaged ({error})") from error


def fill(
    module: nn.Module, weights: Mapping[str, Tensor], prefixes: Mapping[str, str], *, as_stored: bool = False
) -> nn.Module:
    """Give a module on the meta device its weights, in fp32 or as stored. The first matching prefix renames each."""
    wanted, state = module.state_dict(), {}
    for name, tensor in weights.items():
        prefix = next((each for each in prefixes if name.startswith(each)), None)
        if prefix is not None and (own_name := prefixes[prefix] + name.removeprefix(prefix)) in wanted:
            # A convolution whose stride is its size is a linear layer over flat patches.
            flat = tensor.flatten(1) if tensor.ndim > 2 else tensor
            state[own_name] = flat if as_stored else flat.float()
    if wrong := [name for name in wanted if name not in state or state[name].shape != wanted[name].shape]:
        raise UnavailableError(f"the model's weights do not fit its config.json: {wrong[0]} is missing or misshapen")
    module.load_state_dict(state, assign=True)
    return module.requires_grad_(False).eval()
