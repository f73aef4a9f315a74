"""Read a language's code, and tell which language a text is in."""

import re
from collections import Counter
from functools import cache
from typing import Any

from capcli.errors import UsageError

MIN_LETTERS = 40  # fewer tell the model nothing
PART, MAX_PARTS = 500, 12  # characters in each part that is judged, and how many are spread over the text
SURE = 0.8  # the model's probability for one part
MAJORITY = 2 / 3  # of the parts; a text in two languages has none
ENGLISH_SHARE = 0.12  # of the words; English prose has about twice as many of these, other languages none
_ENGLISH = {"the", "of", "and", "that", "with", "this", "which", "from", "are", "were", "each", "by"}
_CODE = re.compile(r"[a-z]{2,3}(?:-[a-z\d]{1,8})*", re.IGNORECASE | re.ASCII)
_UNDETERMINED = {"und", "zxx"}
# The model mixes these up.
_KIN = ({"no", "nb", "nn", "da"}, {"bs", "hr", "sr"}, {"id", "ms"})


def language_code(text: str) -> str | None:
    """A code such as "en" or "pt-BR", if `text` is one."""
    code = text.strip().replace("_", "-")
    return code if _CODE.fullmatch(code) and code.lower() not in _UNDETERMINED else None


def require_language_code(text: str) -> str:
    if (code := language_code(text)) is None:
        raise UsageError(f"--lang takes a language's code, such as en, de or pt-BR, not {text!r}")
    return code


def language_of(text: str) -> str | None:
    """None unless it is plain."""
    if sum(map(str.isalpha, text)) < MIN_LETTERS:
        return "en" if _is_english(text) else None
    step = max(PART, len(text) // MAX_PARTS)
    parts = [text[start : start + PART] for start in range(0, max(len(text) - PART // 2, 1), step)]
    # Most papers are plainly English, and the model takes two seconds to load.
    if sum(map(_is_english, parts)) > MAJORITY * len(parts):
        return "en"
    answers = map(_identifier().classify, parts)
    votes = Counter[str](code for code, probability in answers if probability >= SURE and code not in _UNDETERMINED)
    return next((code for code, count in votes.items() if count > MAJORITY * max(votes.total(), len(parts) / 2)), None)


def contradicts(declared: str, found: str) -> bool:
    """Whether a text in the language `found` is plainly not in the declared one."""
    main = declared.lower().partition("-")[0]
    if main == found or any({main, found} <= kin for kin in _KIN):
        return False
    # A language that the model does not know is always taken for another.
    return main in _identifier().labels


def _is_english(text: str) -> bool:
    words = re.findall(r"[^\W\d_]{2,}", text.lower())
    found = [word for word in words if word in _ENGLISH]
    return len(set(found)) > 1 and len(found) >= ENGLISH_SHARE * len(words) and sum(map(len, words)) < 12 * len(words)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # Those with longer codes are mostly dialects, which no screen reader has a voice for.
    identifier.set_languages([code for code in identifier.labels if len(code) == 2 or code in _UNDETERMINED])
    return identifier
