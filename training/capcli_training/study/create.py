"""Shuffle each figure's captions, and write what the raters get apart from the key."""

import base64
import hashlib
import io
import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from capcli.errors import UsageError
from capcli.files import write_text
from capcli.report.escapes import spreadsheet_cell
from capcli.text.labels import strip_label
from capcli_training.data.dataset import Dataset, Example
from capcli_training.data.sampling import sample, shuffled
from capcli_training.evaluation.grids import to_csv
from capcli_training.evaluation.systems import Split, System
from capcli_training.study.key import AUTHOR, HIGHEST_SCORE, KEY_FILE, Item, Key
from capcli_training.study.sheets import SHEET_COLUMNS, SHEET_VERSION

PAGE, SHEET = Path("for-raters/index.html"), Path("for-raters/sheet.csv")
MAX_SYSTEMS = len(ascii_uppercase) - 1
# Wider than the page shows a figure, and small enough to send by mail.
MAX_IMAGE_SIDE = 1400
IMAGE_QUALITY = 90
# Without digits and vowels, a spreadsheet takes a name for neither a number nor a month.
_NAME_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstz")

logger = logging.getLogger("capcli")


def check_study(folder: Path, names: Sequence[str]) -> None:
    if (folder / KEY_FILE).exists():
        raise UsageError(
            f"{folder} already holds a study, whose sheets cannot be read without its key: use another --out"
        )
    if len(names) > MAX_SYSTEMS:
        raise UsageError(f"a study compares at most {MAX_SYSTEMS} systems with the authors")
    if len({AUTHOR, *names}) <= len(names):
        raise UsageError(f"the systems need names of their own, other than {AUTHOR!r}: write a path as ./NAME")


def choose_figures(split: Split, given: Sequence[System], count: int, seed: int) -> list[Example]:
    """Only figures that every system has captioned, so that all are rated on the same."""
    whole = [each for each in split.examples if each.figure.image and all(system.caption(each) for system in given)]
    if not whole:
        raise UsageError(f"no figure of the {split.name} split has an image and a caption in each file of predictions")
    if left_out := len(split.examples) - len(whole):
        logger.warning(
            "Left out %d of %d figures: a prediction or the image is missing.", left_out, len(split.examples)
        )
    chosen = sample(whole, lambda each: each.figure.id, count, seed)
    split.dataset.check_crops(each.figure for each in chosen)
    return shuffled(chosen, lambda each: each.figure.id, seed)


def write_study(
    folder: Path, dataset: Dataset, examples: Sequence[Example], systems: Sequence[System], seed: int
) -> Key:
    drawn = [_shuffled_captions(example, systems, seed) for example in examples]
    study = hashlib.sha256(ascii(drawn).encode()).hexdigest()[:6].translate(_NAME_LETTERS)
    items = [
        [
            Item(
                item=f"{study}-{number}{letter}",
                figure=example.figure.id,
                document=example.figure.document,
                figure_type=example.figure_type,
                systems=names,
                caption=caption,
            )
            for letter, (caption, names) in zip(ascii_uppercase, captions, strict=False)
        ]
        for number, (example, captions) in enumerate(zip(examples, drawn, strict=True), 1)
    ]
    key = Key(study, [AUTHOR, *(each.name for each in systems)], [item for each in items for item in each])
    # The page is handed nothing that would tell who wrote a caption.
    figures = [
        (_image(dataset, example), [(item.item, item.caption, spreadsheet_cell(item.caption)) for item in shown])
        for example, shown in zip(examples, items, strict=True)
    ]
    templates = Environment(loader=PackageLoader(__package__, "page"), autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("index.html").render(
        study=study, figures=figures, highest=HIGHEST_SCORE, columns=SHEET_COLUMNS, version=SHEET_VERSION
    )
    blank = dict.fromkeys(SHEET_COLUMNS, "") | {"version": SHEET_VERSION}
    write_text(folder / PAGE, page)
    # The byte order mark tells Excel that the file is UTF-8.
    write_text(folder / SHEET, "\ufeff" + to_csv([blank | {"item": e.item, "caption": e.caption} for e in key.items]))
    key.write(folder)
    return key


def _shuffled_captions(example: Example, systems: Sequence[System], seed: int) -> list[tuple[str, list[str]]]:
    written = {AUTHOR: example.figure.original_caption or ""} | {each.name: each.caption(example) for each in systems}
    writers = defaultdict(list)
    for name, caption in written.items():
        # A label would give its writer away.
        writers[strip_label(" ".join(caption.split()))].append(name)
    return shuffled(writers.items(), lambda each: each[0], (seed, example.figure.id))


def _image(dataset: Dataset, example: Example) -> str:
    encoded = io.BytesIO()
    with Image.open(io.BytesIO(dataset.with_crop(example.figure).png or b"")) as crop:
        crop.thumbnail((MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
        crop.save(encoded, "WEBP", quality=IMAGE_QUALITY)
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}"
