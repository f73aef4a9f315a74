"""The folder for what capcli makes once and can make again."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from capcli.errors import UnavailableError


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("CAPCLI_CACHE") or user_cache_path("capcli", appauthor=False))


@contextmanager
def writing_cache(entry: Path) -> Iterator[None]:
    """One process at a time. The one before may have made the entry."""
    from filelock import FileLock

    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{entry}.lock"):
            yield
    except OSError as error:
        raise UnavailableError(
            f"cannot write to the cache folder {cache_folder()} ({error.strerror}); set CAPCLI_CACHE to another"
        ) from error
