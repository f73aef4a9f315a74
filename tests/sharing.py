"""Keep what is costly to make, for the other test processes and for later runs."""

import hashlib
import shutil
from functools import cache
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).parents[1]
STORE = ROOT / ".pytest_cache" / "shared"
# All that decides a tiny model's weights or its export.
SOURCES = (
    *("export", "capcli/models", "capcli/runtime", "training/capcli_training/learners", "uv.lock"),
    *("training/capcli_training/recipes", "tests/tiny_models.py", "tests/training/parts.py", "tests/conftest.py"),
)


@cache
def shared_folder():
    """It has another name after any change to the sources, and the folders of other sources are removed."""
    digest = hashlib.sha256()
    for source in (ROOT / name for name in SOURCES):
        for file in sorted([*source.rglob("*.py"), *source.rglob("*.toml")]) if source.is_dir() else [source]:
            digest.update(file.read_bytes())
    folder = STORE / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    for stale in set(STORE.iterdir()) - {folder}:
        shutil.rmtree(stale, ignore_errors=True)
    return folder


def made_once(name, make):
    """A folder that `make` has filled. Tests must leave it as it is."""
    folder, done = shared_folder() / name, shared_folder() / f"{name}.done"
    with FileLock(f"{folder}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            done.touch()
    return folder
