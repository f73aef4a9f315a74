"""How many false claims the checker catches, and how many true ones it doubts.

    python -m benchmarks.claims tests/data/claims/unseen.toml

The file has a `[[figure]]` for each figure, with its `panels` as in the record, and lists of `true` and `false`
captions.
"""

import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from capcli.checking.contradictions import find_contradictions
from capcli.panel import Panel


class Verdict(NamedTuple):
    caption: str
    is_false: bool
    found: tuple[str, ...]


def verdicts(path: Path) -> Iterator[Verdict]:
    for figure in tomllib.loads(path.read_text("utf-8"))["figure"]:
        panels = [Panel.from_dict({"complete": True} | each) for each in figure["panels"]]
        for truth in ("true", "false"):
            yield from (Verdict(each, truth == "false", find_contradictions(each, panels)) for each in figure[truth])


def main(path: str) -> None:
    judged = list(verdicts(Path(path)))
    for each in judged:
        if each.is_false != bool(each.found):
            print("Missed:" if each.is_false else "Alarm:", each.caption, *each.found)
    for name, is_false in (("False captions caught", True), ("Alarms on true ones", False)):
        hits = [bool(each.found) for each in judged if each.is_false == is_false]
        print(f"{name}: {sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
