"""Claims of what a panel shows, and of how many panels or series there are."""

import re
from collections.abc import Iterator, Sequence

from capcli.checking.claims.clauses import POINTER, Clause, Contradiction, Sentence
from capcli.checking.claims.names import stem, stems_of
from capcli.checking.claims.places import Pointer
from capcli.checking.claims.quantities import with_synonyms
from capcli.checking.facts.curves import axes_of
from capcli.checking.facts.subjects import CHARTS, place_of, series_names
from capcli.checking.facts.wording import COUNTS, counted, listed
from capcli.panel import Panel
from capcli.text.findings import FINDING
from capcli.text.terms import COMMON_WORDS
from capcli.text.words import words

MOST_SUBJECT_WORDS = 8
_COUNT = re.compile(
    rf"(?<![\w.=-])(?P<count>{'|'.join(COUNTS[2:])}|[2-9]) (?P<noun>(?:[a-z-]+ ){{0,3}}?(?:[a-z]+s|corpora|media|criteria))\b"
)
# "averaged over five models" and "the other two methods" count something else than what is drawn.
_OF_SOME = re.compile(
    r"\b(?:over|from|top|best|first|last|other|remaining|using|only|and|than|against|with|to|these|those|between|plus|same|additional|by|out of|of the \w+)(?: the)? $"
)
_PANELS = stems_of("panels plots subplots subfigures charts")
_COMPARED = stems_of(
    "methods algorithms schemes models classes groups conditions strains variants curves lines series treatments arms "
    "approaches optimisers strategies policies configurations architectures techniques solvers systems species genotypes "
    "catalysts alloys materials categories regions countries sectors sources cohorts estimators classifiers families "
    "types scenarios planners schedulers formats drugs doses"
)


def count_claims(sentence: Clause, panels: Sequence[Panel]) -> Iterator[Contradiction]:
    if not all(each.kind in CHARTS for each in panels) or sentence.is_in_doubt:
        return
    for match in _COUNT.finditer(sentence.pattern):
        count = COUNTS.index(match["count"]) if match["count"] in COUNTS else int(match["count"])
        noun, before = stem(match["noun"].split()[-1]), sentence.pattern[: match.start()]
        if _OF_SOME.search(before) or set(match["noun"].split()[:-1]) & {"of", "and", "in", "for", "other", "baseline"}:
            continue
        has_own_panel = re.search(
            r"\b(?:each|one)\b[\w ]{0,20}\b(?:own|per|separate) (?:panel|plot)\b|one panel (?:each|per)",
            sentence.pattern,
        )
        if noun in _PANELS or (has_own_panel and count not in _other_counts(panels)):
            is_some = (
                noun in _PANELS
                and count < len(panels)
                and re.search(r"left|right|top|bottom|upper|lower|row|column", sentence.pattern)
            )
            shown = f"there {'is' if len(panels) == 1 else 'are'} {counted(len(panels), 'panel')}"
            if count != len(panels) and not is_some:
                yield Contradiction(sentence.text[match.start() : match.end()], shown, is_detail=True)
        elif shown_now := _counted_now(noun, count, sentence.panels, panels):
            yield Contradiction(sentence.text[match.start() : match.end()], shown_now, is_detail=True)


def _counted_now(noun: str, count: int, meant: Sequence[Panel], panels: Sequence[Panel]) -> str | None:
    axis = next(
        (each for panel in meant if (each := axes_of(panel)[0]).categories and noun in stems_of(each.title)), None
    )
    names = list(axis.categories) if axis else series_names(meant) if noun in _COMPARED else []
    is_whole = axis or all(panel.complete and all(each.name for each in panel.series) for panel in meant)
    plausible = {len(panels), *_other_counts(panels)}
    # Six series may be two methods in three settings, and five may be four methods and a baseline.
    if len(names) < 2 or not is_whole or count in plausible or any(each % count == 0 for each in plausible if each > 3):
        return None
    if not axis and count < len(names) and (count == len(names) - 1 or count == 2):
        return None
    return f"the figure has {COUNTS[len(names)] if len(names) < len(COUNTS) else len(names)}: {listed(names)}"


def _other_counts(panels: Sequence[Panel]) -> set[int]:
    each_panel = (size for each in panels for size in (len(each.series), len(axes_of(each)[0].categories)))
    return {len(series_names(panels)), *each_panel} - {0}


