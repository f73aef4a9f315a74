"""Ask for a caption in several ways, and choose among the answers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from capcli.captioning.options import ALL_INPUTS, PromptSettings
from capcli.captioning.prompt.caption import ALIKE_MARK, CAPTION_START, CAPTIONS_HEADING, TARGET_HEADING
from capcli.captioning.prompt.hints import looks_alike, wanted_words
from capcli.captioning.revising.evidence import POORLY_BACKED, backing, beginnings
from capcli.checking.support import unsupported_numbers
from capcli.records import Figure
from capcli.text.labels import strip_label
from capcli.text.sentences import sentences
from capcli.text.terms import COMMON_WORDS, stems
from capcli.text.words import capitalized, one_line, words

# Each is a share of the wanted length.
STRETCHES = (1, 0.7, 1.4, 0.5, 1.2, 0.85, 1.7, 2)
# A caption repeats another when more than this share of its words stand there, in the same order.
COPIED_SHARE = 0.8
_OF_THE_PROMPT = re.compile(
    rf"{re.escape(ALIKE_MARK.strip())}|(?:{CAPTIONS_HEADING}|{TARGET_HEADING}|{CAPTION_START}).*|(?<=\.) \."
)
_COUNT = re.compile(r"(^|\b(?:across|after|for|from|of|on|over|with) )([2-9]|[1-9]\d+)(?= (?:[a-z]+ )?[a-z]{3,}s\b)")
_CLOSED = re.compile(r"[.!?][)\"”’]?$")
_LEFT_OPEN = re.compile(
    r"(?:[,;:=]|\([^)\]]*|\b(?:a|an|and|are|as|at|by|for|from|in|is|of|on|or|that|the|to|with|"
    r"across|against|among|between|during|into|than|using|versus|via|when|where|which|while|without))$"
)


@dataclass(frozen=True)
class Candidate:
    text: str
    is_whole: bool
    """Whether the model ended it, or after `cleaned`, whether it ends where a sentence does."""


def variants(figure: Figure, profiles: Sequence[Figure], options: PromptSettings) -> Iterator[tuple[list[Figure], int]]:
    """Profiles and a length in words. Changing the prompt, unlike sampling, gives the same captions on every run.

    The second leaves out the profiles that the first is likeliest to repeat, and the third has none to repeat.
    """
    wanted = wanted_words(figure, profiles, options)
    unlike = [each for each in profiles if not looks_alike(figure, each, options.inputs)]
    for stretch in STRETCHES:
        for some in (profiles, unlike, []):
            yield list(some), max(round(stretch * wanted), 1)


def tidy_caption(text: str, *, is_whole: bool) -> str:
    """Without a label, and without the sentence that the token limit has cut."""
    found = sentences(strip_label(text) or text)
    return " ".join(found if is_whole else _finished(found))


def _finished(found: Sequence[str]) -> Sequence[str]:
    """An only sentence stays, since half a caption is better than none."""
    return found[:-1] if len(found) > 1 and not _CLOSED.search(found[-1]) else found


def cleaned(candidate: Candidate, figure: Figure) -> Candidate:
    """A model that is held to a length may give up in mid-sentence, so its end token proves little."""
    found = _finished([each for each in sentences(_OF_THE_PROMPT.sub("", candidate.text)) if words(each)])
    opening = [_without_invented_numbers(each, figure) for each in found[:1]]
    text = " ".join([*opening, *(each for each in found[1:] if not unsupported_numbers(each, figure))])
    reads_as_title = bool(text) and candidate.is_whole and not _LEFT_OPEN.search(text)
    return Candidate(text, bool(_CLOSED.search(text)) or reads_as_title)


def _without_invented_numbers(opening: str, figure: Figure) -> str:
    """It names the subject, so it stays whole if the number is neither a count nor in a trailing detail."""
    invented = unsupported_numbers(opening, figure)
    vague = _COUNT.sub(lambda count: f"{count[1]}several" if count[2] in invented else count[0], opening)
    vague = vague if opening.startswith(vague[0]) else capitalized(vague)
    return next((each for each in beginnings(vague) if not unsupported_numbers(each, figure)), opening)


def repeats(text: str, profile: Figure, figure: Figure) -> bool:
    """All of its caption or a part. Authors reuse a caption too, but change or swap words that tell figures apart."""
    own, other = words(text), words(profile.original_caption or "")
    changed = set(own) - set(other) - COMMON_WORDS
    if not looks_alike(figure, profile, ALL_INPUTS):
        changed &= set(words(" ".join((*figure.ocr, *figure.mentions))))
    elif own != other and sorted(own) == sorted(other):
        return False
    if changed:
        return False
    blocks = SequenceMatcher(None, own, other, autojunk=False).get_matching_blocks()
    return sum(each.size for each in blocks) > COPIED_SHARE * len(own)


def _borrows_opening(text: str, profile: Figure, figure: Figure) -> bool:
    """The opening names the subject. Two figures may share it, but then the mentions have some of its words."""
    opening, others = (words((sentences(one_line(each)) or [""])[0]) for each in (text, profile.original_caption or ""))
    context = stems(" ".join((*figure.ocr, *figure.mentions)))
    return bool(figure.mentions) and opening == others and backing(" ".join(opening), [context]) < POORLY_BACKED


def is_copy(text: str, figure: Figure, profiles: Sequence[Figure]) -> bool:
    return any(repeats(text, each, figure) or _borrows_opening(text, each, figure) for each in profiles)


def faults(candidate: Candidate, figure: Figure, profiles: Sequence[Figure]) -> tuple[bool, bool, int]:
    """The worst first: it repeats a profile caption, it stops in mid-sentence, and it has invented numbers."""
    return (
        is_copy(candidate.text, figure, profiles),
        not candidate.is_whole,
        len(unsupported_numbers(candidate.text, figure)),
    )


def best_candidate(candidates: Sequence[Candidate], figure: Figure, profiles: Sequence[Figure]) -> int:
    """Of those with the fewest faults, the one that agrees most with the others. The earlier wins a tie."""
    worded = [words(each.text) for each in candidates]

    def agreement(place: int) -> float:
        pairs = (sorted((worded[place], other)) for other in worded)
        return round(sum(SequenceMatcher(None, first, second, autojunk=False).ratio() for first, second in pairs), 6)

    return min(range(len(candidates)), key=lambda each: (faults(candidates[each], figure, profiles), -agreement(each)))
