"""Read a CSV, TSV, JSON or JSON Lines table as spreadsheets, programs and people save it."""

import csv
import re
import unicodedata
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from capcli.errors import InputError
from capcli.files import place, read_text
from capcli.tables.json_items import Item, json_items, looks_like_json
from capcli.tables.rows import Row

SEPARATORS = ",;\t|"
MAX_LINES_ABOVE_HEADER = 50
MAX_CELL_CHARACTERS = 1 << 26
_SUMMARY = re.compile(r"(?:grand )?(?:totals?|sum|mean|average):?", re.IGNORECASE)
_COMPUTED = re.compile(r"[=#].*|[\d\s.,%/+-]+(?: \w+)?")
_RULE = re.compile(r"[\s\-=_*:+`\x1a]*")


@dataclass(frozen=True)
class Columns:
    names: Mapping[str, Sequence[str]]
    """For each column, what a header may call it, the likeliest first."""
    required: Sequence[str]
    hint: str = ""
    """What to do about a missing column."""

    def find(self, header: Sequence[str]) -> dict[str, int]:
        """The place of each column that the header has."""
        spelled = [_plain(cell) for cell in header]
        found: dict[str, int] = {}
        for column, names in self.names.items():
            places = [spelled.index(name) for name in map(_plain, names) if name in spelled]
            if free := [each for each in places if each not in found.values()]:
                found[column] = free[0]
        return found

    def lacks(self, header: Sequence[str]) -> list[str]:
        found = self.find(header)
        return [column for column in self.required if column not in found]

    def missing(self, where: str, header: Sequence[str]) -> InputError:
        wanted = " and no ".join(self.names[column][0] for column in self.lacks(header))
        present = ", ".join(filter(None, header))
        return InputError(where, f"there is no {wanted} column among: {present:.200}" + self.hint)


def read_table(path: Path, columns: Columns, ids: Container[str] = ()) -> Iterator[Row | InputError]:
    """Each row, or why it cannot be read. A file that cannot be read at all raises.

    A row of sums is passed over, unless its heading, such as "total", is among the `ids` that rows may have.
    """
    text = read_text(path)
    if not text.strip():
        raise InputError(str(path), "the file is empty")
    return _json_rows(path, text, columns) if looks_like_json(text) else _csv_rows(path, text, columns, ids)


@lru_cache(maxsize=1024)
def _plain(name: str) -> str:
    """Image_Path and "image path" are one name, and "Rating (1-6)" is rating."""
    bare = re.sub(r"(?<=\S)\s*(?:[(\[].*[)\]]|\b1\s*(?:[-–]|to)\s*\d+)\W*$", "", unicodedata.normalize("NFKC", name))
    return re.sub(r"[\W_]+", "", bare.casefold())


def _json_rows(path: Path, text: str, columns: Columns) -> Iterator[Row | InputError]:
    items = list(json_items(path, text))
    if len(items) == 1 and isinstance(items[0], Item):
        items = list(_unwrap(path, items[0], columns))
    objects = [item for item in items if isinstance(item, Item) and isinstance(item.value, dict)]
    if objects and all(columns.lacks(list(item.value)) for item in objects):
        raise columns.missing(objects[0].where, list(objects[0].value))
    for item in items:
        if isinstance(item, InputError):
            yield item
        elif not isinstance(item.value, dict):
            yield InputError(item.where, "a row must be a JSON object")
        elif item.value:
            values = list(item.value.values())
            yield Row(item.where, {name: values[at] for name, at in columns.find(list(item.value)).items()})


def _unwrap(path: Path, item: Item, columns: Columns) -> list[Item]:
    """One object can be a row, hold the list of rows, or map one column to the other."""
    if not isinstance(item.value, dict) or any(each in columns.required for each in columns.find(list(item.value))):
        return [item]
    lists = [value for value in item.value.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(lists) == 1:
        return [Item(f"{path}, entry {number}", value) for number, value in enumerate(lists[0], 1)]
    if len(columns.required) == 2 and not lists:
        names = [columns.names[column][0] for column in columns.required]
        return [Item(f"{path}, entry {pair[0]}", dict(zip(names, pair, strict=True))) for pair in item.value.items()]
    return [item]


def _csv_rows(path: Path, text: str, columns: Columns, ids: Container[str]) -> Iterator[Row | InputError]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    lines = [f"{line}\n" for line in text.split("\n")]
    start, separator, header = _find_header(path, lines, columns)
    places = columns.find(header)
    for column, at in places.items():
        if [cell.casefold() for cell in header].count(header[at].casefold()) > 1:
            raise InputError(place(path, start + 1), f"two columns are called {header[at]}: which is the {column}?")
    at = start + 1
    while at < len(lines):
        where, is_comment = place(path, at + 1), lines[at].lstrip().startswith("#")
        cells, at = _read_row(lines, at, separator)
        if cells is None:
            yield InputError(where, "a quotation mark opens a cell and is never closed")
        elif _is_decoration(cells, header) or _is_summary(cells, ids) or (is_comment and not any(cells[1:])):
            continue
        elif any(cells[len(header) :]):
            advice = f"put quotation marks around a cell that holds {separator!r}"
            yield InputError(where, f"the row has {len(cells)} cells and the header {len(header)}: {advice}")
        else:
            yield Row(where, {name: cells[index] for name, index in places.items() if index < len(cells)})


def _find_header(path: Path, lines: Sequence[str], columns: Columns) -> tuple[int, str, list[str]]:
    """The header shows the separator, too: it is the one that brings the wanted columns out."""
    candidates = []
    for at in range(min(len(lines), MAX_LINES_ABOVE_HEADER)):
        for separator in SEPARATORS:
            header = _read_row(lines, at, separator)[0] or []
            while header and not header[-1]:
                header.pop()
            if not columns.lacks(header):
                return at, separator, header
            candidates.append((at, header))
    at, header = max(candidates, key=lambda each: (len(columns.find(each[1])), len(each[1]) > 1, bool(each[1])))
    raise columns.missing(place(path, at + 1), header)


def _read_row(lines: Sequence[str], at: int, separator: str) -> tuple[list[str] | None, int]:
    """The cells of the row that starts on a line, and the line after it."""
    padding = re.compile(rf'(?<=") +(?={re.escape(separator)}|$)')
    for is_padded in (False, True):
        rest = (padding.sub("", lines[each]) if is_padded else lines[each] for each in range(at, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            return [cell.strip() for cell in next(reader)], at + reader.line_num
    # Typed by hand, a cell may start with a quoted word.
    cells = [cell.strip() for cell in lines[at].split(separator)]
    return None if any(cell.count('"') % 2 for cell in cells) else cells, at + 1


def _is_decoration(cells: Sequence[str], header: Sequence[str]) -> bool:
    """An empty row, a ruled line, or the header again where two files were joined."""
    filled = [cell for cell in cells if cell]
    if all(map(_RULE.fullmatch, filled)):
        return True
    return [cell.lstrip("\ufeff") for cell in filled] == [cell for cell in header if cell]


def _is_summary(cells: Sequence[str], ids: Container[str]) -> bool:
    heading, *values = filter(None, cells)
    return bool(_SUMMARY.fullmatch(heading)) and heading not in ids and all(map(_COMPUTED.fullmatch, values))
