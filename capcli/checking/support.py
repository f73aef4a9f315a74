"""Find the numbers and names in a caption that neither the figure's text nor the paper's has."""

import re
from decimal import Decimal

from capcli.records import Figure
from capcli.text.sentences import sentences
from capcli.text.terms import COMMON_WORDS
from capcli.text.words import one_line

_NUMBER = r"\d{1,3}(?:,\d{3})+(?!\d)|\d+(?:\.\d+)?|(?<![\w.])\.\d+"
# A name may hold digits and hyphens, as GPT-3.5 does.
_TOKEN = re.compile(rf"(?P<number>{_NUMBER})|[^\W\d_](?:-?[^\W_]|(?<=\d)[.,]\d)*")
_AFTER_A_BREAK = re.compile(r"(?:^|[:;()\"“]\s*)$")


def unsupported(caption: str, figure: Figure) -> tuple[str, ...]:
    """In the caption's order and spelling. The author's own caption is no support, since the model never saw it."""
    context = one_line(" | ".join((*figure.ocr, *figure.mentions, *figure.paragraphs, figure.label or "")))
    numbers = set(map(_value, re.findall(_NUMBER, context)))
    missing = []
    for sentence in sentences(one_line(caption)):
        for token in _TOKEN.finditer(sentence):
            if token["number"]:
                is_missing = _value(token[0]) not in numbers
            else:
                opens = bool(_AFTER_A_BREAK.search(sentence[: token.start()]))
                is_missing = is_name(token[0], opens=opens) and not holds_name(context, _name_within(token[0]))
            if is_missing:
                missing.append(token[0])
    return tuple(dict.fromkeys(missing))


def numbers(caption: str) -> list[str]:
    """Without those that are part of a name."""
    return [token[0] for token in _TOKEN.finditer(caption) if token["number"]]


def unsupported_numbers(caption: str, figure: Figure) -> list[str]:
    return [each for each in unsupported(caption, figure) if re.fullmatch(_NUMBER, each)]


def is_name(word: str, *, opens: bool) -> bool:
    """A capital at the start tells nothing about a word that `opens` a sentence."""
    if len(word) < 2 or word.casefold() in COMMON_WORDS or re.fullmatch(r"\w-ax[ie]s", word):
        return False
    return any(each.isupper() or each.isdigit() for each in word[1:]) or (word[0].isupper() and not opens)


def holds_name(text: str, name: str) -> bool:
    """In any letter case, singular or plural, and with or without its hyphens."""
    parts = re.findall(r"\d+|[^\W\d_]+", name.removesuffix("s"))
    end = r"s?(?![^\W_])" if name[-1:].isdigit() else r"s?(?![^\W\d_])"
    return bool(re.search(r"(?<![^\W\d_])" + r"[\s\-–_.,]?".join(parts) + end, text, re.IGNORECASE))


def _name_within(word: str) -> str:
    """Of "LSTM-based", only LSTM."""
    return re.sub(r"(?:-[a-z]{4,})+$", "", word)


def _value(number: str) -> Decimal:
    return Decimal(number.replace(",", ""))
