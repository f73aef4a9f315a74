"""One line of a data set's files: a figure's record, and what only a data set knows of the figure."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from capcli.errors import InputError, UsageError
from capcli.files import open_text, place, write_whole
from capcli.records import Figure

LOWEST_RATING, HIGHEST_RATING = 1, 6
LEVELS = list(range(LOWEST_RATING, HIGHEST_RATING + 1))


class RatedPair(BaseModel):
    """Two other captions for a figure, of about one length, so that only what they say tells them apart."""

    model_config = ConfigDict(frozen=True)

    better: str
    better_rating: float = Field(ge=LOWEST_RATING, le=HIGHEST_RATING)
    worse: str
    worse_rating: float = Field(ge=LOWEST_RATING, le=HIGHEST_RATING)


class _Line(BaseModel):
    """The fields that capcli knows. Any of them but the id may be null or left out."""

    model_config = ConfigDict(strict=True, extra="allow")

    id: str
    version: int | None = None
    document: str | None = None
    source: str | None = None
    page: int | None = None
    bbox: list[int | float] | None = Field(None, min_length=4, max_length=4)
    label: str | None = None
    original_caption: str | None = None
    mentions: list[str] | None = None
    paragraphs: list[str] | None = None
    ocr: list[str] | None = None
    image: str | None = None
    original_rating: int | float | None = Field(None, ge=LOWEST_RATING, le=HIGHEST_RATING)
    profile: list[str] | None = None
    figure_type: str | None = None
    printed_label: str | None = None
    rated_by: str | None = None
    alt_text: str | None = None
    rated_pair: RatedPair | None = Field(None, strict=False)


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
    rated_pair: RatedPair | None = None
    other: Mapping[str, Any] = field(default_factory=dict)
    """Fields that a user added, which are written back as they came."""

    def to_json(self) -> str:
        known = {name: value for name, value in vars(self).items() if name in _Line.model_fields and value is not None}
        return json.dumps({**self.figure.to_dict(), **known, **self.other}, default=BaseModel.model_dump)

    @classmethod
    def parse(cls, line: str, where: str) -> Self:
        try:
            read = _Line.model_validate(json.loads(line))
            figure = Figure.from_dict({"document": read.id, "source": ""} | read.model_dump(exclude_none=True))
        except json.JSONDecodeError as error:
            raise InputError(where, f"not a JSON record ({error.msg})") from error
        except ValidationError as refusal:
            fault = refusal.errors()[0]
            if not fault["loc"] or fault["type"] == "missing":
                raise InputError(where, "not a figure's record: it has no id") from None
            wanted = fault["msg"].partition(" should ")[2]
            raise InputError(where, f"{fault['loc'][0]} must {wanted}, not {fault['input']!r:.60}") from None
        except UsageError as error:
            raise InputError(where, str(error)) from error
        profile, other = None if read.profile is None else tuple(read.profile), read.model_extra or {}
        labels = read.rated_by, read.alt_text, read.rated_pair
        return cls(figure, profile, read.figure_type, read.printed_label, *labels, other)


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
