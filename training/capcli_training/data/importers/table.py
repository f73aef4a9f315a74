"""A user's own table of images and captions."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from capcli.errors import InputError, UsageError
from capcli.records import Figure, document_id, figure_id
from capcli.tables.reading import Columns, read_table
from capcli.tables.rows import Row, each_or_error
from capcli.text.labels import parse_label
from capcli_training.data.dataset import find_split
from capcli_training.data.entries import HIGHEST_RATING
from capcli_training.data.importers.found import Found, captioned
from capcli_training.data.importers.images import ImageFinder

IMAGE_NAMES = (
    *("image", "image path", "image file", "image name", "image filename", "file name", "file path", "file", "path"),
    *("img", "img path", "images", "picture", "figure file", "figure path", "figure"),
)
NAMES = {
    "image": IMAGE_NAMES,
    "caption": ("caption", "original caption", "figure caption", "caption text", "captions", "legend", "text"),
    "id": ("id", "figure id", "image id"),
    "document": ("document", "document id", "paper", "paper id", "doc", "doc id", "article", "arxiv id", "doi"),
    "split": ("split", "set", "subset", "partition"),
    "label": ("figure number", "figure label", "label"),
    "mentions": ("mentions", "mention"),
    "paragraphs": ("paragraphs", "paragraph", "context"),
    "ocr": ("ocr", "ocr text", "inner text"),
    "rating": ("original rating", "rating"),
    "figure_type": ("figure type", "type"),
}


def table_columns(choices: Sequence[str]) -> Columns:
    """With the user's own names, each given as `caption=Description`."""
    names: dict[str, Sequence[str]] = {}
    for choice in choices:
        column, _, name = choice.partition("=")
        if (column := column.strip().casefold()) not in NAMES or not name.strip():
            raise UsageError(f"--column takes FIELD=NAME, where FIELD is one of {', '.join(NAMES)}; not {choice!r}")
        names[column] = (name.strip(),)
    required = list(dict.fromkeys(["image", "caption", *names]))
    others = {column: usual for column, usual in NAMES.items() if column not in names}
    return Columns(names | others, required, ". Name yours with --column, as in --column caption=Description")


def read_figure_table(
    path: Path, columns: Columns, images: Path | None, *, own_splits: bool
) -> Iterator[Found | InputError]:
    rows = read_table(path, columns)
    finder = ImageFinder(images or path.parent)
    first_captions: dict[str, str] = {}

    def read(row: Row) -> Found:
        image, caption = finder.find(row, "image"), row.required("caption")
        try:
            content = document_id(image)
        except OSError as error:
            raise row.error(f"{image}: the file cannot be read ({error.strerror})") from error
        # The id that `capcli caption` gives the image, so that its records serve as predictions.
        name = figure_id(content, 1, 1)
        if first_captions.setdefault(content, caption) != caption:
            name += f"-{hashlib.sha256(caption.encode(errors='replace')).hexdigest()[:8]}"
        figure = Figure(
            id=_name(row, "id") or name,
            document=_name(row, "document") or content,
            source=row.required("image"),
            label=_label(row),
            mentions=row.texts("mentions"),
            paragraphs=row.texts("paragraphs"),
            ocr=row.texts("ocr"),
            original_rating=row.rating("rating", HIGHEST_RATING),
        )
        entry = captioned(figure, row.optional("caption") or "", row.optional("figure_type"))
        return Found(row.where, entry, image, _split(row) if own_splits else None)

    return _one_spelling_per_paper(each_or_error(read, rows))


def _name(row: Row, column: str) -> str | None:
    """A table library turns the ids of a column with a gap into 12.0."""
    text = row.optional(column)
    return re.sub(r"^(\d+)\.0$", r"\1", text) if text else None


def _label(row: Row) -> str | None:
    """Given as 3, or as Figure 3."""
    text = _name(row, "label")
    printed = parse_label(text or "")
    return printed.number if printed else text


def _split(row: Row) -> str | None:
    text = row.optional("split")
    if text and not find_split(text):
        raise row.error(f"the split must be train, val or test, not {text!r}")
    return find_split(text or "")


def _one_spelling_per_paper(found: Iterator[Found | InputError]) -> Iterator[Found | InputError]:
    """Or "Smith2020" and "smith2020" could be drawn into two splits."""
    spellings: dict[str, str] = {}
    for each in found:
        if isinstance(each, InputError):
            yield each
            continue
        figure = each.entry.figure
        figure = replace(figure, document=spellings.setdefault(figure.document.casefold(), figure.document))
        yield replace(each, entry=replace(each.entry, figure=figure))
