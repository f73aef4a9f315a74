"""Words and sentences, as the prompt and its checks count them."""

import re
import unicodedata

WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z0-9(\[])")
_ABBREVIATION = re.compile(r"\b(?:figs?|eqs?|eqn|sec|tab|abb|al|vs|cf|e\.g|i\.e|resp|approx|[a-z])\.$", re.IGNORECASE)


def one_line(text: str) -> str:
    """Text without line breaks, control characters or ligatures, so that it cannot pose as another field."""
    normal = unicodedata.normalize("NFKC", text)
    return " ".join("".join(each for each in normal if each.isprintable() or each.isspace()).split())


def words(text: str) -> list[str]:
    return WORD.findall(one_line(text).casefold())


def sentences(text: str) -> list[str]:
    found: list[str] = []
    for piece in _SENTENCE_END.split(one_line(text)):
        if found and _ABBREVIATION.search(found[-1]):
            found[-1] += f" {piece}"
        elif piece:
            found.append(piece)
    return found


def capitalized(text: str) -> str:
    first = text.split(" ", 1)[0]
    # "mRNA", "x-axis", "μθ" and a lone "k" keep their case.
    is_plain_word = first == "a" or (first.islower() and first[:2].isalpha() and len(first) > 1)
    return text[0].upper() + text[1:] if is_plain_word and not "α" <= first[0] <= "ω" else text
