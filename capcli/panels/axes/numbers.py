"""The value that a tick's label stands for."""

import re
from collections.abc import Sequence
from datetime import date
from functools import lru_cache

_SIGNS = str.maketrans(dict.fromkeys("−–—‐‑‒", "-") | dict.fromkeys("×·∙⋅*✕", "x") | dict.fromkeys(" $€£¥", ""))
_SUPERSCRIPTS = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"
_NUMBER = re.compile(rf"({_PLAIN})(%|°[CNE]?|[xX]|[kKMBG]|bn|s|ms|h)?")
_POWER = re.compile(rf"(?:({_PLAIN})x|([-+]))?(10|2|e)\^([-+]?\d{{1,2}}(?:\.\d+)?)")
_OFFSET = re.compile(rf"(?:(1e[-+]?\d{{1,2}})|\(?[x#]?10\^([-+]?\d{{1,2}})\)?)?((?=[-+]){_PLAIN})?")
_MULTIPLES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "G": 1e9, "bn": 1e9}
_BASES = {"10": 10.0, "2": 2.0, "e": 2.718281828459045}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR, _DAY, _NAME = r"(?P<y>(?:19|20)\d\d)", r"(?P<d>\d\d?)", rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}[-/](?P<m>0\d|1[0-2])(?:[-/]{_DAY})?",
        rf"(?P<m>\d\d?)[-/]{_YEAR}",
        rf"(?:{_DAY}[- ])?{_NAME}[- ,]*{_YEAR}",
        rf"{_NAME} {_DAY},? {_YEAR}",
        rf"{_YEAR}[- ]{_NAME}",
        rf"{_NAME}-{_DAY} {_YEAR}",
    )
]


def _normal(text: str) -> str:
    text = _SUPERSCRIPTS.sub(lambda found: "^" + found[0].translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")), text)
    text = text.translate(_SIGNS)
    if re.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?\D{0,2}", text):
        return text.replace(",", "")
    return text.replace(",", ".")


@lru_cache(maxsize=4096)
def number_in(text: str) -> float | None:
    """45 for "45%", 2000 for "2k", 0.001 for "10^-3"."""
    normal = _normal(text)
    if len(normal) > 24:
        return None
    if found := _NUMBER.fullmatch(normal):
        value = float(found[1]) * _MULTIPLES.get(found[2], 1)
        return value if abs(value) < 1e300 else None
    if found := _POWER.fullmatch(normal):
        return float(float(found[1] or f"{found[2] or ''}1") * _BASES[found[3]] ** float(found[4]))
    return None


def values_in(labels: Sequence[str]) -> list[float]:
    """Beside a plain 0 or 500, the point in 1.000 and 1.500 sets off thousands."""
    grouped = [text for text in labels if re.fullmatch(r"[-−]?[1-9]\d{0,2}(\.\d{3})*\.\d00", text)]
    plain = [text for text in labels if re.fullmatch(r"[-−]?\d{1,3}", text)]
    if grouped and plain and len(grouped) + len(plain) == len(labels):
        labels = [text.replace(".", "") for text in labels]
    return [number_in(text) or 0.0 for text in labels]


@lru_cache(maxsize=4096)
def year_in(text: str) -> float | None:
    """A date as its year and the share of it that has passed."""
    for pattern in _DATES:
        if found := pattern.fullmatch(text.replace("−", "-").replace("–", "-")):
            parts = found.groupdict()
            month = _MONTHS.index(parts["name"].lower()) + 1 if "name" in parts else int(parts["m"])
            try:
                day = date(int(parts["y"]), month, int(parts.get("d") or 1))
            except ValueError:
                return None
            return day.year + (day - date(day.year, 1, 1)).days / 365.25
    return None


def years_in(labels: Sequence[str], last_year: int | None) -> list[float | None]:
    """The labels of a date axis, of which some or all may leave out the year."""
    values = [year_in(text) or (float(text) if re.fullmatch(_YEAR, text) else None) for text in labels]
    shares = [
        None if value else (year_in(f"{text} 2001") or 0) - 2001 for text, value in zip(labels, values, strict=True)
    ]
    if not any(values) and last_year and shares[-1] is not None and shares[-1] >= 0:
        values[-1] = last_year + shares[-1]
    for step in (1, -1):
        known = None
        for index in range(len(labels))[::step]:
            share = shares[index]
            if known and not values[index] and share is not None and share >= 0:
                values[index] = known + step * ((step * (share - known)) % 1)
            known = values[index] or known
    return values


def is_date(text: str) -> bool:
    return bool(year_in(text) or year_in(f"{text} 2001"))


def unit_of(labels: Sequence[str]) -> str | None:
    """What follows the number in every label but a zero."""
    found = (_NUMBER.fullmatch(_normal(text)) for text in labels)
    units = {each[2] if each else None for each in found if not (each and float(each[1]) == 0)}
    unit = units.pop() if len(units) == 1 else None
    return None if unit in _MULTIPLES else "×" if unit in ("x", "X") else unit


def offset_in(text: str) -> tuple[float, float] | None:
    """The factor and the addend in a note such as "1e6", "×10^-3" or "1e-5+2" at the end of an axis."""
    # OCR takes the 1 for a letter, and may miss that the exponent is raised.
    text = re.sub(r"^[xX]10(?=-?[1-9]$)", "x10^", re.sub(r"^[lI](?=e[-+]?\d)", "1", _normal(text)))
    found = _OFFSET.fullmatch(text)
    if not found or not (found[1] or found[2] or (found[3] and (found[3][0] == "+" or "e" in found[3]))):
        return None
    return float(found[1] or f"1e{found[2] or 0}"), float(found[3] or 0)