def panel_claims(found: Sequence[Sentence], panels: Sequence[Panel]) -> Iterator[Contradiction]:
    """A caption that names its other panels as they name themselves is wrong about one that it names otherwise."""
    subjects = [
        (each, text)
        for sentence in found
        for each, text in _subjects(sentence)
        if each.panels and len(each.panels) == 1
    ]
    if len(panels) < 2 or not all(each.kind in CHARTS for each in panels):
        return
    for slot in (_measure, _title):
        titles = [slot(each) for each in panels]
        if not all(titles) or len(set(titles)) < len(titles):
            continue
        shared = set.intersection(*map(stems_of, titles))
        own = {
            id(panel): _telling(re.sub(r"\(.*\)", "", title or "")) - shared
            for panel, title in zip(panels, titles, strict=True)
        }
        meant = [(panel, text, _telling(text)) for pointer, text in subjects for panel in pointer.panels or ()]
        right = {id(panel) for panel, text, said in meant if _fits(text, said, _printed(panel) - shared, slot(panel))}
        by_slot = {id(panel) for panel, _, said in meant if said & own[id(panel)]}
        for panel, text, said in meant:
            is_anothers = any(each and each <= said for key, each in own.items() if key != id(panel))
            is_plain = len(words(text)) <= MOST_SUBJECT_WORDS and re.search(r"[a-z]{4}", slot(panel) or "")
            # A result is often told in other words than its axis has.
            is_plain = is_plain and not FINDING.search(text)
            if id(panel) not in right and said and own[id(panel)] and (is_anothers or (by_slot and is_plain)):
                place = place_of(panel, panels) if panel.label else "that panel"
                yield Contradiction(text, f"{place} shows {slot(panel)}")
        if by_slot:
            return


def absent_letters(letters: set[str], panels: Sequence[Panel]) -> list[str]:
    """Those that come after the last of a figure whose panels were all read."""
    labels = [(each.label or "").lower() for each in panels]
    printed = {word for each in panels for text in (*each.phrases, *each.nodes) for word in words(text)}
    if len(labels) < 2 or labels != list("abcdefgh"[: len(labels)]) or not all(each.kind in CHARTS for each in panels):
        return []
    return sorted(letters - {*labels, *printed})


def _measure(panel: Panel) -> str | None:
    along, measure = axes_of(panel)
    return along.title if panel.kind == "histogram" and not measure.title else measure.title


def _title(panel: Panel) -> str | None:
    return panel.title or panel.subcaption


def _printed(panel: Panel) -> set[str]:
    along, measure = axes_of(panel)
    return stems_of(measure.title, along.title, panel.title, panel.subcaption, *panel.phrases, CHARTS[panel.kind])


def _telling(text: str) -> set[str]:
    plain = COMMON_WORDS | {"measurement", "same", "gives", "give", "versus", "per", "mean"}
    return stems_of(*(each for each in words(text) if each not in plain and (len(each) > 1 or each.isdecimal())))


def _fits(text: str, said: set[str], printed: set[str], title: str | None) -> bool:
    """By a word, a synonym, the start of a word, or an abbreviation either way."""
    initials = [
        "".join(each[0] for each in words(some) if each not in ("of", "the", "to")) for some in (text, title or "")
    ]
    is_short = any(len(each) > 1 and each in initials[0] for each in printed) or any(
        len(each) > 1 and each in initials[1] for each in said
    )
    starts = any(
        len(min(a, b, key=len)) > 2 and a[:5].startswith(b[:5]) | b[:5].startswith(a[:5]) for a in said for b in printed
    )
    return bool(with_synonyms(said) & printed or is_short or starts)


def _subjects(sentence: Sentence) -> Iterator[tuple[Pointer, str]]:
    """Each pointer with the words that say what its panel is of: those after it, or before one that closes a phrase."""
    text, pattern = sentence.whole.text, sentence.whole.pattern
    ends = rf"[,;:.](?: |$)|{POINTER}| (?:and|while|whereas|which|where) (?=(?:the )?{POINTER}|which|where)|$"
    last = sentence.pointers[-1] if sentence.pointers else None
    leads = r"(?:^|[,;:.] |\b(?:and|or|vs|versus|of|for|in|on|with|shows?|showing|while|whereas) )$"
    trails = last is not None and text[last.start] == "(" and not re.search(leads, pattern[: last.start])
    for pointer in sentence.pointers:
        if trails and pointer.start:
            start = max(
                (
                    each.end()
                    for each in re.finditer(
                        rf"[,;:] (?:and |whereas |while )?|{POINTER}+ (?:and |but )?", pattern[: pointer.start]
                    )
                ),
                default=0,
            )
            yield pointer, text[start : pointer.end]
        elif end := re.compile(ends).search(pattern, pointer.end + 1):
            yield pointer, text[pointer.start : end.start()]
