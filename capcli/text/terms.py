"""The words that tell one figure from another."""

import math
from collections.abc import Iterable

from capcli.text.words import words

# Function words, and those that any caption or paper may have.
_COMMON = """
    about above across after against all also an and any are as at average based be because been before being below
    best better between blue both bottom but by can case column compared comparison corresponding data dataset
    datasets described different do does each eg et even example examples experiment experiments fig figs figure
    figures first for four from function further given green has have here high higher how however ie if illustrates
    illustration in indicate indicates into is it its large larger left line lines low lower may method methods middle
    model models more most much no not note number observe obtained of on one only or order other our out over panel
    performance plot plots proposed red represent represents respectively result results right row same second section
    see seen set several should show showing shown shows similar since small so some such table than that the their
    then there these they this those three through thus time to top two under up use used using value values various
    very via vs was we well were when where whereas which while will with within without would
"""
COMMON_WORDS = frozenset(_COMMON.split())
# Unlike the common words, these leave out colours and places, which a sentence can get wrong.
_CLAIM_NOTHING = """
    a all an and are as at be been between by can denote denotes different each for from has have illustrates in
    indicate indicates is it its of on or our represent represents respectively show showing shown shows that the their
    these this to used using was we were where which while with
"""
CLAIM_NOTHING = frozenset(_CLAIM_NOTHING.split())
STEM_LETTERS = 5


def terms(texts: Iterable[str]) -> set[str]:
    """In the singular, roughly."""
    found = (word for text in texts for word in words(text) if len(word) > 1 and word not in COMMON_WORDS)
    return {word.removesuffix("s") for word in found}


def stems(text: str) -> set[str]:
    """Of the words that a sentence can be wrong about."""
    return {(word.removesuffix("s") or word)[:STEM_LETTERS] for word in words(text) if word not in CLAIM_NOTHING}


def likeness(some: set[str], others: set[str]) -> float:
    """The cosine of two sets, smoothed so that having nothing in common says little when both are small."""
    return (len(some & others) + 0.5) / math.sqrt((len(some) + 1) * (len(others) + 1))
