"""Read the sheets that raters send back."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from capcli.errors import InputError, UsageError
from capcli.tables.reading import Columns, read_table
from capcli.tables.rows import Row, all_or_error
from capcli_training.study.key import HIGHEST_SCORE, Item, Key

SHEET_VERSION = 1
SHEET_COLUMNS = ("item", "rating", "comment", "rater", "caption", "version")
SHEET_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
"""Workbooks are among them so that one in a folder is refused by name, and not passed over."""
COLUMNS = Columns(
    {
        "item": ("item", "item id", "id"),
        "rating": ("rating", "ratings", "score"),
        "comment": ("comment", "comments", "note", "notes"),
        "rater": ("rater", "rater name", "name"),
        "version": ("version",),
    },
    ("item", "rating"),
)

logger = logging.getLogger("capcli")


@dataclass(frozen=True)
class Answer:
    rater: str
    item: Item
    rating: float | None
    comment: str
    where: str = field(compare=False)


def read_sheets(paths: Sequence[Path], key: Key) -> list[Answer]:
    """One answer per rater and caption. A rater may send a sheet twice, or in parts."""
    items = {item.item.casefold(): item for item in key.items}
    spellings: dict[str, str] = {}
    answers: dict[tuple[str, str], Answer] = {}
    for path in {each.resolve(): each for given in paths for each in _sheets(given)}.values():
        sheet = _read_sheet(path, items, key.study)
        if all(each.rating is None for each in sheet):
            logger.warning("%s holds no rating.", path)
        for answer in sheet:
            rater = spellings.setdefault(answer.rater.casefold(), answer.rater)
            first = answers.get((rater, answer.item.item), answer)
            if None not in (first.rating, answer.rating) and first.rating != answer.rating:
                cause = f"{rater} has rated {answer.item.item} twice, and differently ({first.where})"
                raise InputError(answer.where, f"{cause}: leave out the older sheet, or name the raters apart")
            rating, comment = answer.rating or first.rating, answer.comment or first.comment
            answers[rater, answer.item.item] = Answer(rater, answer.item, rating, comment, answer.where)
    if all(each.rating is None for each in answers.values()):
        raise InputError(str(paths[0]), "no caption is rated: fill in the rating column")
    return list(answers.values())


def _sheets(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    # Office leaves a lock file, ~$NAME, beside an open sheet.
    files = [each for each in sorted(path.iterdir()) if not each.name.startswith((".", "~$"))]
    if sheets := [each for each in files if each.suffix.lower() in SHEET_SUFFIXES]:
        return sheets
    raise UsageError(f"{path} holds no sheet (.csv)")


def _read_sheet(path: Path, items: Mapping[str, Item], study: str) -> list[Answer]:
    rows = list(read_table(path, COLUMNS))
    # People write their name once. It holds for the rows below it, and without one the file stands for the rater.
    rater = next((name for row in rows if isinstance(row, Row) and (name := _typed(row, "rater"))), str(path))

    def read(row: Row) -> Answer:
        nonlocal rater
        rater = _typed(row, "rater") or rater
        if not re.fullmatch(rf"(?:{SHEET_VERSION}(?:[.,]0+)?)?", _typed(row, "version")):
            raise row.error(f"version {row.text('version')} is not known to this capcli: upgrade it")
        name = row.required("item")
        if (item := items.get(name.casefold().removeprefix("'"))) is None:
            raise row.error(f"{name} is no item of this study, whose items start with {study}-")
        return Answer(rater, item, row.rating("rating", HIGHEST_SCORE), _typed(row, "comment"), row.where)

    return [each for each in all_or_error(read, rows, "Nothing was reported") if each.rating or each.comment]


def _typed(row: Row, column: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from taking the text for a formula."""
    return re.sub(r"^'(?=\s*[=+\-@\d])", "", row.text(column))
