"""Claims of how many panels, series or categories there are."""

import re
from collections.abc import Iterator, Sequence

from capcli.checking.claims.clauses import Clause, Contradiction
from capcli.checking.claims.names import is_a_bound, stem, stems_of
from capcli.checking.facts.curves import axes_of, curves_of
from capcli.checking.facts.subjects import CHARTS, series_names
from capcli.checking.facts.wording import COUNTS, counted, listed
from capcli.panel import Panel

_COUNT = re.compile(
    rf"(?<![\w.=-])(?P<count>{'|'.join(COUNTS[2:])}|[2-9])[ -](?P<between>(?:(?<= )[a-z-]+ ){{0,3}}?)"
    r"(?P<noun>(?<= )[a-z]+s|(?<=-)panel|corpora|media|criteria|spectra|taxa)\b"
)
# "averaged over five models" and "the other two methods" count something else than what is drawn.
_OF_SOME = re.compile(
    r"\b(?:over|from|top|best|first|last|other|remaining|using|only|and|than|against|with|to|these|those|between|plus"
    r"|same|additional|by|out of|of the \w+)(?: the)? $"
)
_NO_ADJECTIVE = re.compile(r"\b(?:of|and|in|for|other|baseline)\b")
_A_PANEL_EACH = re.compile(
    r"\b(?:each|one)\b[\w ]{0,20}\b(?:own|per|separate) (?:panel|plot)\b|one panel (?:each|per)|one per panel"
)
_SOME_PANELS = re.compile(r"left|right|top|bottom|upper|lower|row|column")
_PANELS = stems_of("panels plots subplots subfigures charts")
# Whatever the noun, these count what is drawn.
_BEFORE_ALL = re.compile(
    r"\b(?:(?:divided|split|grouped|separated|broken down) into|contains|compares|follows|for all) $"
)
_AFTER_ALL = re.compile(r"(?: of \w+)? (?:are|were) (?:compared|plotted|shown|overlaid|followed|drawn|displayed)\b")
_REPEATS = stems_of("runs seeds trials replicates points realisations experiments folds measurements")
_CURVES = stems_of("curves lines traces spectra distributions series")
_SERIES = stems_of(
    "methods algorithms schemes models classes groups conditions strains variants agents treatments arms",
    "approaches optimisers strategies policies configurations architectures techniques solvers systems",
    "genotypes catalysts alloys materials categories regions countries sectors sources cohorts estimators classifiers",
    "families types scenarios planners schedulers formats drugs doses",
)


def count_claims(clause: Clause, panels: Sequence[Panel]) -> Iterator[Contradiction]:
    if not all(each.kind in CHARTS for each in panels) or clause.is_in_doubt:
        return
    pattern = clause.pattern
    for match in _COUNT.finditer(pattern):
        is_all = bool(_BEFORE_ALL.search(pattern[: match.start()]) or _AFTER_ALL.match(pattern, match.end()))
        if (_OF_SOME.search(pattern[: match.start()]) and not is_all) or _NO_ADJECTIVE.search(match["between"]):
            continue
        count, noun = COUNTS.index(match["count"]) if match["count"] in COUNTS else int(match["count"]), match["noun"]
        is_each = count not in _counts_within(panels) or pattern.startswith(", one per", match.end())
        is_within = re.match(r" (?:in each|each|per)\b", pattern[match.end() :])
        if (stem(noun) in _PANELS and not is_within) or (
            _A_PANEL_EACH.search(pattern) and count != len(panels) and is_each
        ):
            is_right = count == len(panels) or (count < len(panels) and _SOME_PANELS.search(pattern))
            shown = None if is_right else f"there {'is' if len(panels) == 1 else 'are'} {counted(len(panels), 'panel')}"
        else:
            shown = _other_number(stems_of(match["between"], noun), count, clause.panels, is_all=is_all)
        if shown:
            yield Contradiction(clause.text[match.start() : match.end()], shown, is_detail=True)


def _other_number(nouns: set[str], count: int, meant: Sequence[Panel], *, is_all: bool) -> str | None:
    if len(meant) == 1 and len(curves := curves_of(meant[0])) == 1 and meant[0].complete:
        marks = {"pie": "slice", "box": "box"}.get(meant[0].kind)
        if marks and stems_of(marks) <= nouns and count != len(curves[0].places):
            return f"there are {counted(len(curves[0].places), marks)}"
    alongs = (axes_of(panel)[0] for panel in meant)
    axis = next((each for each in alongs if each.categories and nouns & stems_of(each.title)), None)
    counts_series = nouns & (_SERIES | _CURVES) or (is_all and not nouns & _REPEATS)
    names = list(axis.categories) if axis else series_names(meant) if counts_series else []
    is_whole = axis or all(panel.complete and all(each.name for each in panel.series) for panel in meant)
    # Six series may be two methods in three settings, and five may be four methods and a baseline.
    is_plausible = any(each % count == 0 for each in (len(meant), *_counts_within(meant)))
    is_plausible = is_plausible or count == sum(not is_a_bound(each) for each in names)
    is_exact = axis or is_all or (nouns & _CURVES and count > 2)
    is_some = not is_exact and count < len(names) and count in (2, len(names) - 1)
    if len(names) < 2 or not is_whole or is_plausible or is_some:
        return None
    return f"the figure has {COUNTS[len(names)] if len(names) < len(COUNTS) else len(names)}: {listed(names)}"


def _counts_within(panels: Sequence[Panel]) -> set[int]:
    each_panel = (size for each in panels for size in (len(each.series), len(axes_of(each)[0].categories)))
    return {len(series_names(panels)), *each_panel} - {0}
