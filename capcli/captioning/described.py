"""Describe a figure from what was read of it, with no model: in about 60 words, and in full."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from capcli.checking.facts import heading, in_full, labelled
from capcli.checking.facts.curves import axes_of, curves_of
from capcli.checking.facts.flows import flow
from capcli.checking.facts.messages import gist, leader, messages, shared_course
from capcli.checking.facts.subjects import CHARTS, MOST_NAMED, compared, kind_of, place_of, plotted
from capcli.checking.facts.wording import counted, listed
from capcli.geometry import Box
from capcli.panel import Panel
from capcli.text.words import capitalized, one_line

MOST_WORDS = 60
# With more, there is no room for a sentence on each.
MOST_TOLD_APART = 4
# On each of several diagrams, where they fit: a part of a small graph would pass for all of it.
MORE_SENTENCES = (6, 4, 3)
LONGEST_NAME = 6  # words


def has_message(panels: Sequence[Panel]) -> bool:
    return any(map(_has_message, panels))


def _has_message(panel: Panel) -> bool:
    return bool(messages(panel) or panel.edges or panel.links)


def opening(panels: Sequence[Panel]) -> str:
    """What the charts are, and what they plot."""
    first, titles = panels[0], [each.title or each.subcaption for each in panels]
    if len(panels) == 1:
        title = f", titled “{first.title}”" if first.title else ""
        return _sentence(f"{kind_of(first)} {plotted(first)} {compared(panels)}".strip() + title)
    kinds = [kind_of(each) for each in panels]
    what = listed([counted(kinds.count(each), each) for each in dict.fromkeys(kinds)])
    if len(set(kinds)) > 1:
        return _sentence(f"{what} {_all_plotted(panels)}" if "panel" not in kinds else counted(len(panels), "panel"))
    is_titled = all(titles) and len(set(titles)) == len(panels) <= MOST_NAMED
    named = f"({', '.join(str(each).rstrip('.') for each in titles)})" if is_titled else ""
    return _sentence(" ".join(filter(None, (what, named, _all_plotted(panels), compared(panels)))))


def subject(panels: Sequence[Panel]) -> str | None:
    """A caption's first sentence, if every panel is a chart that names what it plots."""
    if not panels or not all(each.kind in CHARTS and plotted(each).startswith("of ") for each in panels):
        return None
    if together := _all_plotted(panels):
        is_named_by_kind = panels[0].kind in ("histogram", "pie", "heatmap")
        return opening(panels) if is_named_by_kind else _sentence(f"{together.removeprefix('of ')} {compared(panels)}")
    parts = [f"({each.label}) {kind_of(each)} {plotted(each)} {compared([each])}".strip() for each in panels]
    return (
        _sentence("; ".join(parts)) if len(panels) <= MOST_TOLD_APART and all(each.label for each in panels) else None
    )


def message(panels: Sequence[Panel], room: int) -> list[str]:
    """The sentences that say most, in so many words. The first is given even if it is longer."""
    if len(panels) == 1:
        return within([*messages(panels[0]), *_brief_flow(panels[0])], room)
    told, shared = list(filter(_has_message, panels)), list(_in_common(panels))
    if len(told) == 1 and not any(each.label or each.kind in CHARTS for each in panels):
        return message(told, room)
    for count in (*MORE_SENTENCES * all(each.kind == "diagram" for each in told), 2, 1, 0):
        each = [sentence for panel in told if (sentence := _told(panel, panels, count, shared))]
        if length([*shared[:1], *each]) <= room:
            return [*shared[:1], *each]
    return within([*shared, *each], room)


def long_description(panels: Sequence[Panel]) -> str | None:
    """A paragraph for each panel of which something is known. Pictures without letters share one."""
    pictures = [each for each in panels if each.kind == "picture" and not each.label and len(panels) > 1]
    others = [each for each in panels if each not in pictures]
    known = [each for each in others if each.kind in CHARTS or in_full(each) or each.title or each.subcaption]
    titles = list(dict.fromkeys(each.title for each in pictures if each.title))
    texts = list(dict.fromkeys(text for each in pictures for text in each.phrases if text not in titles))
    paragraphs: list[list[str | None]] = [[heading(each, others), *in_full(each)] for each in known]
    if titles or texts:
        paragraphs.append(["Images." if len(pictures) > 1 else "Image.", labelled(titles, "Titles"), labelled(texts)])
    return "\n".join(one_line(" ".join(filter(None, each))) for each in paragraphs) or None


def within(sentences: Sequence[str], room: int) -> list[str]:
    count = next((each for each in range(len(sentences), 1, -1) if length(sentences[:each]) <= room), 1)
    return list(sentences[:count])


def length(sentences: Sequence[str]) -> int:
    return sum(len(each.split()) for each in sentences)


def _sentence(text: str) -> str:
    return capitalized(f"{' '.join(text.split())}.")


