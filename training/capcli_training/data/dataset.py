"""Read a data set: a folder of records in train.jsonl, val.jsonl and test.jsonl, and their crops."""

import hashlib
import io
import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from capcli.captioning.options import MAX_PROFILES
from capcli.captioning.prompt.profiles import nearest_profiles
from capcli.captioning.writer import Target
from capcli.errors import InputError, UsageError
from capcli.files import write_whole
from capcli.records import Figure
from capcli_training.data.entries import Entry, RatedPair, read_entries

SPLITS = ("train", "val", "test")
PROFILES = "profiles"
"""The part with the figures that serve as profiles only, and are no example themselves."""
PARTS = (PROFILES, *SPLITS)
FIGURES = "figures"
_SPLIT_SPELLINGS = {"train": "train|training", "val": "val|valid|validation|dev|development", "test": "test|testing"}
# A table can give thousands of figures one paper. Profiles are looked for this far to each side.
PROFILE_REACH = 30

logger = logging.getLogger("capcli")


@dataclass(frozen=True)
class Example:
    """A figure and up to three profile figures, the most useful first. No crop is loaded."""

    figure: Figure
    profiles: tuple[Figure, ...] = ()
    figure_type: str | None = None
    printed_label: str | None = None
    alt_text: str | None = None
    rated_pair: RatedPair | None = None


class Dataset:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, part: str) -> Path:
        return self.folder / f"{part}.jsonl"

    def paths(self) -> list[Path]:
        return list(map(self.path, PARTS))

    def has(self, split: str) -> bool:
        return self.path(split).is_file() and self.path(split).stat().st_size > 0

    def splits(self) -> list[str]:
        """Those that it has, and at least one."""
        if not self.folder.is_dir():
            problem = "is a file, not a data set's folder" if self.folder.exists() else "does not exist"
            raise UsageError(f"{self.folder} {problem}; `capcli dataset build` or `import` makes a data set")
        if found := [split for split in SPLITS if self.has(split)]:
            return found
        raise UsageError(f"{self.folder} is not a data set: it has no figures in train.jsonl, val.jsonl or test.jsonl")

    def entries(self, part: str) -> list[Entry]:
        """The lines of a split or of PROFILES, which need not exist."""
        return list(read_entries(self.path(part))) if self.has(part) else []

    def examples(self, split: str) -> list[Example]:
        """In the file's order. `original_caption` is None where a public test split keeps it secret."""
        splits = self.splits()
        entries = self.entries(split) if split in splits else []
        if not entries:
            raise UsageError(f"{self.folder} has no figures in a {split} split; it has {', '.join(splits)}")
        papers: dict[str, list[Figure]] = defaultdict(list)
        places = []
        for entry in entries:
            places.append(len(papers[entry.figure.document]))
            papers[entry.figure.document].append(entry.figure)
        known = {entry.figure.id: entry.figure for entry in [*self.entries(PROFILES), *entries]}
        if lost := {name for entry in entries for name in entry.profile or () if name not in known}:
            logger.warning("%s names %d profile figures that it does not hold.", self.path(split), len(lost))

        def profiles(entry: Entry, place: int) -> list[Figure]:
            if entry.profile is not None:
                return [known[name] for name in entry.profile if name in known][:MAX_PROFILES]
            near = papers[entry.figure.document][max(place - PROFILE_REACH, 0) : place + PROFILE_REACH + 1]
            return nearest_profiles(entry.figure, near, MAX_PROFILES)

        return [
            Example(
                entry.figure,
                tuple(profiles(entry, place)),
                entry.figure_type,
                entry.printed_label,
                entry.alt_text,
                entry.rated_pair,
            )
            for entry, place in zip(entries, places, strict=True)
        ]

    def load(self, example: Example, *, profile_images: bool = True) -> Target:
        profiles = tuple(map(self.with_crop, example.profiles)) if profile_images else example.profiles
        return Target(self.with_crop(example.figure), profiles)

    def with_crop(self, figure: Figure) -> Figure:
        if figure.image is None:
            return figure
        path = self.folder / figure.image
        try:
            return replace(figure, png=path.read_bytes())
        except OSError as error:
            raise InputError(str(path), f"the crop of {figure.id} cannot be read ({error.strerror})") from error

    def check_crops(self, figures: Iterable[Figure]) -> None:
        """Better now than hours into a run."""
        for image, figure in {figure.image: figure for figure in figures if figure.image}.items():
            try:
                with Image.open(io.BytesIO(self.with_crop(figure).png or b"")) as crop:
                    crop.verify()
            except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
                raise InputError(str(self.folder / image), "the crop is damaged, or is not an image") from error


def find_split(text: str) -> str | None:
    """The split that a word or a file's name stands for: "Validation", "public-test.json"."""
    words = re.findall("[a-z]+", text.casefold())
    found = [split for split, names in _SPLIT_SPELLINGS.items() if set(words) & set(names.split("|"))]
    return found[0] if len(found) == 1 else None


def name_split(text: str) -> str:
    if split := find_split(text):
        return split
    raise UsageError(f"a split is train, val or test, not {text!r}")


def save_crop(folder: Path, figure: Figure) -> Figure:
    """The figure with its crop on the disk instead of in memory.

    A crop is named by its content: an imported id need not be a valid file name, and no crop replaces another.
    """
    if figure.png is None:
        return figure
    image = f"{FIGURES}/{hashlib.sha256(figure.png).hexdigest()[:24]}.png"
    path = folder / image
    if not (path.is_file() and path.stat().st_size == len(figure.png)):
        write_whole(path, [figure.png], sync=False)
    return replace(figure, image=image, png=None)
