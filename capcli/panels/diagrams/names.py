"""Tell whether a text can be trusted as a node's name. An edge under a garbled name is worse than none."""

import re
from itertools import accumulate

OPERATORS = "+×⊕⊗⊙∑∫"
_LOOSE_SCRIPT = re.compile(r"(?:^|[\s(,;])[_^]|[_^](?:[\s_^]|$)")
_WORD = re.compile(r"[A-Z]{3,}s?|(?:[A-Z]{2,})?[A-Za-z][a-z]{2,}(?:[A-Z][a-z]+)*[A-Z]*|[A-Z][a-z][A-Z]\w+")
_FILLER = re.compile(r"(?i:a[nst]?|b[ey]|i[fnst]|no?|o[fnr]|to|up|vs|we)|[A-Z]{1,2}|\d+(?:x\d+)*[dDkKM]?")
_ABBREVIATION = re.compile(r"\b(?:[a-z]\.){2}")
_BETWEEN_WORDS = re.compile(r"[\s.,:;()/&+=%?'’×–-]+|(?<=[A-Za-z]{3})(?=\d)")


def is_whole(name: str) -> bool:
    """Where characters were lost, a script has no letter to stand on, or a bracket no partner."""
    depths = [0, *accumulate((each in "([{⟨") - (each in ")]}⟩") for each in name)]
    is_paired = min(depths) == depths[-1] == 0
    return is_paired and not _LOOSE_SCRIPT.search(name) and any(each.isalnum() or each in OPERATORS for each in name)


def is_plain(name: str) -> bool:
    """Whether it is made of words. They survive OCR and fonts without a Unicode map, which symbols do not."""
    parts = [part for part in _BETWEEN_WORDS.split(_ABBREVIATION.sub("", name)) if part]
    others = [part for part in parts if not _WORD.fullmatch(part)]
    return len(others) < len(parts) and all(map(_FILLER.fullmatch, others))
