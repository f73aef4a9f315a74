"""Cut a text into clauses, each with the figure's names that it uses and the panels that it may be about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import shorten
from typing import NamedTuple

from capcli.checking.claims.names import Mention, Name, Names, Role, stems_of
from capcli.checking.claims.places import Pointer, pointers
from capcli.checking.claims.quantities import quantities_in, with_synonyms
from capcli.checking.facts.curves import Curve, axes_of, curves_of
from capcli.panel import Panel
from capcli.text.sentences import sentences
from capcli.text.terms import COMMON_WORDS

POINTER = "†"
LONGEST_QUOTE = 120
_VERB = (
    r"(?:is|are|was|were|has|have|had|does|do|never|then|\w+ly|(?:reach|ris|fall|drop|peak|end|stay|remain|achiev|attain"
    r"|suppl|account|increas|decreas|declin|grow|plateau|level|converg|lie|outperform|beat|exceed|finish|show|giv|yield"
    r"|climb|saturat|stall|settl|improv|perform|rank|scor|start)(?:e?s|e|ies|y|ed)?)\b"
)
_BREAK = re.compile(
    rf"[;:] |,? (?:while|whilst|whereas|but(?! the \w+est)|yet|although|though|because|so that|since|despite|unlike) "
    rf"|, (?:and|so|where|with|followed by|suggesting|indicating|showing) |,? (?=which )"
    rf"|,? and (?={_VERB}|its |their |it |they )|, (?=then |it |they )"
)
# "A rises and B falls" has two clauses, and "A and B fall" one.
_SECOND_SUBJECT = re.compile(rf"\b{_VERB}[^,]*?(?P<link> and )(?=(?:the |that of )?[§¤]+ (?:\w+ )?{_VERB})")
_NEXT_PANEL = re.compile(r"(?<=\.) (?=\(?[a-h](?:[,–-] ?[a-h])*[),:] )")
_CARRIES_ON = re.compile(rf"(?:{POINTER}+ )?(?:{_VERB}|its?\b|their\b|they\b|which\b)")
# What holds "at every size" holds wherever the chart looks, whatever its axis is called.
_AT_EVERY = re.compile(r"\bat (?:every|each|all)(?: [a-z]+){1,2}\W*$")
_IN_DOUBT = re.compile(
    r"\b(?:not|no|never|nowhere|neither|nor|none|cannot|n't|without|hardly|barely|rarely|fails?|unless|if|whether"
    r"|would|could|might|may|should|expect\w*|previous\w*|except\w*|apart from|aside from|other than"
    r"|excluding|only when|sometimes"
    r"|fig\w*\.? ?\d|table|appendix|supplement\w*|inset|e\.g"
    r"|absolute terms|excluded|but the \w+est|together|combined|sums? to|add up)\b|n['’]t\b|\bis better\)"
)


class Contradiction(NamedTuple):
    claim: str
    shown: str
    is_detail: bool = False
    """A colour or a number, as against a result or a subject."""

    def __str__(self) -> str:
        return f"“{shorten(self.claim.strip(' .,;:'), LONGEST_QUOTE, placeholder=' …')}”: {self.shown}."


@dataclass(frozen=True)
class Clause:
    text: str
    pattern: str
    """The text in lower case and of the same length, with each name and pointer written over by its sign."""
    mentions: tuple[Mention, ...]
    panels: tuple[Panel, ...]
    """All that it may be about."""
    subject: Name | None = None
    """That of the clause before, where this one has none of its own."""

    @property
    def is_in_doubt(self) -> bool:
        """Negated, conditional, or about something else than this figure."""
        return bool(_IN_DOUBT.search(self.pattern))

    @property
    def names_with_subject(self) -> list[Name]:
        return [*filter(None, [self.subject]), *self.names()]

    def has_verb(self, start: int) -> bool:
        """Whether one follows, so that what stands before is no title."""
        return bool(re.match(rf" (?!(?:is|are) (?:plotted|shown)){_VERB}", self.pattern[start:]))

    def names(self, start: int = 0, end: int | None = None, role: Role | None = None) -> list[Name]:
        """Its series and categories."""
        within = (each.name for each in self.mentions if start <= each.start < (len(self.text) if end is None else end))
        return list(
            dict.fromkeys(each for each in within if each.role is role or not (role or each.role is Role.TITLE))
        )

    def charts(self) -> list[list[Curve]]:
        """The curves of each panel that it may be about. None, if one of those was not read or it speaks of more."""
        own = stems_of(*(word for word in re.findall(r"[a-z]\w*", self.pattern) if word not in COMMON_WORDS))
        own = with_synonyms(own) - stems_of(*(axes_of(panel)[0].title for panel in self.panels))
        named = {each.text for each in self.names(role=Role.CATEGORY)}
        fits = [
            (len(own & stems_of(*_measures(each))), named <= {*axes_of(each)[0].categories}) for each in self.panels
        ]
        panels = [panel for panel, fit in zip(self.panels, fits, strict=True) if fit == max(fits)]
        known = stems_of(*(text for panel in panels for text in _printed(panel)))
        charts = [curves_of(panel) for panel in panels if panel.kind != "diagram"]
        measured = quantities_in(_AT_EVERY.sub("", self.pattern))
        return charts if all(charts) and measured <= with_synonyms(known) else []


def _measures(panel: Panel) -> tuple[str | None, ...]:
    return axes_of(panel)[1].title, panel.y2.title if panel.y2 else None


def _printed(panel: Panel) -> tuple[str | None, ...]:
    along = axes_of(panel)[0]
    return *_measures(panel), along.title, *along.categories, panel.title


class Sentence(NamedTuple):
    whole: Clause
    clauses: tuple[Clause, ...]
    pointers: tuple[Pointer, ...]


def read_sentences(text: str, panels: Sequence[Panel]) -> Iterator[Sentence]:
    names, found, end = Names(panels), list(pointers(text, panels)), 0
    carried = tuple(panels)
    for sentence in (part for each in sentences(text) for part in _NEXT_PANEL.split(each)):
        start = text.index(sentence, end)
        end = start + len(sentence)
        own = [
            each._replace(start=each.start - start, end=each.end - start) for each in found if start <= each.start < end
        ]
        opens = bool(own) and own[0].start == 0
        # What follows the last panel's first sentence is as often about them all.
        is_last = not any(each.start >= end for each in found)
        carried = (own[0].panels or tuple(panels)) if opens else tuple(panels) if is_last or own else carried
        pattern = _written_over(_lower(sentence), [(each.start, each.end, POINTER) for each in own])
        mentions = tuple(each for each in names.find(sentence) if POINTER not in pattern[each.start : each.end])
        pattern = _written_over(pattern, [(each.start, each.end, each.name.role) for each in mentions])
        whole = Clause(sentence, pattern, mentions, carried)
        yield Sentence(whole, tuple(_clauses(whole, own, panels)), tuple(own))
        carried = carried if len(own) < 2 else tuple(panels)


def _lower(text: str) -> str:
    signs = f"{POINTER}{''.join(Role)}"
    return "".join("?" if each in signs else each.lower()[0] for each in text)


def _written_over(text: str, spans: Sequence[tuple[int, int, str]]) -> str:
    for start, end, sign in spans:
        end = len(text[:end].rstrip())
        text = text[:start] + sign * (end - start) + text[end:]
    return text


def _clauses(whole: Clause, own: Sequence[Pointer], everything: Sequence[Panel]) -> Iterator[Clause]:
    cuts = [each.span() for each in _BREAK.finditer(whole.pattern)]
    cuts += [each.span("link") for each in _SECOND_SUBJECT.finditer(whole.pattern)]
    starts, ends = [0, *sorted(end for _, end in cuts)], [*sorted(start for start, _ in cuts), len(whole.text)]
    before, scope = None, whole.panels
    for start, end in zip(starts, ends, strict=True):
        inside = [each for each in whole.mentions if start <= each.start < end]
        mentions = tuple(each._replace(start=each.start - start, end=each.end - start) for each in inside)
        pointed = [each.panels or everything for each in own if start <= each.start < end]
        panels = tuple(panel for each in pointed for panel in each) or scope
        titles = {each.name.text for each in mentions if each.name.role is Role.TITLE}
        titled = tuple(each for each in panels if titles & {each.title, each.subcaption})
        clause = Clause(whole.text[start:end], whole.pattern[start:end], mentions, titled or panels)
        if before and _CARRIES_ON.match(clause.pattern):
            earlier = before.names()[-1:] if clause.pattern.startswith("which") else before.names()[:1]
            is_one = len(before.names()) < 2 or not re.search(r"[§¤],? (?:and|or) ", before.pattern)
            clause = replace(clause, subject=before.subject or next(iter(earlier * is_one), None))
            clause = replace(clause, panels=before.panels) if not (pointed or titled) else clause
            # "The variance is low for A and falls with time" still speaks of the variance.
            if not before.charts() and not quantities_in(clause.pattern):
                clause = replace(clause, panels=())
        scope = tuple(everything) if any(each.start for each in own if start <= each.start < end) else scope
        before = clause
        yield clause
