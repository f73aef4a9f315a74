"""Check a caption or an alt text, whoever wrote it, against what was read from its figure."""

from collections.abc import Iterator, Sequence

from capcli.checking.claims.clauses import Contradiction, read_sentences
from capcli.checking.claims.comparisons import comparison_claims
from capcli.checking.claims.counts import count_claims
from capcli.checking.claims.layout import absent_letters, panel_claims
from capcli.checking.claims.styles import style_claims
from capcli.checking.claims.subjects import subject_claims
from capcli.checking.claims.trends import trend_claims
from capcli.checking.claims.values import value_claims
from capcli.checking.facts.wording import counted
from capcli.panel import Panel
from capcli.text.words import one_line

MOST_LETTERS = 4000
MISLEADING = 2.0


def find_contradictions(text: str, panels: Sequence[Panel]) -> tuple[str, ...]:
    """Each quotes a claim, and says what the figure shows instead."""
    return tuple(map(str, contradicted(text, panels)))


def contradicted(text: str, panels: Sequence[Panel]) -> list[Contradiction]:
    return list(dict.fromkeys(_claims(one_line(text)[:MOST_LETTERS], panels))) if panels else []


def capped(rating: float, found: Sequence[Contradiction]) -> float:
    """By the rubric: a wrong detail costs a level, and a caption that is wrong on a main point gets 2 at most."""
    if not all(each.is_detail for each in found):
        return min(rating, MISLEADING)
    return round(max(rating - bool(found), 1), 2)


def _claims(text: str, panels: Sequence[Panel]) -> Iterator[Contradiction]:
    sentences = list(read_sentences(text, panels))
    for sentence in sentences:
        yield from style_claims(sentence.whole, panels)
        for clause in sentence.clauses:
            yield from count_claims(clause, panels)
            for claims in (value_claims, trend_claims, comparison_claims):
                yield from claims(clause)
    for sentence in sentences:
        if sentence is sentences[0] or (sentence.pointers and sentence.pointers[0].panels):
            yield from subject_claims(sentence)
    yield from panel_claims(sentences, panels)
    letters = {letter for each in sentences for pointer in each.pointers for letter in pointer.letters}
    for letter in absent_letters(letters, panels):
        yield Contradiction(f"({letter})", f"there are only {counted(len(panels), 'panel')}", is_detail=True)
