"""Say why a scored figure fails a CI run."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from capcli.checking.remarks import Kind
from capcli.errors import UsageError

EVERY_KIND = "all"


@dataclass(frozen=True)
class Gate:
    min_rating: float | None
    kinds: frozenset[Kind]

    @classmethod
    def parse(cls, min_rating: float | None, choices: Sequence[str]) -> Self:
        if min_rating is not None and not 1 <= min_rating <= 6:
            raise UsageError(f"--min-rating must be from 1 to 6, not {min_rating:g}")
        known = {re.sub(r"\W", "", kind): {kind} for kind in Kind} | {EVERY_KIND: set(Kind)}
        kinds: set[Kind] = set()
        for name in filter(str.strip, re.split(r"[,;]", ",".join(choices))):
            plain = re.sub(r"[\W_]", "", name.casefold())
            if not (found := known.get(plain) or known.get(re.sub("e?s$", "", plain))):
                raise UsageError(f"--fail-on takes {', '.join(Kind)} or {EVERY_KIND}, not {name.strip()!r}")
            kinds |= found
        return cls(min_rating, frozenset(kinds))

    def reasons(self, record: Mapping[str, Any]) -> list[str]:
        """Empty if it passes. A low rating comes with all that was found, which is what there is to mend."""
        if self.kinds and "remark_kinds" not in record:
            return ["an earlier release scored it, without these checks: pass --overwrite"]
        kinds = record.get("remark_kinds") or [None] * len(record["remarks"])
        found = [(Kind.CONTRADICTION, each) for each in record.get("contradictions") or ()]
        found += zip(kinds, record["remarks"], strict=True)
        if self.min_rating is not None and record["original_rating"] < self.min_rating:
            return [f"rated {record['original_rating']:g}, under {self.min_rating:g}", *(text for _, text in found)]
        return [text for kind, text in found if kind in self.kinds]
