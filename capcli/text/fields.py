"""What a paper says of a figure, as the fields of a prompt."""

from collections.abc import Sequence

from capcli.records import Figure
from capcli.text.budget import Field
from capcli.text.leaks import CaptionGuard
from capcli.text.sentences import sentences

# Small models turn tick labels into captions that are lists of numbers.
MIN_INNER_LETTERS = 2
SHARES = {"M": 0.3, "O": 0.18, "P": 0.25}


def context_fields(figure: Figure, guard: CaptionGuard, inputs: str, weight: float) -> dict[str, Field]:
    """A figure's fields by input letter, the most useful first."""
    mentions = guard.scrub(figure.mentions)
    fields = {
        "M": in_order("Mentions", mentions, weight * SHARES["M"]),
        "O": inner_text(guard.scrub(figure.ocr), weight * SHARES["O"]),
        "P": _paragraphs(guard.scrub(figure.paragraphs), mentions, "M" in inputs, weight * SHARES["P"]),
    }
    return {letter: each for letter, each in fields.items() if letter in inputs}


def in_order(heading: str, pieces: Sequence[str], share: float) -> Field:
    return Field(heading, pieces, range(len(pieces)), share)


def inner_text(lines: Sequence[str], share: float) -> Field:
    """Titles and legends come before tick labels."""
    pieces = list(dict.fromkeys(lines))
    ranking = sorted(range(len(pieces)), key=lambda index: not has_words(pieces[index]))
    return Field("Text in the figure", pieces, ranking, share, separator=", ")


def has_words(line: str) -> bool:
    return sum(map(str.isalpha, line)) >= MIN_INNER_LETTERS


def _paragraphs(paragraphs: Sequence[str], mentions: Sequence[str], skip_mentions: bool, share: float) -> Field:
    """Sentences rank by their distance from a mention. One that follows it usually goes on about the figure."""
    pieces: list[str] = []
    distances: list[float] = []
    for paragraph in map(sentences, paragraphs):
        citing = [place for place, sentence in enumerate(paragraph) if any(sentence in each for each in mentions)]
        for place, sentence in enumerate(paragraph):
            if not (skip_mentions and place in citing):
                pieces.append(sentence)
                distances.append(min((abs(place - cited - 0.25) for cited in citing), default=place))
    return Field("Paragraphs", pieces, sorted(range(len(pieces)), key=distances.__getitem__), share)
