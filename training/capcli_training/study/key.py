"""key.json: who wrote each caption of a study. The raters never see it."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from capcli.errors import InputError, UsageError
from capcli.files import read_text, write_text

KEY_FILE = "key.json"
KEY_VERSION = 1
AUTHOR = "author"
HIGHEST_SCORE = 10


@dataclass(frozen=True, kw_only=True)
class Item:
    """One caption to rate."""

    item: str
    """The study's name, the figure's number and the caption's letter: "kqzt-3B"."""
    figure: str
    document: str
    figure_type: str | None
    systems: Sequence[str]
    """More than one where they wrote the same caption."""
    caption: str


@dataclass(frozen=True)
class Key:
    study: str
    systems: Sequence[str]
    items: Sequence[Item]

    def write(self, folder: Path) -> None:
        write_text(folder / KEY_FILE, json.dumps({"version": KEY_VERSION} | asdict(self), indent=2) + "\n")

    @classmethod
    def read(cls, folder: Path) -> Self:
        """From a study's folder, or from the key itself."""
        path = folder if folder.suffix.lower() == ".json" and folder.is_file() else folder / KEY_FILE
        if not path.is_file():
            raise UsageError(f"{folder} holds no {KEY_FILE}: give the folder that `capcli study create` has made")
        try:
            stored = json.loads(read_text(path))
            if stored["version"] != KEY_VERSION:
                raise InputError(str(path), f"version {stored['version']} is not known to this capcli: upgrade it")
            return cls(stored["study"], stored["systems"], [Item(**each) for each in stored["items"]])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(str(path), f"the key is damaged ({error})") from error
