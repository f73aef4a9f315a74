"""Export a model on first use, into the user's cache folder."""

import hashlib
import logging
import os
import pickle
import subprocess
import sys
from pathlib import Path

from capcli.errors import UnavailableError
from capcli.models.cache import cache_folder, writing_cache
from capcli.models.source import ModelSource
from capcli.runtime.manifest import EngineTarget
from capcli.runtime.options import Precision
from capcli_export.job import Job, whole_folder

# Raised with every change to what the graphs compute, so that a cached export is made again.
EXPORT_VERSION = 2

logger = logging.getLogger("capcli")


def export_folder(source: ModelSource, precision: Precision, engines: EngineTarget | None = None) -> Path:
    """Where an export is kept. The folder exists only once it is whole."""
    key = hashlib.sha256(os.fsencode(f"{source.identity} {engines}")).hexdigest()[:12]
    return cache_folder() / "exports" / f"{Path(source.location).name}-{key}-{precision}-v{EXPORT_VERSION}"


def ensure_export(source: ModelSource, precision: Precision, engines: EngineTarget | None = None) -> Path:
    folder = export_folder(source, precision, engines)
    if folder.is_dir():
        return folder
    with writing_cache(folder):
        if not folder.is_dir():
            _export(Job(source.name, source.folder(), precision, engines), folder)
    return folder


def _export(job: Job, folder: Path) -> None:
    """In a process of its own, so that torch and its gigabytes are gone before captioning starts."""
    logger.info("Exporting %s for %s (%s). This happens once.", job.model, job.runtime, job.precision)
    with whole_folder(folder) as partial:
        command = [sys.executable, "-P", "-m", "capcli_export.exporter"]
        run = subprocess.run(command, input=pickle.dumps((job, partial)), capture_output=True, check=False)
        if run.returncode:
            lines = (run.stdout.strip() or run.stderr.strip()).decode(errors="replace").splitlines()
            reason = lines[-1] if run.returncode > 0 and lines else "it was killed, perhaps for lack of memory"
            raise UnavailableError(f"{job.model} could not be exported: {reason}")
