"""What a small model cannot work out from its prompt: how much to write, and which captions are models for this one."""

from collections.abc import Sequence
from statistics import fmean

from capcli.captioning.options import Length, PromptSettings
from capcli.checking.rating_prompt import LEVELS
from capcli.records import Figure
from capcli.text.terms import likeness, terms

USUAL_WORDS = 35
ASKED_WORDS = {Length.SHORT: 12, Length.LONG: 60}
# Near the median lengths of the labelled captions at each level.
LEVEL_WORDS = dict(zip(LEVELS, (5, 7, 15, 30, 50, 60), strict=True))
TOKENS_PER_WORD = 1.5
# Figures that pass either test have captions with a ROUGE-L of over 0.35 between them. Others have under 0.2.
SAME_SIZE = 0.03
SAME_INNER_TEXT = 0.4


def looks_alike(target: Figure, other: Figure, inputs: str) -> bool:
    """One script draws figures of one size, or with the same axes and legend."""
    own, others = terms(target.ocr), terms(other.ocr)
    if "O" in inputs and own and others and likeness(own, others) >= SAME_INNER_TEXT:
        return True
    if not ("F" in inputs and target.document == other.document and target.bbox and other.bbox):
        return False
    sides = [(target.bbox[axis + 2] - target.bbox[axis], other.bbox[axis + 2] - other.bbox[axis]) for axis in (0, 1)]
    return all(abs(own_side - other_side) < SAME_SIZE * other_side for own_side, other_side in sides)


def wanted_words(target: Figure, profiles: Sequence[Figure], options: PromptSettings) -> int:
    """What was asked for, or else what this author writes."""
    alike = [each for each in profiles if looks_alike(target, each, options.inputs)]
    lengths = [len((each.original_caption or "").split()) for each in alike or profiles]
    words = fmean(lengths if alike else [*lengths, USUAL_WORDS])
    if options.length:
        words = ASKED_WORDS[options.length]
    elif options.quality in LEVEL_WORDS:
        words = LEVEL_WORDS[options.quality]
    return max(round(min(words, options.max_tokens / TOKENS_PER_WORD)), 1)


def length_hint(words: int) -> str:
    """Few different numbers are easier to learn."""
    step = 5 if words < 40 else 10
    return f"about {max(round(words / step), 1) * step} words"
