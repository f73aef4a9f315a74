"""Words, as the prompt and its checks count them."""

import re
import unicodedata

WORD = re.compile(r"[^\W_]+")


def one_line(text: str) -> str:
    """Text without line breaks, control characters or ligatures, so that it cannot pose as another field."""
    normal = unicodedata.normalize("NFKC", text)
    return " ".join("".join(each for each in normal if each.isprintable() or each.isspace()).split())


def words(text: str) -> list[str]:
    return WORD.findall(one_line(text).casefold())


def capitalized(text: str) -> str:
    first = text.split(" ", 1)[0]
    # "mRNA", "x-axis", "μθ" and a lone "k" keep their case.
    is_plain_word = first == "a" or (first.islower() and first[:2].isalpha() and len(first) > 1)
    return text[0].upper() + text[1:] if is_plain_word and not "α" <= first[0] <= "ω" else text
