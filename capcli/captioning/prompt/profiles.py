"""Choose the figures whose captions show the model the author's style."""

from collections.abc import Sequence

from capcli.records import Figure
from capcli.text.labels import is_placeholder
from capcli.text.leaks import CaptionGuard
from capcli.text.words import words

# Shorter words are mostly articles, units and tick labels, which say nothing of a figure's subject.
MIN_TOPIC_LETTERS = 4


def nearest_profiles(target: Figure, paper: Sequence[Figure], count: int) -> list[Figure]:
    """The nearest figures of the target's own paper, the earlier one first on a tie."""
    place = [figure.id for figure in paper].index(target.id)
    ranked = sorted(range(len(paper)), key=lambda other: abs(other - place))
    return _first_usable(target, [paper[other] for other in ranked], count)


def similar_profiles(target: Figure, others: Sequence[Figure], count: int) -> list[Figure]:
    """The figures of other papers whose context shares most words with the target's."""
    topic = _topic(target)

    def overlap(figure: Figure) -> float:
        other = _topic(figure)
        return len(topic & other) / (len(topic | other) or 1)

    return _first_usable(target, sorted(others, key=overlap, reverse=True), count)


def _first_usable(target: Figure, ranked: Sequence[Figure], count: int) -> list[Figure]:
    guard = CaptionGuard(target.original_caption)
    chosen: dict[str, Figure] = {}
    for figure in ranked:
        if len(chosen) == count:
            break
        caption = figure.original_caption or ""
        if figure.id != target.id and not is_placeholder(caption) and not guard.is_repeated_by(caption):
            chosen.setdefault(caption, figure)
    return list(chosen.values())


def _topic(figure: Figure) -> set[str]:
    return {word for word in words(" ".join(figure.paragraphs + figure.ocr)) if len(word) >= MIN_TOPIC_LETTERS}
