"""SciCap: one JSON object per figure, under SciCap-Caption-All/{Train,Val,Test}."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from capcli.errors import InputError, UsageError
from capcli.records import Figure
from capcli.tables.reading import Columns, read_table
from capcli.tables.rows import Row, each_or_error
from capcli_training.data.dataset import find_split
from capcli_training.data.importers.found import Found, captioned
from capcli_training.data.importers.images import ImageFinder, files_under

CAPTIONS = "SciCap-Caption-All"
COLUMNS = Columns(
    {name: (name,) for name in ("paper-ID", "figure-ID", "0-originally-extracted", "figure-type", "Img-text")},
    required=("paper-ID", "figure-ID", "0-originally-extracted"),
)


def read_scicap(path: Path, images: Path | None, split: str | None) -> Iterator[Found | InputError]:
    """`path` holds the captions' folder, is that folder, or is one of its splits."""
    if not path.is_dir():
        raise UsageError(f"{path} is not a folder: give the one that holds {CAPTIONS}")
    inner = [each for each in path.iterdir() if each.name.casefold() == CAPTIONS.casefold()]
    captions = inner[0] if inner else path
    whole = path.resolve()
    top = next((each.parent for each in (whole, whole.parent) if each.name.casefold() == CAPTIONS.casefold()), path)
    finder = ImageFinder(images or top)
    files = [file for file in files_under(captions) if file.suffix.lower() == ".json"]
    splits = [(file, split or find_split(file.resolve().parent.name) or find_split(file.stem)) for file in files]
    if not any(part for _, part in splits):
        raise UsageError(f"{path} holds no {CAPTIONS}/Train, Val or Test with JSON files (unzip them first)")
    for file, part in splits:
        try:
            if part:
                yield from each_or_error(partial(_read, finder, part), read_table(file, COLUMNS))
        except InputError as error:
            yield error


def _read(finder: ImageFinder, split: str, row: Row) -> Found:
    name = row.required("figure-ID")
    figure = Figure(
        id=name.removesuffix(".png"), document=row.required("paper-ID"), source=name, ocr=row.texts("Img-text")
    )
    entry = captioned(figure, row.text("0-originally-extracted"), row.optional("figure-type"))
    return Found(row.where, entry, finder.find(row, "figure-ID", split), split)
