"""Find the figure that a row of ratings or predictions is about."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from capcli.errors import InputError
from capcli.records import Figure
from capcli.tables.reading import Columns, read_table
from capcli.tables.rows import Row, all_or_error

# In COCO's annotations `id` counts captions, so `image_id` goes first.
ID_NAMES = ("image id", "id", "figure id", "figure", "image", "image path", "file name", "file")

logger = logging.getLogger("capcli")
Value = TypeVar("Value")


class Lookup:
    """By id, also as a spreadsheet rewrites it (another case, 12.0 for 12), or by the name of the image."""

    def __init__(self, figures: Iterable[Figure]) -> None:
        self._ids: set[str] = set()
        self._loose: list[dict[str, set[str]]] = [defaultdict(set) for _ in range(3)]
        for figure in figures:
            self._ids.add(figure.id)
            by_id, by_path, by_name = self._loose
            by_id[_loose(figure.id)].add(figure.id)
            for path in filter(None, (figure.source, figure.image)):
                by_path[_loose(path)].add(figure.id)
                by_name[_loose(PureWindowsPath(path).name)].add(figure.id)

    def find(self, row: Row) -> str | None:
        name = row.required("id")
        if name in self._ids:
            return name
        found = next((each[_loose(name)] for each in self._loose if _loose(name) in each), set())
        if len(found) > 1:
            raise row.error(f"{name} fits {len(found)} figures: give the figure's id")
        return next(iter(found), None)


def values_by_figure(
    path: Path, columns: Columns, read: Callable[[Row], Value | None], lookup: Lookup, scope: str, outcome: str
) -> dict[str, Value]:
    """A table's one value for each figure. `scope` names the figures, and `outcome` what a bad row has led to."""
    values: dict[str, tuple[Value, Row]] = {}
    strangers: list[Row] = []

    def take(row: Row) -> None:
        name, value = lookup.find(row), read(row)
        if name is None:
            strangers.append(row)
        elif value is not None:
            earlier, first = values.setdefault(name, (value, row))
            if earlier != value:
                raise row.error(f"{row.text('id')} is given twice, and differently ({first.where})")

    rows = len(all_or_error(take, read_table(path, columns), outcome))
    if not rows:
        raise InputError(str(path), f"the file has no rows. {outcome}")
    if strangers:
        example = f"{strangers[0].text('id')} ({strangers[0].where})"
        if len(strangers) == rows:
            raise InputError(str(path), f"none of its ids is in {scope}; the first is {example}. {outcome}")
        logger.warning("Passed over %d rows whose id is not in %s, such as %s.", len(strangers), scope, example)
    return {name: value for name, (value, _) in values.items()}


def _loose(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").removeprefix("'").removeprefix("./")
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", plain)
