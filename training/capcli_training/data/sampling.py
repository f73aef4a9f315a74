"""Seeded choices that depend on neither the order of the input nor the version of Python."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def shuffled(items: Iterable[Item], name: Callable[[Item], str], seed: object) -> list[Item]:
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed}\0{name(item)}".encode(errors="replace")).digest())


def sample(items: Sequence[Item], name: Callable[[Item], str], count: int | None, seed: int) -> list[Item]:
    """`count` of the items, in their own order. A larger sample holds each smaller one."""
    chosen = set(shuffled(map(name, items), str, seed)[:count])
    return [item for item in items if name(item) in chosen]
