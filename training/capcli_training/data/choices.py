"""Read a flag that is repeated, or given a list: `--sample train=200,val=40 --sample 10`."""

import re
from collections.abc import Iterator, Sequence


def named_values(choices: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each name, which may be empty, with its value. A comma before a digit belongs to the number."""
    for choice in choices:
        for piece in re.split(r"[,;]\s*(?=[A-Za-z])", choice):
            name, _, value = piece.rpartition("=")
            yield name.strip(), value.strip()
