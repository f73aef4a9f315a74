"""Keep a figure's own caption out of its prompt.

Papers repeat their captions: as a plot's title, in a sentence of the text, or under a second figure. A model that
is shown the answer learns to copy, and scores well without being of use.
"""

from collections.abc import Sequence

from capcli.text.labels import is_placeholder
from capcli.text.sentences import sentences
from capcli.text.words import WORD, one_line, word_count, words

# Shorter runs ("Results", "Test error") are the paper's ordinary words, and go only where they stand alone.
MIN_CAPTION_WORDS = 3
# One sentence of a longer caption is a leak too, if it is too long to recur by chance.
MIN_SENTENCE_WORDS = 6


class CaptionGuard:
    """Finds one caption in other text, whatever the case, punctuation and line breaks."""

    def __init__(self, caption: str | None) -> None:
        caption = "" if caption is None or is_placeholder(caption) else caption
        self._whole = words(caption)
        parts = map(words, sentences(one_line(caption)))
        self._runs = [run for run in parts if word_count(run) >= MIN_SENTENCE_WORDS]
        if word_count(self._whole) >= MIN_CAPTION_WORDS:
            self._runs.append(self._whole)

    def is_repeated_by(self, other_caption: str) -> bool:
        """Whether a caption holds all of this one."""
        other = words(other_caption)
        if word_count(self._whole) < MIN_CAPTION_WORDS:
            return bool(other) and other == self._whole
        return bool(_starts(other, self._whole))

    def scrub(self, texts: Sequence[str]) -> list[str]:
        """The texts, one line each, without the caption. It may run over several, as a title's lines do."""
        lines = [one_line(text) for text in texts]
        lines = [line for line in lines if not (self._whole and words(line) == self._whole)]
        # Cutting a run out can bring two halves of another together.
        while (shorter := self._cut_runs(lines)) != lines:
            lines = shorter
        return [line for line in lines if WORD.search(line)]

    def _cut_runs(self, lines: list[str]) -> list[str]:
        text = "\n".join(lines)
        found = list(WORD.finditer(text))
        folded = [word.group().casefold() for word in found]
        for run in reversed(self._runs):
            if starts := _starts(folded, run):
                start, end = found[starts[0]].start(), found[starts[0] + len(run) - 1].end()
                before, after = text[:start], text[end:]
                # A model imitates the lone full stop that a whole sentence would leave behind.
                if not before or before.rstrip().endswith("."):
                    after = after.removeprefix(".")
                return [one_line(line) for line in f"{before} {after}".split("\n")]
        return lines


def _starts(text: list[str], run: list[str]) -> list[int]:
    return [index for index, word in enumerate(text) if word == run[0] and text[index : index + len(run)] == run]
