"""--pages and --figures."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from capcli.errors import UsageError
from capcli.records import Figure
from capcli.text.label_words import series_of

_RANGE = re.compile(r"(?P<prefix>.*?)(?P<first>\d{1,9})(?P<dash>-(?:(?:(?P=prefix))?(?P<last>\d{1,9}))?)?")


@dataclass(frozen=True)
class Span:
    """`S2-S4` is the prefix "s" with 2 to 4. An open range ends at infinity."""

    prefix: str
    first: int
    last: float

    def holds(self, label: str) -> bool:
        number = label.removeprefix(self.prefix)
        return label.startswith(self.prefix) and number.isdecimal() and self.first <= int(number) <= self.last


@dataclass(frozen=True)
class Selection:
    pages: str | None = None
    figures: str | None = None

    def __post_init__(self) -> None:
        for name, text in (("pages", self.pages), ("figures", self.figures)):
            if text is not None:
                object.__setattr__(self, name, ",".join(sorted(set(_items(name, text)))))

    def among(self, figures: Sequence[Figure]) -> list[Figure]:
        """Those of one paper's figures that are asked for. Where it has plain figures, "1" does not mean Scheme 1."""
        has_plain = any(figure.label and not figure.label_word for figure in figures)
        return [
            figure
            for figure in figures
            if _matches(self.pages, str(figure.page))
            and any(_matches(self.figures, name) for name in _names(figure, has_plain=has_plain))
        ]


def _names(figure: Figure, *, has_plain: bool) -> list[str]:
    label = (figure.label or "").casefold().replace("–", "-")
    if not figure.label_word:
        return [label]
    return [figure.label_word.lower() + label] + ([] if has_plain else [label])


def _joined_series(found: re.Match[str]) -> str:
    """Write "Schemes 1" as "scheme1"."""
    series = series_of(found[1])
    return series.lower() if series else found[0]


def _items(option: str, text: str) -> list[str]:
    text = re.sub(r"\bfig(?:ure)?s?\.?", "", text.casefold())
    text = re.sub(r"([^\W\d]{3,})\s*", _joined_series, text)
    items = re.sub(r"\s*[-–—]\s*", "-", text).replace(",", " ").replace(";", " ").split()
    for item in items or [""]:
        span = _span(item)
        is_page = span is not None and not span.prefix and 0 < span.first <= span.last
        if not item or (option == "pages" and not is_page):
            example = "1,3-5,8-" if option == "pages" else "1,3-5,S2"
            raise UsageError(f"--{option} takes a list such as {example}, not {text!r}")
    return items


def _span(item: str) -> Span | None:
    if found := _RANGE.fullmatch(item):
        last = float(found["last"] or ("inf" if found["dash"] else found["first"]))
        return Span(found["prefix"], int(found["first"]), last)
    return None


def _matches(items: str | None, label: str) -> bool:
    """An item can be a label as it stands: theses number their figures 2-1, 2-2."""
    if items is None:
        return True
    return any(item == label or ((span := _span(item)) and span.holds(label)) for item in items.split(","))
