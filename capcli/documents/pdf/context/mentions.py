"""What the running text says about each figure."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from capcli.documents.pdf.context.prose import Paragraph
from capcli.documents.pdf.context.spelling import Speller
from capcli.geometry import Box
from capcli.text.citations import cited_keys, may_cite
from capcli.text.sentences import sentences

NEARBY_LETTERS = 700  # of text around a figure that nothing cites: about one paragraph on each side
NEARBY_PARAGRAPHS = 6  # a slide's bullets are paragraphs of one line
QUOTED_WORDS = 4  # a caption this long is not repeated by chance


class Context(NamedTuple):
    mentions: tuple[str, ...] = ()
    paragraphs: tuple[str, ...] = ()
    is_cited: bool = False
    """Also by a sentence that repeats the caption, and so is no mention."""


class Citations:
    """The sentences and paragraphs that cite each figure of one document."""

    def __init__(self, paragraphs: Sequence[Paragraph], speller: Speller, known: Container[str]) -> None:
        self._speller = speller
        self._cited: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        self._on_page: defaultdict[int, list[Paragraph]] = defaultdict(list)
        for paragraph in paragraphs:
            for page in {page for page, _ in paragraph.places}:
                self._on_page[page].append(paragraph)
            if may_cite(line.text for line in paragraph.lines):
                text = speller.join(paragraph.lines)
                for sentence in sentences(text):
                    for key in cited_keys(sentence, known):
                        self._cited[key].append((sentence, text))

    @property
    def keys(self) -> set[str]:
        return set(self._cited)

    def citing(self, key: str, caption: str | None) -> Context:
        """The text that cites a figure, without any copy of the figure's caption."""
        pairs = self._cited.get(key, [])
        mentions = without_caption((sentence for sentence, _ in pairs), caption)
        return Context(mentions, without_caption((text for _, text in pairs), caption), bool(pairs))

    def nearby(self, page: int, box: Box) -> Context:
        """The paragraphs nearest to a figure on its page, in reading order."""

        def distance(paragraph: Paragraph) -> float:
            return min(box.gap(place) for number, place in paragraph.places if number == page)

        around, letters = self._on_page.get(page, []), 0
        chosen: dict[int, str] = {}
        for index in sorted(range(len(around)), key=lambda index: distance(around[index]))[:NEARBY_PARAGRAPHS]:
            if letters < NEARBY_LETTERS or len(chosen) < 2:
                chosen[index] = self._speller.join(around[index].lines)
                letters += len(chosen[index])
        return Context((), tuple(chosen[index] for index in sorted(chosen)))


def without_caption(texts: Iterable[str], caption: str | None) -> tuple[str, ...]:
    """The distinct texts, less the sentences in which one repeats the whole caption."""
    quote = _letters(caption or "") if len((caption or "").split()) >= QUOTED_WORDS else None
    kept = []
    for text in texts:
        if quote and quote in _letters(text):
            parts = [_letters(part) for part in sentences(caption or "")]
            text = " ".join(
                each for each in sentences(text) if not any(part in _letters(each) for part in parts if part)
            )
        kept.append(text)
    return tuple(dict.fromkeys(text for text in kept if text))


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())
