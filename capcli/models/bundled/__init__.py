"""The adapters that come with capcli, one folder each."""

import hashlib
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from capcli.models.cache import cache_folder, writing_cache
from capcli.models.card import Card
from capcli.models.description import copy_description

BUNDLED = Path(__file__).parent


def adapter_files(name: str) -> list[Path]:
    return sorted(file for file in (BUNDLED / name).iterdir() if file.suffix in (".json", ".safetensors"))


def adapter_revision(name: str) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in adapter_files(name))).hexdigest()[:16]


def checkpoint_folder(name: str, revision: str) -> Path:
    return cache_folder() / "models" / f"{name}-{revision}"


def assemble(name: str, base: Path, folder: Path) -> None:
    """A whole checkpoint also has its base's tokenizer and config."""
    with writing_cache(folder):
        if folder.is_dir():
            return
        with TemporaryDirectory(dir=folder.parent) as work:
            new = Path(work, name)
            new.mkdir()
            for file in adapter_files(name):
                shutil.copyfile(file, new / file.name)
            copy_description(base, new, Card.read(new).layers)
            new.rename(folder)