def _brief_flow(panel: Panel) -> list[str]:
    """A box that holds a list goes by its first line."""
    names = [*dict.fromkeys(name for pair in (*panel.edges, *panel.links) for name in pair)]
    heads = [re.split(r"[:;] ", name)[0] if len(name.split()) > LONGEST_NAME else name for name in names]
    brief = {name: head if heads.count(head) == 1 else name for name, head in zip(names, heads, strict=True)}
    edges, links = (tuple((brief[one], brief[other]) for one, other in each) for each in (panel.edges, panel.links))
    return flow(replace(panel, edges=edges, links=links))


def _all_plotted(panels: Sequence[Panel]) -> str:
    """The panels' quantities against their one horizontal axis, or nothing if they have several."""
    alongs, measures = (list(dict.fromkeys(axes_of(each)[side].title for each in panels)) for side in (0, 1))
    if len(set(map(plotted, panels))) == 1:
        return plotted(panels[0])
    if len(alongs) > 1 or not all(measures) or len(measures) > MOST_TOLD_APART or panels[0].kind == "heatmap":
        return ""
    measure = axes_of(panels[0])[1]
    side = "x" if measure is panels[0].x else "y"
    joined = {side: replace(measure, title=listed([str(each) for each in measures]))}
    return plotted(replace(panels[0], **joined))  # type: ignore[arg-type]


def _in_common(panels: Sequence[Panel]) -> Iterator[str]:
    """What holds for all panels: a trend, and a series that leads."""
    charts = [curves_of(each) for each in panels]
    if not all(charts) or len({axes_of(each)[0].title for each in panels}) > 1:
        return
    curves = [curve for chart in charts for curve in chart]
    if any(each.runs_backwards for each in curves):
        return
    is_along = not any(each.is_categorical or each.panel.kind == "histogram" for each in curves)
    if is_along and (course := shared_course(curves)):
        yield course.replace("Both series", "Both")
    for sign, word in ((1, "highest"), (-1, "lowest")):
        leaders = [leader(each, sign) for each in charts]
        name = max(filter(None, leaders), key=leaders.count, default=None)
        if name and 2 * leaders.count(name) > len(panels) and (sign > 0 or len(charts[0]) > 2):
            share = "every panel" if len(set(leaders)) == 1 else f"{leaders.count(name)} of {len(panels)} panels"
            yield _sentence(f"{name} {'ends' if is_along else 'is'} {word} in {share}")


def _told(panel: Panel, panels: Sequence[Panel], count: int, shared: Sequence[str]) -> str | None:
    """So many sentences on one panel, after as much of its name as the opening has not given. 0 is for a few words."""
    curves, said = curves_of(panel), [*messages(panel), *_brief_flow(panel)]
    if len(curves) > 1 and said[0] == shared_course(curves):
        is_said = any(each.startswith(("All", "Both")) for each in shared)
        said = said[1:] if is_said or (count < 2 and len(said) > 1) else said
    if (
        len(curves) == 1
        and not curves[0].is_function
        and any("tend to" in each for each in shared[:1] if each.startswith(("All", "Both")))
    ):
        return None
    if len(curves) == 1 and panel.complete and (count == 0 or not curves[0].series.name):
        said = list(filter(None, [gist(curves[0])])) or said
    return capitalized(f"{_name(panel, panels)}: {' '.join(said[: count or 1])}") if said else None


def _name(panel: Panel, panels: Sequence[Panel]) -> str:
    titles = [each.title or each.subcaption for each in panels]
    measures = [axes_of(each)[1].title for each in panels]
    title, measure = (each[[one is panel for one in panels].index(True)] for each in (titles, measures))
    name = title.rstrip(".") if title and titles.count(title) == 1 else None
    if panel.kind in CHARTS and not _all_plotted(panels):
        return f"{name or place_of(panel, panels)}, {plotted(panel).removeprefix('of ') or kind_of(panel)}"
    if len(set(measures)) > 1 and measure:
        return measure if measures.count(measure) == 1 else f"{name or place_of(panel, panels)}, {measure}"
    return name or _side(panel, panels) or place_of(panel, panels)


def _side(panel: Panel, panels: Sequence[Panel]) -> str | None:
    """Where one of two or three diagrams without letters stands."""
    boxes = [Box(*each.bbox) for each in panels if each.bbox]
    if panel.label or panel.kind != "diagram" or len(panels) > 3 or not panel.bbox or len(boxes) < len(panels):
        return None
    is_row = all(one.x1 < other.centre_x and one.y_overlap(other) > 0 for one, other in pairwise(boxes))
    is_column = all(one.y1 < other.centre_y and one.x_overlap(other) > 0 for one, other in pairwise(boxes))
    first, last = ("left", "right") if is_row else ("top", "bottom")
    name = first if panel is panels[0] else last if panel is panels[-1] else "middle"
    return name if is_row or is_column else None
