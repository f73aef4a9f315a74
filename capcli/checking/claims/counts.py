"""Claims of how many panels, series or categories there are."""

import re
from collections.abc import Iterator, Sequence

from capcli.checking.claims.clauses import Clause, Contradiction
from capcli.checking.claims.names import stem, stems_of
from capcli.checking.facts.curves import axes_of
from capcli.checking.facts.subjects import CHARTS, series_names
from capcli.checking.facts.wording import COUNTS, counted, listed
from capcli.panel import Panel

_COUNT = re.compile(
    rf"(?<![\w.=-])(?P<count>{'|'.join(COUNTS[2:])}|[2-9]) (?P<between>(?:[a-z-]+ ){{0,3}}?)"
    r"(?P<noun>[a-z]+s|corpora|media|criteria)\b"
)
# "averaged over five models" and "the other two methods" count something else than what is drawn.
_OF_SOME = re.compile(
    r"\b(?:over|from|top|best|first|last|other|remaining|using|only|and|than|against|with|to|these|those|between|plus"
    r"|same|additional|by|out of|of the \w+)(?: the)? $"
)
_NO_ADJECTIVE = re.compile(r"\b(?:of|and|in|for|other|baseline)\b")
_A_PANEL_EACH = re.compile(r"\b(?:each|one)\b[\w ]{0,20}\b(?:own|per|separate) (?:panel|plot)\b|one panel (?:each|per)")
_SOME_PANELS = re.compile(r"left|right|top|bottom|upper|lower|row|column")
_PANELS = stems_of("panels plots subplots subfigures charts")
_SERIES = stems_of(
    "methods algorithms schemes models classes groups conditions strains variants curves lines series treatments arms",
    "approaches optimisers strategies policies configurations architectures techniques solvers systems species",
    "genotypes catalysts alloys materials categories regions countries sectors sources cohorts estimators classifiers",
    "families types scenarios planners schedulers formats drugs doses",
)


def count_claims(sentence: Clause, panels: Sequence[Panel]) -> Iterator[Contradiction]:
    if not all(each.kind in CHARTS for each in panels) or sentence.is_in_doubt:
        return
    pattern = sentence.pattern
    for match in _COUNT.finditer(pattern):
        if _OF_SOME.search(pattern[: match.start()]) or _NO_ADJECTIVE.search(match["between"]):
            continue
        count, noun = COUNTS.index(match["count"]) if match["count"] in COUNTS else int(match["count"]), match["noun"]
        if stem(noun) in _PANELS or (_A_PANEL_EACH.search(pattern) and count not in _counts_within(panels)):
            is_right = count == len(panels) or (count < len(panels) and _SOME_PANELS.search(pattern))
            shown = None if is_right else f"there {'is' if len(panels) == 1 else 'are'} {counted(len(panels), 'panel')}"
        else:
            shown = _other_number(stem(noun), count, sentence.panels, panels)
        if shown:
            yield Contradiction(sentence.text[match.start() : match.end()], shown, is_detail=True)


def _other_number(noun: str, count: int, meant: Sequence[Panel], panels: Sequence[Panel]) -> str | None:
    alongs = (axes_of(panel)[0] for panel in meant)
    axis = next((each for each in alongs if each.categories and noun in stems_of(each.title)), None)
    names = list(axis.categories) if axis else series_names(meant) if noun in _SERIES else []
    is_whole = axis or all(panel.complete and all(each.name for each in panel.series) for panel in meant)
    # Six series may be two methods in three settings, and five may be four methods and a baseline.
    is_plausible = any(each % count == 0 for each in (len(panels), *_counts_within(panels)))
    is_some = not axis and count < len(names) and count in (2, len(names) - 1)
    if len(names) < 2 or not is_whole or is_plausible or is_some:
        return None
    return f"the figure has {COUNTS[len(names)] if len(names) < len(COUNTS) else len(names)}: {listed(names)}"


def _counts_within(panels: Sequence[Panel]) -> set[int]:
    each_panel = (size for each in panels for size in (len(each.series), len(axes_of(each)[0].categories)))
    return {len(series_names(panels)), *each_panel} - {0}
