"""A frozen encoder's features, computed once and kept on the disk."""

import hashlib
import io
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from capcli.errors import InputError
from capcli.files import write_whole
from capcli.models.card import Card
from capcli.models.layout import Layout
from capcli.models.source import ModelSource
from capcli.pipeline.loading import ModelPlan
from capcli.runtime.options import Device, Precision, Runtime
from capcli.runtime.prefill import encode_png
from capcli_export.cache import export_folder
from capcli_training.learners.learner import Learner
from capcli_training.progress import counted

FEATURES_VERSION = 1

logger = logging.getLogger("capcli")


Encode = Callable[[bytes], Tensor]


@dataclass(frozen=True)
class Encoder:
    name: str
    """Stands for its weights and its arithmetic."""
    open: Callable[[], AbstractContextManager[Encode]]


def own_encoder(learner: Learner, source: ModelSource, device: torch.device, bf16: bool) -> Encoder:
    def encode(png: bytes) -> Tensor:
        pixels, positions = learner.pixels(png)
        features = learner.encode([(pixels.to(device), positions.to(device))])[0]
        return features.to("cpu", torch.bfloat16 if bf16 else torch.float32).contiguous()

    @contextmanager
    def opened() -> Iterator[Encode]:
        learner.eval()
        # Within one block, autocast converts each weight only once.
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=bf16):
            yield encode

    return Encoder(f"{source.location}@{source.revision} {bf16}", opened)


def int8_encoder(source: ModelSource) -> Encoder:
    """The graph that `caption` runs on a CPU, so that the model learns from the features that it will get."""

    @contextmanager
    def opened() -> Iterator[Encode]:
        threads = torch.get_num_threads()
        model = ModelPlan(source, Card(), Runtime.ONNX, Device.CPU, Precision.INT8, threads, batch_size=1).load()
        yield lambda png: torch.from_numpy(encode_png(model.backend, model.layout, png))

    return Encoder(export_folder(source, Precision.INT8).name, opened)


class FeatureCache:
    """A file's name stands for all that its content depends on, so that runs can share a folder."""

    def __init__(self, folder: Path, layout: Layout, encoder: Encoder) -> None:
        self._folder, self._encoder = folder, encoder
        # What the layout makes of one image tells whether it has changed.
        probe = io.BytesIO()
        Image.radial_gradient("L").resize((1200, 500)).save(probe, "PNG", compress_level=0)
        self._identity = hashlib.sha256(f"{FEATURES_VERSION} {encoder.name}".encode())
        self._identity.update(layout.view(probe.getvalue()).pixels().tobytes())

    def fill(self, crops: Sequence[Path]) -> None:
        """One image at a time, so that its features do not depend on its batch mates."""
        files = {self._path(crop.read_bytes()): crop for crop in crops}
        missing = [(path, crop) for path, crop in files.items() if not path.is_file()]
        logger.info("The encoder is frozen: %d images to encode, %d cached.", len(missing), len(files) - len(missing))
        if not missing:
            return
        with self._encoder.open() as encode:
            for path, crop in counted(missing, "images encoded"):
                stored = save({"features": encode(crop.read_bytes())}, {"version": str(FEATURES_VERSION)})
                write_whole(path, [stored], is_shared=True)

    def read(self, png: bytes) -> Tensor:
        try:
            return load_file(self._path(png))["features"].float()
        except (SafetensorError, OSError) as error:
            raise InputError(str(self._path(png)), "cached features cannot be read: delete them and resume") from error

    def _path(self, png: bytes) -> Path:
        digest = self._identity.copy()
        digest.update(png)
        return self._folder / f"{digest.hexdigest()[:32]}.safetensors"
