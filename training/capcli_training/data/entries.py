"""One line of a data set's files: a figure's record, and what only a data set knows of the figure."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from capcli.errors import InputError, UsageError
from capcli.files import open_text, place, write_whole
from capcli.records import Figure

LOWEST_RATING, HIGHEST_RATING = 1, 6
LEVELS = list(range(LOWEST_RATING, HIGHEST_RATING + 1))

_Check = tuple[Callable[[Any], bool], str]
_TEXT: _Check = (lambda value: isinstance(value, str), "text")
_TEXTS: _Check = (lambda value: isinstance(value, list) and all(map(_TEXT[0], value)), "a list of texts")
_CHECKS: dict[str, _Check] = {
    **dict.fromkeys(("id", "document", "source", "label", "original_caption", "image"), _TEXT),
    **dict.fromkeys(("figure_type", "printed_label", "rated_by", "alt_text"), _TEXT),
    **dict.fromkeys(("mentions", "paragraphs", "ocr", "profile"), _TEXTS),
    "page": (lambda value: isinstance(value, int), "a whole number"),
    "bbox": (lambda value: isinstance(value, list) and len(value) == 4, "a list of four numbers"),
    "version": (lambda value: isinstance(value, int), "a whole number"),
    "original_rating": (
        lambda value: type(value) in (int, float) and LOWEST_RATING <= value <= HIGHEST_RATING,
        f"a number from {LOWEST_RATING} to {HIGHEST_RATING}",
    ),
}


@dataclass(frozen=True)
class Entry:
    figure: Figure
    profile: tuple[str, ...] | None = None
    """None stands for the nearest figures of the same paper."""
    figure_type: str | None = None
    printed_label: str | None = None
    """What stood before an imported caption, such as "Fig. 3."."""
    rated_by: str | None = None
    """The teacher or file that `original_rating` comes from."""
    alt_text: str | None = None
    other: Mapping[str, Any] = field(default_factory=dict)
    """Fields that a user added, which are written back as they came."""

    def to_json(self) -> str:
        own = {
            "profile": self.profile,
            "figure_type": self.figure_type,
            "printed_label": self.printed_label,
            "rated_by": self.rated_by,
            "alt_text": self.alt_text,
        }
        known = {name: value for name, value in own.items() if value is not None}
        return json.dumps({**self.figure.to_dict(), **known, **self.other})

    @classmethod
    def parse(cls, line: str, where: str) -> Self:
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise InputError(where, f"not a JSON record ({error.msg})") from error
        if not isinstance(record, dict) or record.get("id") is None:
            raise InputError(where, "not a figure's record: it has no id")
        other = {name: value for name, value in record.items() if name not in _CHECKS}
        record = {name: value for name, value in record.items() if value is not None}
        for name, (fits, wanted) in _CHECKS.items():
            if name in record and not fits(record[name]):
                raise InputError(where, f"{name} must be {wanted}, not {record[name]!r:.60}")
        try:
            figure = Figure.from_dict({"document": record["id"], "source": ""} | record)
        except UsageError as error:
            raise InputError(where, str(error)) from error
        profile = tuple(record["profile"]) if "profile" in record else None
        texts = {name: record.get(name) for name in ("figure_type", "printed_label", "rated_by", "alt_text")}
        return cls(figure, profile, **texts, other=other)


def nearest_level(rating: float) -> int:
    """Python's own rounding would send both 3.5 and 4.5 to 4."""
    return int(rating + 0.5)


def read_entries(path: Path) -> Iterator[Entry]:
    lines: dict[str, int] = {}
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if line.strip():
                entry = Entry.parse(line, place(path, number))
                if (first := lines.setdefault(entry.figure.id, number)) != number:
                    raise InputError(place(path, number), f"the id {entry.figure.id} is also on line {first}")
                yield entry


def write_entries(path: Path, entries: Iterable[Entry]) -> None:
    write_whole(path, (f"{entry.to_json()}\n".encode() for entry in entries))
