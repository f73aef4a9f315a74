"""Words, as the prompt and its checks count them."""

import re
import unicodedata
from collections.abc import Sequence

from capcli.text.scripts import UNSPACED, is_unspaced

WORD = re.compile(rf"[^\W_{UNSPACED}]+|[^\W_]")
"""Where no spaces part the words, each character counts as one."""


def one_line(text: str) -> str:
    """Text without line breaks, control characters or ligatures, so that it cannot pose as another field."""
    normal = unicodedata.normalize("NFKC", text)
    return " ".join("".join(each for each in normal if each.isprintable() or each.isspace()).split())


def words(text: str) -> list[str]:
    return WORD.findall(one_line(text).casefold())


def word_count(found: Sequence[str]) -> float:
    """A Chinese or Japanese word has about two characters."""
    return len(found) - sum(map(is_unspaced, found)) / 2


def capitalized(text: str) -> str:
    first = text.split(" ", 1)[0]
    # "mRNA", "x-axis", "μθ" and a lone "k" keep their case.
    is_plain_word = first == "a" or (first.islower() and first[:2].isalpha() and len(first) > 1)
    return text[0].upper() + text[1:] if is_plain_word and not "α" <= first[0] <= "ω" else text
