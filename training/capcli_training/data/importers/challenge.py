"""The SciCap Challenge: one COCO-like object per split, with `images` and `annotations`."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from capcli.errors import InputError, UsageError
from capcli.files import read_text
from capcli.records import Figure
from capcli.tables.json_items import json_sections
from capcli.tables.rows import Row, each_or_error
from capcli_training.data.dataset import find_split
from capcli_training.data.importers.found import Found, captioned
from capcli_training.data.importers.images import ImageFinder, files_under
from capcli_training.data.importers.papers import Papers

logger = logging.getLogger("capcli")


@dataclass
class Challenge:
    """The rows of the challenge's files."""

    images: dict[str, Row] = field(default_factory=dict)
    annotations: dict[str, list[Row]] = field(default_factory=dict)
    """By the id of their image."""

    def read(self, path: Path) -> list[InputError]:
        """Add a file's rows, and give the errors of those that have no usable id."""
        items = [item for item in json_sections(path, read_text(path)) if item.section in ("images", "annotations")]
        if not any(item.section == "images" for item in items):
            raise InputError(str(path), "not a file of the SciCap Challenge: it lists no images")
        errors = []
        for item in items:
            row = Row(item.where, item.value if isinstance(item.value, dict) else {})
            try:
                if item.section == "annotations":
                    self.annotations.setdefault(row.required("image_id"), []).append(row)
                elif (first := self.images.setdefault(row.required("id"), row)).cells != row.cells:
                    raise row.error(f"the id {row.text('id')} already names another image ({first.where})")
            except InputError as error:
                errors.append(error)
        return errors

    def found(self, finder: ImageFinder, split: str, image: Row, annotation: Row, document: str) -> Found:
        figure = Figure(
            id=image.required("id"),
            document=document,
            source=image.required("file_name"),
            mentions=tuple(dict.fromkeys(annotation.texts("mention"))),
            paragraphs=annotation.texts("paragraph"),
            ocr=image.texts("ocr"),
        )
        # Not `caption_no_index`, which can lose digits along with the label.
        caption = annotation.text("caption") or None
        if caption is None and split != "test":
            raise annotation.error(f"the image {figure.id} has no caption")
        entry = captioned(figure, caption, image.optional("figure_type"))
        return Found(image.where, entry, finder.find(image, "file_name", split), split)


def challenge_files(path: Path) -> list[Path]:
    """The file itself, or a folder's files that are named after a split."""
    if path.is_file():
        return [path]
    files = _named_after_splits(files_under(path))
    if files := [each for each in files if not re.search("metadata|submission", each.stem, re.IGNORECASE)]:
        return files
    raise UsageError(f"{path} holds no file of the SciCap Challenge, such as train.json, val.json or public-test.json")


def read_challenge(path: Path, images: Path | None, split: str | None) -> Iterator[Found | InputError]:
    """A figure whose paper no metadata file names counts as a paper of its own."""
    files = challenge_files(path)
    finder = ImageFinder(images or (path.parent if path.is_file() else path))
    papers = Papers()
    yield from papers.read(_metadata_files(path))
    for file in files:
        part = split or find_split(file.stem)
        if part is None:
            raise UsageError(f"the name of {file} does not say which split it is: give --split")
        challenge = Challenge()
        try:
            yield from challenge.read(file)
        except InputError as error:
            yield error
        usable = {name: image for name, image in challenge.images.items() if name not in papers.doubtful}
        yield from each_or_error(partial(_read, challenge, papers, finder, part), usable.values())
        for name, rows in challenge.annotations.items():
            if name not in challenge.images:
                yield rows[0].error(f"there is no image with the id {name}")
        if unnamed := sum(name not in papers.by_image for name in usable):
            logger.warning(
                "No metadata file, such as train-metadata.json, names the papers of %d figures in %s. "
                "They have no profiles, and their papers may lie in two splits.",
                unnamed,
                file,
            )


def _named_after_splits(files: Iterable[Path]) -> list[Path]:
    return [each for each in files if each.suffix.lower() == ".json" and find_split(each.stem)]


def _metadata_files(path: Path) -> list[Path]:
    """All of them, to be joined by image id: their names do not match those of the files that they describe."""
    near = sorted(path.parent.glob("[!.]*")) if path.is_file() else files_under(path)
    return [each for each in _named_after_splits(near) if "metadata" in each.stem.casefold()]


def _read(challenge: Challenge, papers: Papers, finder: ImageFinder, split: str, image: Row) -> Found:
    name = image.required("id")
    annotations = challenge.annotations.get(name, [Row(image.where, {})])
    return challenge.found(finder, split, image, annotations[0], papers.by_image.get(name, name))
