"""Ask for a caption in several ways, and choose among the answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from capcli.captioning.grounding import unsupported_numbers
from capcli.captioning.hints import looks_alike, wanted_words
from capcli.captioning.options import PromptOptions
from capcli.captioning.text import sentences, words
from capcli.records import Figure

# Each is a share of the wanted length.
STRETCHES = (1, 0.7, 1.4, 0.5, 1.2, 0.85, 1.7, 2)


@dataclass(frozen=True)
class Candidate:
    text: str
    is_whole: bool
    """Whether it ends where a sentence does."""


def variants(figure: Figure, profiles: Sequence[Figure], options: PromptOptions) -> Iterator[tuple[list[Figure], int]]:
    """Profiles and a length in words. Changing the prompt, unlike sampling, gives the same captions on every run.

    The second leaves out the profiles that the first is likeliest to repeat.
    """
    wanted = wanted_words(figure, profiles, options)
    unlike = [each for each in profiles if not looks_alike(figure, each, options.inputs or "")]
    for stretch in STRETCHES:
        for some in (profiles, unlike if len(unlike) < len(profiles) else []):
            yield list(some), max(round(stretch * wanted), 1)


def without_invented_numbers(text: str, figure: Figure) -> str:
    """The first sentence stays, since it names the subject."""
    found = sentences(text)
    return " ".join([*found[:1], *(each for each in found[1:] if not unsupported_numbers(each, figure))])


def faults(candidate: Candidate, figure: Figure, profiles: Sequence[Figure]) -> tuple[bool, bool, int]:
    """The worst first: it repeats a profile caption, it stops in mid-sentence, and it has invented numbers."""
    repeats = any(words(candidate.text) == words(each.original_caption or "") for each in profiles)
    return repeats, not candidate.is_whole, len(unsupported_numbers(candidate.text, figure))


def best_candidate(candidates: Sequence[Candidate], figure: Figure, profiles: Sequence[Figure]) -> int:
    """Of those with the fewest faults, the one that agrees most with the others. The earlier wins a tie."""
    worded = [words(each.text) for each in candidates]

    def agreement(place: int) -> float:
        pairs = (sorted((worded[place], other)) for other in worded)
        return round(sum(SequenceMatcher(None, first, second, autojunk=False).ratio() for first, second in pairs), 6)

    return min(range(len(candidates)), key=lambda each: (faults(candidates[each], figure, profiles), -agreement(each)))
