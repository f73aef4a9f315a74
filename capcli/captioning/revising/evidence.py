"""Hold a caption to what the paper says: a small model's own additions are mostly false, and the paper's are not."""

import re
from collections.abc import Iterable, Sequence

from capcli.captioning import described
from capcli.captioning.options import PromptSettings
from capcli.captioning.prompt.hints import looks_alike
from capcli.captioning.revising.quotes import Quote, Role, quotes
from capcli.checking.contradictions import contradicted
from capcli.records import Figure
from capcli.text.leaks import CaptionGuard
from capcli.text.sentences import sentences
from capcli.text.terms import stems
from capcli.text.words import one_line

# Of sentences that are backed this well, four in five are true. Of those under POORLY_BACKED, one in four is.
WELL_BACKED = 0.9
POORLY_BACKED = 0.6
# A sentence with a smaller share of new words says the same again.
MIN_NEWS = 0.4
# How far a quote may take a caption past the wanted length.
LENGTH_SLACK = 1.2
SLACK_WORDS = 5
MIN_TITLE_WORDS = 2
_DETAIL = re.compile(r"[,:] | \(| (?:at|for|from|in|on|over|under|using|when|with) ")
NEXT_PANEL = re.compile(r"(?<=\.) (?=\(?(?:[a-z]|[ivx]+)\) )")


def backing(text: str, sources: Iterable[set[str]]) -> float:
    """The largest share of its telling words that stand together in one source."""
    own = stems(text)
    return max((len(own & each) for each in sources), default=0) / max(len(own), 1)


def beginnings(sentence: str) -> list[str]:
    """The sentence, and then those of its beginnings that can stand as a title, the longest first."""
    found = [sentence[: cut.start()].rstrip(",:;.") for cut in _DETAIL.finditer(sentence)]
    titles = [each for each in found if len(stems(each)) >= MIN_TITLE_WORDS and each.count("(") == each.count(")")]
    return [sentence, *(f"{each}." for each in reversed(titles))]


class Evidence:
    """Like the prompt, it has only the chosen inputs, and nothing of the figure's own caption."""

    def __init__(self, figure: Figure, profiles: Sequence[Figure], options: PromptSettings) -> None:
        self.figure, self.profiles, self.options = figure, profiles, options
        guard, inputs = CaptionGuard(figure.original_caption), options.inputs

        def unquoting(text: str) -> list[str]:
            return [each for each in sentences(one_line(text)) if guard.scrub([each]) == [each]]

        mentions = [each for text in figure.mentions if "M" in inputs or "P" in inputs for each in unquoting(text)]
        paragraphs = [unquoting(text) for text in figure.paragraphs if "P" in inputs]
        alike = [each.original_caption or "" for each in profiles if looks_alike(figure, each, inputs)]
        self._inner = stems(" ".join(guard.scrub(figure.ocr))) if "O" in inputs else set()
        said = ["", *mentions, *(each for paragraph in paragraphs for each in paragraph)]
        self._own = [stems(each) | self._inner for each in said]
        self._all = [*self._own, *(stems(each) | self._inner for text in alike for each in unquoting(text))]
        self._panels = (figure.panels or ()) if "O" in inputs else ()
        self._quotes = [each for each in quotes(mentions, paragraphs) if not contradicted(each.text, self._panels)]

    def grounded(self, caption: str, wanted_words: int) -> str:
        """Without the later sentences that nothing backs, and filled up with the paper's own."""
        first, *later = [part for each in sentences(caption) for part in NEXT_PANEL.split(each)] or [""]
        topic = [stems(caption) | self._inner]
        ranked = sorted(self._quotes, key=lambda each: (each.role, -backing(each.text, topic)))
        text = self._subject(first, ranked)
        for sentence in later:
            if backing(sentence, self._all) >= WELL_BACKED and not contradicted(sentence, self._panels):
                text = _extended(text, sentence)
        for quote in ranked:
            length = len(text.split())
            if length < wanted_words and length + len(quote.text.split()) <= LENGTH_SLACK * wanted_words + SLACK_WORDS:
                text = _extended(text, quote.text)
        return text

    def made_own(self, copy: str) -> str:
        """As much of a neighbour's opening as holds for this figure too, and a quote that sets the two apart."""
        titles = (each for each in beginnings(sentences(copy)[0]) if backing(each, self._own) >= WELL_BACKED)
        if title := next(titles, None):
            shortest = sorted(self._quotes, key=lambda each: (each.role, len(each.text)))
            longer = (_extended(title, each.text) for each in shortest)
            return next((each for each in longer if each != title), copy)
        return copy

    def _subject(self, opening: str, ranked: Sequence[Quote]) -> str:
        """The draft's, unless the paper has a better one, or the charts must speak for themselves."""
        is_wrong = bool(contradicted(opening, self._panels))
        if ranked and ranked[0].role is Role.SUBJECT and (is_wrong or self._is_better(ranked[0], opening)):
            return ranked[0].text
        is_unbacked = backing(opening, self._all) < POORLY_BACKED or (
            not self.figure.mentions and backing(opening, self._own) < WELL_BACKED
        )
        if (is_wrong or is_unbacked) and (plotted := described.subject(self._panels)):
            return plotted
        return ranked[0].text if ranked and (is_wrong or self._is_better(ranked[0], opening)) else opening

    def _is_better(self, quote: Quote, opening: str) -> bool:
        """A neighbour's caption cannot outweigh what the paper says that this figure shows."""
        if quote.role is Role.SUBJECT:
            return backing(opening, self._own) < WELL_BACKED
        return quote.role is Role.FINDING and backing(opening, self._all) < POORLY_BACKED


def _extended(text: str, sentence: str) -> str:
    if 1 - backing(sentence, [stems(text)]) < MIN_NEWS:
        return text
    return f"{text}{'' if text.endswith(tuple('.!?')) or text[-2:-1] == '.' else '.'} {sentence}"
