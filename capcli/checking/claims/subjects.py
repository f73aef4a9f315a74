"""The claim with which a caption opens: what is plotted, and against what."""

import re
from collections.abc import Iterator, Sequence

from capcli.checking.claims.clauses import Contradiction, Sentence
from capcli.checking.claims.names import stems_of
from capcli.checking.claims.quantities import kinds_in, may_mean
from capcli.checking.facts.curves import axes_of
from capcli.checking.facts.subjects import CHARTS
from capcli.checking.facts.wording import listed
from capcli.panel import Panel
from capcli.text.terms import COMMON_WORDS

_LEAD = re.compile(
    r"(?:(?:[\w-]+ ){0,2}(?:bars?|plots?|curves?|figure|panel) (?:shows?|gives?|plots?|displays?|indicates?) "
    r"|(?:the |an? )?(?:[\w-]+ )?"
    r"(?:evolution|distribution|breakdown|histogram|plot|chart|comparison|change|variation)s? (?:of|in) )?"
)
_AGAINST = r"(?:(?:is |are )?(?:plotted |shown )?(?:against|versus|vs\.?|as a function of|in relation to))"
_END = r"(?= (?:of|for|in|on|at|by|over|across|with|and|under|during|after|among|from|per|since)\b|[,.;:(]|$)"
_MEASURED = re.compile(rf"(?P<words>[^,.;:(]+?)(?:{_END}|(?= {_AGAINST} ))")
_ALONG = re.compile(rf"[^,.;:]*? {_AGAINST} (?P<words>[^,.;:(]+?){_END}")
_NO_TITLE = re.compile(r"(?:per|at|in|on|for|with|under|after|by|as|when|over|from|higher|lower|larger|smaller) ")
_AGAINST_FOLLOWS = re.compile(rf" {_AGAINST} ")
_NO_HEAD = frozenset(("the", "usage", "use", "consumption"))
_VAGUE = frozenset(("quality", "behaviour", "behavior", "convergence", "efficiency", "progress", "scalability"))
MOST_WORDS, PREFIX = 4, 5


def subject_claims(sentence: Sentence) -> Iterator[Contradiction]:
    """Of a caption's first sentence, or of a panel's."""
    clause, start = sentence.whole, sum(each.end for each in sentence.pointers[:1])
    pattern, panels = clause.pattern, clause.panels
    if any(each.start for each in sentence.pointers) or not all(each.kind in CHARTS for each in panels):
        return
    start += len(pattern[start:]) - len(pattern[start:].lstrip())
    if clause.is_in_doubt or _NO_TITLE.match(pattern, start):
        return
    start = next(_LEAD.finditer(pattern, start)).end()
    measures = [axes_of(each)[each.kind != "histogram"].title for each in panels]
    alongs = [axes_of(each)[0].title for each in panels]
    measured, along = _MEASURED.match(pattern, start), _ALONG.match(pattern, start)
    is_an_axis = bool(
        measured
        and along
        and _AGAINST_FOLLOWS.match(pattern, measured.end())
        and any(_is_printed(each["words"], panels) or kinds_in(each["words"]) for each in (measured, along))
    )
    for match, titles in ((measured, measures), (along, alongs)):
        if not match or clause.has_verb(match.end()) or _is_printed(match["words"], panels):
            continue
        if all(_differs(match["words"], each or "", panels, is_an_axis=is_an_axis) for each in titles):
            shown = listed(list(dict.fromkeys(map(str, titles))))
            yield Contradiction(clause.text[match.start("words") : match.end()], f"the axis shows {shown}")


def _printed(panels: Sequence[Panel]) -> str:
    axes = [axis.title for each in panels for axis in (each.x, each.y, each.y2, each.colour_scale) if axis]
    titles = [text for each in panels for text in (each.title, each.subcaption, *each.phrases)]
    return " ".join(filter(None, (*axes, *titles)))


def _is_printed(said: str, panels: Sequence[Panel]) -> bool:
    own = {each[:PREFIX] for each in stems_of(*(word for word in said.split() if word not in COMMON_WORDS))}
    return not own or bool(own & {each[:PREFIX] for each in stems_of(_printed(panels))} or re.search("[§¤¶]", said))


def _differs(said: str, title: str, panels: Sequence[Panel], *, is_an_axis: bool) -> bool:
    """Both must be of known kinds, or one of them where the wording says that it is an axis."""
    words = [each for each in said.split() if each not in _NO_HEAD]
    if not 0 < len(words) <= MOST_WORDS or may_mean(said) & kinds_in(_printed(panels)):
        return False
    # In "noise robustness" the last word is the subject.
    is_known, is_titled = bool(kinds_in(words[-1])), bool(kinds_in(title))
    is_plain = words[-1] not in COMMON_WORDS | _VAGUE and re.fullmatch(r"[a-z ]{5,}(?<!ed)", said)
    is_worded = re.search(r"\b[A-Za-z][a-z]{4}", title)
    return bool((is_known and is_titled) or (is_an_axis and ((is_plain and is_titled) or (is_known and is_worded))))
