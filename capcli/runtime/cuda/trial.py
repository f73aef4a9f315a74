"""A small piece of the real work, to learn whether a GPU gives the CPU's results."""

import io

import numpy as np
import torch
from PIL import Image
from torch.nn import functional

from capcli.models.pixels import PixelFormat, View
from capcli.runtime.cuda.patchify import pack, patchify, unpack

# Wide enough for TF32's rounding. A broken kernel is off by far more.
MOST_ERROR = 0.05


def gives_the_cpus_results(device: torch.device) -> bool:
    """Triton compiles a kernel here, and torch runs its own: either raises on a machine that lacks what it needs."""
    png, form = io.BytesIO(), PixelFormat(8, Image.Resampling.BICUBIC)
    Image.radial_gradient("L").convert("RGB").resize((24, 20)).save(png, "PNG")
    view = View(png.getvalue(), form, 2, 2, np.arange(4))
    (pixels,) = patchify(pack([unpack(view)], device))
    got, wanted = (_attended(each) for each in (pixels, torch.as_tensor(view.pixels())))
    return bool((got.cpu() - wanted).abs().max() < MOST_ERROR)


def _attended(pixels: torch.Tensor) -> torch.Tensor:
    states = pixels.float()[None, None, :, :64].contiguous()
    return functional.scaled_dot_product_attention(states, states, states) @ states.transpose(-1, -2) / 64
