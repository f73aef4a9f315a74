"""Find the figure that a row of ratings or predictions is about."""

import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from capcli.errors import InputError
from capcli.records import Figure
from capcli.report.matching import Pairs, in_same_file
from capcli.report.traits import COLUMNS as TRAIT_COLUMNS
from capcli.report.traits import Traits
from capcli.tables.reading import Columns, read_table
from capcli.tables.rows import Row, all_or_error

# In COCO's annotations `id` counts captions, so `image_id` goes first.
ID_NAMES = ("image id", "id", "figure id", "figure", "image", "image path", "file name", "file")
PLACES_SHOWN = 5

logger = logging.getLogger("capcli")
Value = TypeVar("Value")


class Lookup:
    """By id, also as a spreadsheet rewrites it (another case, 12.0 for 12), or by the name of the image.

    The figures of a PDF are known by more than their ids, where a row says more: a later capcli may number them anew.
    """

    def __init__(self, figures: Iterable[Figure]) -> None:
        self._ids: set[str] = set()
        self._loose: list[dict[str, set[str]]] = [defaultdict(set) for _ in range(3)]
        self._papers: dict[str | None, list[Figure]] = defaultdict(list)
        for figure in figures:
            self._ids.add(figure.id)
            if figure.bbox and (document := Traits(figure.id).document):
                self._papers[document].append(figure)
            by_id, by_path, by_name = self._loose
            by_id[_loose(figure.id)].add(figure.id)
            for path in filter(None, (figure.source, figure.image)):
                by_path[_loose(path)].add(figure.id)
                by_name[_loose(PureWindowsPath(path).name)].add(figure.id)

    def __contains__(self, name: object) -> bool:
        return name in self._ids

    def in_papers(self, rows: Iterable[Row]) -> dict[Row, str | None]:
        """For each row that is about a PDF here: its figure, or None if that is not certain."""
        papers: dict[str | None, dict[object, Traits]] = defaultdict(dict)
        known = {}
        for row in rows:
            with suppress(InputError):
                if (traits := Traits.of_row(row)).document in self._papers:
                    known[row] = papers[traits.document].setdefault((traits.id, traits.label), traits)
        pairs: Pairs = {}
        for document, named in papers.items():
            figures = list(map(Traits.of_figure, self._papers[document]))
            pairs |= in_same_file(list(named.values()), figures, has_all=False)
        return {row: pairs[traits].id if traits in pairs else None for row, traits in known.items()}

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
    strangers, uncertain = list[Row](), list[Row]()
    table = list(read_table(path, replace(columns, names={**columns.names, **TRAIT_COLUMNS}), lookup))
    in_papers = lookup.in_papers(row for row in table if isinstance(row, Row))

    def take(row: Row) -> None:
        by_id, value = lookup.find(row), read(row)
        if (name := in_papers.get(row, by_id)) is None:
            (uncertain if by_id else strangers).append(row)
        elif value is not None:
            earlier, first = values.setdefault(name, (value, row))
            if earlier != value:
                raise row.error(f"{row.text('id')} is given twice, and differently ({first.where})")

    rows = len(all_or_error(take, table, outcome))
    if not rows:
        raise InputError(str(path), f"the file has no rows. {outcome}")
    if uncertain:
        places = "; ".join(row.where for row in uncertain[:PLACES_SHOWN]) + "; ..." * (len(uncertain) > PLACES_SHOWN)
        logger.warning("Passed over %d rows whose id may now name another figure: %s", len(uncertain), places)
    if strangers:
        example = f"{strangers[0].text('id')} ({strangers[0].where})"
        if len(strangers) == rows:
            raise InputError(str(path), f"none of its ids is in {scope}; the first is {example}. {outcome}")
        logger.warning("Passed over %d rows whose id is not in %s, such as %s.", len(strangers), scope, example)
    return {name: value for name, (value, _) in values.items()}


def _loose(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").removeprefix("'").removeprefix("./")
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", plain)
