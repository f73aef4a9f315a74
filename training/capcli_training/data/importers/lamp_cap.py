"""LaMP-Cap: per paper one target and its profile figures, as ids into the SciCap Challenge's files."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from capcli.errors import InputError, UsageError
from capcli.tables.reading import Columns, read_table
from capcli.tables.rows import Row, each_or_error
from capcli_training.data.dataset import PROFILES, find_split
from capcli_training.data.importers.challenge import Challenge, challenge_files
from capcli_training.data.importers.found import Found
from capcli_training.data.importers.images import ImageFinder
from capcli_training.data.importers.papers import arxiv_id

COLUMNS = Columns({name: (name,) for name in ("arXiv_id", "target", "profile")}, ("arXiv_id", "target", "profile"))


def read_lamp_cap(
    path: Path, challenge_folder: Path | None, images: Path | None, split: str | None
) -> Iterator[Found | InputError]:
    files = _metadata_files(path)
    folder = challenge_folder or (path.parent if path.is_file() else path)
    challenge = Challenge()
    try:
        sources = challenge_files(folder)
    except UsageError as error:
        raise UsageError(f"{error}. LaMP-Cap only points into those: give their folder with --challenge") from error
    for file in sources:
        yield from challenge.read(file)
    finder = ImageFinder(images or (folder.parent if folder.is_file() else folder))
    profiles: list[Found] = []
    for file in files:
        part = split or find_split(file.stem)
        if part is None:
            raise UsageError(f"the name of {file} does not say which split it is: give --split")
        for paper in each_or_error(partial(_read, challenge, finder, part), read_table(file, COLUMNS)):
            for each in [paper] if isinstance(paper, InputError) else paper:
                if isinstance(each, Found) and each.part == PROFILES:
                    profiles.append(each)
                else:
                    yield each
    # Last, so that a figure that is both stays a target.
    yield from profiles


def _metadata_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if files := sorted(path.glob("metadata/*-metadata.json")) or sorted(path.glob("*-metadata.json")):
        return [file for file in files if not file.name.startswith(".")]
    raise UsageError(f"{path} holds no metadata/train-metadata.json, val-metadata.json or test-metadata.json")


def _read(challenge: Challenge, finder: ImageFinder, split: str, paper: Row) -> list[Found | InputError]:
    document = arxiv_id(paper.required("arXiv_id"))

    def figure(cells: object) -> Found:
        pointer = Row(paper.where, cells if isinstance(cells, dict) else {})
        name, caption_id = pointer.required("image_id"), pointer.required("caption_id")
        if name not in challenge.images:
            raise paper.error(f"paper {document}: the challenge's files have no image {name}")
        annotations = [each for each in challenge.annotations.get(name, []) if each.text("id") == caption_id]
        if not annotations:
            raise paper.error(f"paper {document}: the challenge's files have no caption {caption_id} of image {name}")
        found = challenge.found(finder, split, challenge.images[name], annotations[0], document)
        figure_type = found.entry.figure_type or pointer.optional("figure_type")
        return replace(found, entry=replace(found.entry, figure_type=figure_type))

    target, listed = figure(paper.cells.get("target")), paper.cells.get("profile")
    if not isinstance(listed, list):
        raise paper.error(f"paper {document}: the profile must be a list")
    others = list(each_or_error(figure, listed))
    profiles = [each for each in others if isinstance(each, Found) and each.entry.figure.original_caption]
    target = replace(target, entry=replace(target.entry, profile=tuple(each.entry.figure.id for each in profiles)))
    errors = [each for each in others if isinstance(each, InputError)]
    return [target, *(replace(each, part=PROFILES) for each in profiles), *errors]
