"""Numbers to the precision that they were read with, and lists, in English."""

import math
import re
from collections.abc import Sequence

from capcli.panel import Axis, Coordinate

COUNTS = "no one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
# Of an axis. A listener has no use for finer steps.
FINEST_STEP = 0.02
_UNIT = re.compile(r"(?P<name>.*\S) ?[(\[](?P<unit>[^()\[\]]{1,12})[)\]]")
_PLAIN_UNIT = re.compile(r"(?!.*(?:log|a\.?u|norm|rel|test|train|val|avg|mean|std|ours))[%°µμ$€A-Za-z][\w/°µμ·%]{0,6}")


def unit_of(axis: Axis) -> str:
    """Where its title ends in one that reads well after a number."""
    title = axis.title or ""
    if "%" in f"{title}{axis.unit}" or re.search(r"(?i)\bper ?cent(?!ile)", title):
        return "%"
    match = _UNIT.fullmatch(title)
    # "Loss (x)" names a variable, and "Time (s)" a unit.
    is_unit = match and _PLAIN_UNIT.fullmatch(match["unit"]) and (len(match["unit"]) > 1 or match["unit"] in "shgmKVWJ")
    return match["unit"] if match and is_unit and not re.fullmatch(r"[A-Z]{3,}\d*", match["unit"]) else ""


def bare_title(axis: Axis) -> str | None:
    match = _UNIT.fullmatch(axis.title or "")
    return match["name"] if match and unit_of(axis) else axis.title


def amount(value: Coordinate, axis: Axis, tolerance: float) -> str:
    if isinstance(value, str):
        return value
    low, high = axis.range or (0, value)
    step = abs(value) / 5 if axis.scale == "log" else abs(high - low) * max(4 * tolerance, FINEST_STEP)
    if axis.scale == "log" and abs(value - round(value)) < step / 10:
        step = min(step, max(1, step / 10))
    value = round(value, -math.floor(math.log10(step or 1))) + 0.0
    unit = unit_of(axis)
    return _number(value) + (unit if unit in ("%", "") else f" {unit}")


def _number(value: float) -> str:
    for size, name in ((1e9, "billion"), (1e6, "million")):
        if size <= abs(value) < 1000 * size:
            return f"{value / size:g} {name}"
    if value and not 1e-4 <= abs(value) < 1e12:
        return re.sub(r"e\+?(-?)0*", r"e\1", f"{value:.3g}")
    # Years have no separator.
    return f"{value:,.0f}" if abs(value) >= 1e4 else f"{value:.10g}"


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def counted(number: int, noun: str) -> str:
    plural = "" if number == 1 or noun.endswith("s") else "es" if noun.endswith("x") else "s"
    return f"{COUNTS[number] if number < len(COUNTS) else number} {noun}{plural}"


def closed(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else f"{text}."
