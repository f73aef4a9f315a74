"""Whether a caption's words say anything, and whether they are about its own figure."""

from collections.abc import Sequence

from capcli.records import Figure
from capcli.text.sentences import sentences
from capcli.text.terms import COMMON_WORDS, terms
from capcli.text.words import words

# Words that fit any figure, beyond those that any sentence has.
_EMPTY = """
    ran run look looking reader invited important interesting useful clear clearly obvious carefully nice good relevant
    information detail details aspect aspects thing things plotted drawn displayed presented presents depicted depicts
    illustrated illustrate provide provides provided overview graph chart curve curves visualization visualisation
    discussed paper work study text finding findings conclusion conclusions understanding insight insights many
    interested able help helps want like made make makes you its way ways worth noting noted please refer
"""
EMPTY_WORDS = COMMON_WORDS | frozenset(_EMPTY.split())
# Published captions of this length have a larger share of telling words: the lowest of 358 had 0.26.
LEAST_WORDS, LEAST_TELLING_SHARE = 25, 0.2
# Fewer terms than this may miss, or meet, another text's by chance.
ENOUGH_TERMS, ENOUGH_OF_ANOTHER = 8, 3
PREFIX = 5


def is_padded(caption: str) -> bool:
    return len(words(caption)) >= LEAST_WORDS and _telling_share(caption) < LEAST_TELLING_SHARE


def without_padding(caption: str) -> str:
    """What is left to rate, since length earns nothing."""
    if not is_padded(caption):
        return caption
    return " ".join(each for each in sentences(caption) if _telling_share(each) >= 2 * LEAST_TELLING_SHARE)


def is_foreign(caption: str, figure: Figure) -> bool:
    """No word in common with the figure's own text, nor with the paragraphs that cite it."""
    own, inner, said = _terms([caption]), _terms(figure.ocr), _terms([*figure.mentions, *figure.paragraphs])
    return min(len(own), len(said)) >= ENOUGH_TERMS and len(inner) >= ENOUGH_OF_ANOTHER and not own & (inner | said)


def better_home(caption: str, figure: Figure, siblings: Sequence[Figure]) -> Figure | None:
    """A figure whose inner text the caption names, while it names nothing that only its own figure prints."""
    said, own = _terms([caption]), _terms(figure.ocr)
    for other in siblings:
        theirs = _terms(other.ocr)
        is_told_apart = len(own - theirs) >= ENOUGH_OF_ANOTHER and not said & (own - theirs)
        # Captions are swapped or copied: the other one does not fit its figure any better.
        fits = len(said & (theirs - own)), len(_terms([other.original_caption or ""]) & (theirs - own))
        is_cited_for_it = said & (theirs - own) & _terms(figure.mentions)
        if is_told_apart and fits[0] >= max(ENOUGH_OF_ANOTHER, fits[1]) and not is_cited_for_it:
            return other
    return None


def _telling_share(text: str) -> float:
    found = words(text)
    return sum(each not in EMPTY_WORDS for each in found) / max(len(found), 1)


def _terms(texts: Sequence[str]) -> set[str]:
    return {each[:PREFIX] for each in terms(texts) if each.isalpha() and each.isascii() and len(each) > 2}
