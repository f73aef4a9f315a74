"""What to export, and the folder that appears only when it is whole. Nothing here needs torch."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from capcli.runtime.manifest import EngineTarget
from capcli.runtime.options import Precision, Runtime


@dataclass(frozen=True)
class Job:
    model: str
    """Its name, for the manifest."""
    checkpoint: Path
    precision: Precision
    engines: EngineTarget | None = None

    @property
    def runtime(self) -> Runtime:
        return Runtime.TENSORRT if self.engines else Runtime.ONNX

    @property
    def is_for_cpu(self) -> bool:
        """Whether the graphs use ONNX Runtime's own operators, with fp32 between them."""
        return self.precision.is_quantized and not self.engines


@contextmanager
def whole_folder(folder: Path) -> Iterator[Path]:
    """A folder to write in, which takes the place of `folder` if all goes well."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    start = f".{folder.name}.partial-"
    for other in folder.parent.iterdir():
        process = other.name.removeprefix(start)
        if other.name.startswith(start) and process.isdecimal() and not psutil.pid_exists(int(process)):
            shutil.rmtree(other, ignore_errors=True)
    work = folder.with_name(f"{start}{os.getpid()}")
    new = work / "new"
    try:
        new.mkdir(parents=True)
        yield new
        for path in new.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        if folder.exists():
            folder.rename(work / "old")
        new.rename(folder)
    finally:
        shutil.rmtree(work, ignore_errors=True)
