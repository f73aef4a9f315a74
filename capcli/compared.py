"""What a resumed run must have in common with its earlier part. It follows from the fields of the settings."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, NamedTuple

NOT_COMPARED = {"compared": False}
"""Marks a field that does not change the records, or that follows from another."""


class Compared(NamedTuple):
    value: Any
    default: Any = None
    """What a run had that does not name the setting, as one of an earlier release may not."""


def compared_fields(settings: Any) -> dict[str, Compared]:
    """A dataclass's fields by their flags."""
    found = {}
    for each in (each for each in fields(settings) if each.metadata != NOT_COMPARED):
        flag, value = each.name.replace("_", "-"), getattr(settings, each.name)
        if each.default is True:
            found[f"--no-{flag}"] = Compared(not value, False)
        else:
            found[f"--{flag}"] = Compared(value, each.default)
    return found


def differences(earlier: Mapping[str, Any], wanted: Mapping[str, Compared]) -> list[str]:
    before = {name: each.default if earlier.get(name) is None else earlier[name] for name, each in wanted.items()}
    changed = [name for name, each in wanted.items() if before[name] != each.value]
    names = ["command"] if "command" in changed else changed
    return [f"{name} was {_show(before[name])}, now {_show(wanted[name].value)}" for name in names]


def _show(value: object) -> str:
    if value is False or value in (None, []):
        return "not set"
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)
