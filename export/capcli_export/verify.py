"""Check a fresh export against the torch modules that it came from."""

import io
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from capcli.errors import UnavailableError
from capcli.models.families import load_layout
from capcli.models.layout import Floats, Layout
from capcli.runtime.backend import Backend
from capcli.runtime.cores import available_cores
from capcli.runtime.engine import forced_logits
from capcli.runtime.onnx_backend import OnnxBackend
from capcli.runtime.options import Device, Precision
from capcli.runtime.torch_backend import TorchBackend

# Relative to the spread of the logits. A wrongly wired graph is off by about 1.
MAX_LOGIT_ERROR = {Precision.FP32: 0.001, Precision.INT8: 0.25}


def sample_figure() -> bytes:
    image = Image.new("RGB", (480, 300), "white")
    draw = ImageDraw.Draw(image)
    for place, height in enumerate((60, 140, 220)):
        draw.rectangle((80 + 130 * place, 260 - height, 170 + 130 * place, 260), "steelblue")
        draw.text((100 + 130 * place, 268), str(2020 + place), "black", font_size=20)
    draw.line((50, 20, 50, 260, 460, 260), "black", 2)
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()


def check_export(checkpoint: Path, folder: Path, precision: Precision) -> float:
    """The relative error of the logits over a prefill and a few decoding steps."""
    layout, threads = load_layout(folder), available_cores()
    wanted = _logits(TorchBackend(checkpoint, layout.shape, Device.CPU, threads), layout)
    got = _logits(OnnxBackend(folder, layout.shape, Device.CPU, threads), layout)
    error = float(np.linalg.norm(got - wanted) / np.linalg.norm(wanted))
    if not error <= MAX_LOGIT_ERROR[precision]:
        raise UnavailableError(f"its {precision} logits are off by {error:.1%}; try --runtime torch")
    return error


def _logits(backend: Backend, layout: Layout) -> Floats:
    figure = sample_figure()
    prompt = layout.encode_prompt([figure, "What does this chart show?"])
    logits = forced_logits(backend, layout, prompt, [figure], layout.encode_text(" Three bars that rise each year."))
    # Adding a constant to all logits changes nothing.
    centred: Floats = logits - logits.mean(axis=-1, keepdims=True)
    return centred
