"""What the running text says about each figure."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from capcli.documents.pdf.context.mentions import NEARBY_LETTERS, NEARBY_PARAGRAPHS, Context, without_caption
from capcli.text.citations import cited_keys, may_cite
from capcli.text.sentences import sentences

# A cross-reference is marked with a character of Unicode's last private plane, whose number is the figure's place.
_FIRST_MARK = 0x100000
_MARK = re.compile("[\U00100000-\U0010fffd]")


def reference_mark(place: int) -> str:
    """To put into a paragraph where it refers to the figure at this place of the document's list."""
    return chr(_FIRST_MARK + place)


def unmarked(text: str) -> str:
    return " ".join(_MARK.sub("", text).split())


class RunningText:
    def __init__(self, paragraphs: Sequence[str], keys: Sequence[str | None], anchors: Sequence[int]) -> None:
        """For each figure: what a typed citation of it comes to, and the paragraph that it stands in or after."""
        self._anchors = anchors
        self._paragraphs = [unmarked(each) for each in paragraphs]
        self._cited: defaultdict[int, list[tuple[str, str]]] = defaultdict(list)
        counts = Counter(keys)
        places = {key: place for place, key in enumerate(keys) if counts[key] == 1}
        for marked, text in zip(paragraphs, self._paragraphs, strict=True):
            for sentence in sentences(marked) if _MARK.search(marked) or may_cite([text]) else ():
                linked = {ord(mark) - _FIRST_MARK for mark in _MARK.findall(sentence)}
                typed = {places[key] for key in cited_keys(unmarked(sentence)) if key in places}
                # A reference whose number is out of date cites its target, and not the figure with that number.
                for place in typed if linked <= typed else linked:
                    self._cited[place].append((unmarked(sentence), text))

    def context(self, place: int, caption: str | None) -> Context:
        """For a figure that nothing cites, the text around it, as far as the paragraphs of its neighbours."""
        if pairs := self._cited.get(place):
            mentions, paragraphs = zip(*pairs, strict=True)
            return Context(without_caption(mentions, caption), without_caption(paragraphs, caption), True)
        paragraph = self._anchors[place]
        first = max(0, paragraph - NEARBY_PARAGRAPHS, *(each + 1 for each in self._anchors if each < paragraph))
        later = (each for each in self._anchors if each > paragraph)
        around = range(first, min(len(self._paragraphs), paragraph + NEARBY_PARAGRAPHS, *later))
        chosen: list[int] = []
        for index in sorted(around, key=lambda index: abs(index - paragraph)):
            if self._paragraphs[index] and sum(len(self._paragraphs[each]) for each in chosen) < NEARBY_LETTERS:
                chosen.append(index)
        return Context((), without_caption((self._paragraphs[index] for index in sorted(chosen)), caption))
