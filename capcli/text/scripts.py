"""Writing systems that have no spaces between words, or that run from right to left."""

import re

UNSPACED = "\u2e80-\u2fdf\u3005-\u3007\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f"
"""The letters of Chinese and Japanese, for a character class."""
WIDE = UNSPACED + "\uac00-\ud7af"
"""The same, and those of Korean."""
WIDE_PUNCTUATION = "\u3001-\u3004\u3008-\u301f\uff01-\uff65"
RIGHT_TO_LEFT = "\u05d0-\u05f2\u0620-\u065f\u066e-\u06d5\u06fa-\u06ff\u0750-\u077f\ufb1d-\ufdfb\ufe70-\ufefc"
"""The letters of Hebrew and Arabic, without their digits."""

WIDE_WORTH = 2.5  # Latin letters that say as much as one Chinese character or Korean syllable

_WIDE = re.compile(f"[{WIDE}]")
_UNSPACED_END = re.compile(f"[{UNSPACED}{WIDE_PUNCTUATION}]")
_RIGHT_TO_LEFT = re.compile(f"[{RIGHT_TO_LEFT}]")


def length(text: str) -> float:
    """How much a text says, in Latin letters."""
    return len(text) if text.isascii() else len(text) + (WIDE_WORTH - 1) * len(_WIDE.findall(text))


def is_unspaced(character: str) -> bool:
    """Whether a line may break at this character without standing for a space."""
    return bool(_UNSPACED_END.match(character))


def is_right_to_left(text: str) -> bool:
    return bool(letters := _RIGHT_TO_LEFT.findall(text)) and len(letters) > sum(map(str.isalpha, text)) / 3
