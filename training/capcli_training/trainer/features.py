"""A frozen encoder's features, computed once and kept on the disk."""

import hashlib
import io
import logging
from collections.abc import Sequence
from pathlib import Path

import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from capcli.errors import InputError
from capcli_training.data.files import write_whole
from capcli_training.learners.learner import Learner
from capcli_training.progress import counted

FEATURES_VERSION = 1

logger = logging.getLogger("capcli")


class FeatureCache:
    """A file's name stands for all that its content depends on, so that runs can share a folder."""

    def __init__(self, folder: Path, learner: Learner, encoder: str, bf16: bool) -> None:
        """`encoder` names the encoder's weights, with their revision."""
        self._folder, self._learner, self._bf16 = folder, learner, bf16
        # What the layout makes of one image tells whether it has changed.
        probe = io.BytesIO()
        Image.radial_gradient("L").resize((1200, 500)).save(probe, "PNG", compress_level=0)
        self._identity = hashlib.sha256(f"{FEATURES_VERSION} {encoder} {bf16}".encode())
        self._identity.update(learner.layout.view(probe.getvalue()).pixels().tobytes())

    def fill(self, crops: Sequence[Path], device: torch.device) -> None:
        """One image at a time, so that its features do not depend on its batch mates."""
        files = {self._path(crop.read_bytes()): crop for crop in crops}
        missing = [(path, crop) for path, crop in files.items() if not path.is_file()]
        logger.info("The encoder is frozen: %d images to encode, %d cached.", len(missing), len(files) - len(missing))
        self._learner.eval()
        # Within one block, autocast converts each weight only once.
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=self._bf16):
            for path, crop in counted(missing, "images encoded"):
                pixels, positions = self._learner.pixels(crop.read_bytes())
                features = self._learner.encode([(pixels.to(device), positions.to(device))])[0]
                stored = features.to("cpu", torch.bfloat16 if self._bf16 else torch.float32).contiguous()
                write_whole(path, [save({"features": stored}, {"version": str(FEATURES_VERSION)})])

    def read(self, png: bytes) -> Tensor:
        try:
            return load_file(self._path(png))["features"].float()
        except (SafetensorError, OSError) as error:
            raise InputError(str(self._path(png)), "cached features cannot be read: delete them and resume") from error

    def _path(self, png: bytes) -> Path:
        digest = self._identity.copy()
        digest.update(png)
        return self._folder / f"{digest.hexdigest()[:32]}.safetensors"
