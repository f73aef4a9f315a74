"""Export a model on first use, into the user's cache folder."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from capcli.errors import UnavailableError
from capcli.models.source import ModelSource
from capcli.runtime.options import Precision

# Raised with every change to what the graphs compute or take, so that older exports are not picked up.
EXPORT_VERSION = 1

logger = logging.getLogger("capcli")


def cache_folder() -> Path:
    return Path(os.environ.get("CAPCLI_CACHE") or user_cache_path("capcli", appauthor=False))


def export_folder(source: ModelSource, precision: Precision) -> Path:
    """Where an export is kept. The folder exists only once it is whole."""
    key = hashlib.sha256(os.fsencode(f"{source.location}@{source.revision}")).hexdigest()[:12]
    return cache_folder() / "exports" / f"{Path(source.location).name}-{key}-{precision}-v{EXPORT_VERSION}"


def ensure_export(source: ModelSource, precision: Precision) -> Path:
    folder = export_folder(source, precision)
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.is_dir():
                _export(source, precision, folder)
    except OSError as error:
        raise UnavailableError(
            f"cannot write to the cache folder {cache_folder()} ({error.strerror}); set CAPCLI_CACHE to another"
        ) from error
    return folder


def _export(source: ModelSource, precision: Precision, folder: Path) -> None:
    checkpoint = source.folder()
    logger.info("Exporting %s to ONNX (%s). This happens once, and takes about a minute.", source.name, precision)
    for abandoned in folder.parent.glob("*.partial"):
        if abandoned.name.startswith(folder.name):
            shutil.rmtree(abandoned, ignore_errors=True)
    # Named by process: the exporter of a killed run may still be writing to its own.
    partial = Path(f"{folder}.{os.getpid()}.partial")
    try:
        # In a process of its own, so that torch and its gigabytes are gone before captioning starts.
        command = [sys.executable, "-P", "-m", "capcli_export.exporter", str(checkpoint), str(partial), precision]
        run = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False)
        if run.returncode:
            lines = (run.stdout.strip() or run.stderr.strip()).splitlines()
            reason = lines[-1] if run.returncode > 0 and lines else "it was killed, perhaps for lack of memory"
            raise UnavailableError(f"{source.name} could not be exported: {reason}")
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
