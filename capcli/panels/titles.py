"""The titles of plots and of their axes."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from capcli.documents.sheet import Word
from capcli.geometry import Box, hull
from capcli.panels.axes.categories import joined
from capcli.panels.axes.rulers import Ruler
from capcli.panels.axes.sides import Edge, Side, Words
from capcli.panels.plots import Plot, in_one_column, in_one_row

# In ems of the title.
REACH = 3.2  # from the labels to the title
PIECE_GAP, LINE_GAP = 1.1, 0.75
WIDE_PIECE_GAP = 2.0  # where a sign between two pieces was not read
UPRIGHT_LINE_GAP = 1.0  # wider than LINE_GAP, since no subcaption follows beside a plot
LEVEL_TITLE = 3.0  # the width of a symbol that stands level beside a vertical axis, at most
OFF_CENTRE = 0.17  # of a side
BLOCK_GAP = 2.0  # by which the gap between two grids of plots is wider than those within one
CORNER = 1.2  # from the end of an axis to a title that stands there
_OVER_BAR = re.compile(r"[a-d]|ab|bc|n\.?s\.?|NS|[*†#]+|[pP] ?[<=] ?0?\.\d+|\d+[.,]\d{2,}")  # significance, or a value


@dataclass
class Titles:
    texts: dict[tuple[Plot, Edge], str] = field(default_factory=dict)
    own: dict[Plot, list[Word]] = field(default_factory=dict)
    used: set[Word] = field(default_factory=set)

    def add_own(self, plot: Plot, edge: Edge, words: Sequence[Word]) -> None:
        self.texts[plot, edge] = joined(words)
        self.own.setdefault(plot, []).extend(words)
        self.used.update(words)


@dataclass(frozen=True)
class _Claim:
    cost: float
    plots: tuple[Plot, ...]
    edge: Edge
    lines: tuple[tuple[Word, ...], ...]
    look: tuple[object, ...]


def find_titles(plots: Sequence[Plot], loose: Sequence[Word]) -> Titles:
    """A word between two plots goes to the nearer."""
    words, titles = Words(loose), Titles()
    edges: tuple[Edge, ...] = ("bottom", "left", "right", "top")
    groups: list[tuple[tuple[Plot, ...], Edge]] = [((plot,), edge) for plot in plots for edge in edges]
    groups += dict.fromkeys(
        (group, edge)
        for edge in edges[:2]
        for line in dict.fromkeys(_in_line(plot, plots, edge) for plot in plots)
        for group in (*_blocks(line, edge), line)
        if len(group) > 1
    )
    for plot in (each for each in plots if each.unscaled):
        # A sketch with a title at each arrowhead has names of places along its axes.
        ends = {edge: _at_axis_end(plot, edge, loose) for edge in edges[:2]}
        for edge, end in ends.items() if all(ends.values()) else ():
            titles.add_own(plot, edge, end)
    claims = [claim for group, edge in groups if (claim := _claim(group, edge, words, plots))]
    headings = {
        claim.lines[0] for claim in claims if claim.edge == "top" or (claim.edge == "right" and claim.plots[0].y2)
    }
    # Titles of one kind keep the same distance all over a figure.
    alike = Counter(claim.look for claim in claims)
    for claim in sorted(claims, key=lambda each: each.cost - 2 * math.log2(alike[each.look])):
        lines = [
            line
            for line in claim.lines
            if titles.used.isdisjoint(line)
            and (claim.edge in ("top", "right") or line == claim.lines[0] or line not in headings)
        ]
        if claim.lines[0] not in lines or any((plot, claim.edge) in titles.texts for plot in claim.plots):
            continue
        titles.used.update(word for line in lines for word in line)
        is_reversed = claim.edge == "top" or (
            claim.edge != "bottom" and (claim.edge == "left") == (lines[0][0].angle > 0)
        )
        text = joined([word for line in (lines[::-1] if is_reversed else lines) for word in line])
        titles.texts |= {(plot, claim.edge): text for plot in claim.plots}
        if len(claim.plots) == 1:
            titles.own.setdefault(claim.plots[0], []).extend(word for line in lines for word in line)
    _share(titles, plots)
    free = [word for word in loose if word not in titles.used]
    for plot in plots:
        for edge, ruler in zip(edges, (plot.x, plot.y), strict=False):
            is_open = (plot, edge) not in titles.texts and ruler and ruler.is_numeric
            if is_open and (end := _at_axis_end(plot, edge, free)) and titles.used.isdisjoint(end):
                titles.add_own(plot, edge, end)
    return titles


def _in_line(plot: Plot, plots: Sequence[Plot], edge: Edge) -> tuple[Plot, ...]:
    same = in_one_row if edge == "bottom" else in_one_column
    return tuple(other for other in plots if same(plot.frame, other.frame, 4 * plot.em))


def _blocks(line: tuple[Plot, ...], edge: Edge) -> list[tuple[Plot, ...]]:
    """A row or column, parted at its wide gaps: each part may be a grid of its own."""
    ordered = sorted(line, key=lambda plot: plot.side(edge).middle(plot.frame))
    gaps = [one.frame.gap(other.frame) for one, other in pairwise(ordered)]
    cuts = [index for index, gap in enumerate(gaps, 1) if gap > min(gaps) + BLOCK_GAP * line[0].em]
    return [tuple(ordered[start:end]) for start, end in pairwise([0, *cuts, len(line)])] if cuts else []


def _claim(group: tuple[Plot, ...], edge: Edge, words: Words, plots: Sequence[Plot]) -> _Claim | None:
    side, em = Side(hull(plot.frame for plot in group), edge, group[0].rules), group[0].em
    rulers = (ruler for plot in group for ruler in (plot.x, plot.y, plot.y2) if ruler and ruler.words[0] in plot.words)
    depth = max([0.0, *(side.out(word.box)[1] for ruler in rulers if _is_on(side, ruler) for word in ruler.words)])
    low, high = side.along(side.frame)
    beside = [
        word
        for word in side.beside(words, depth / em + 2 * REACH)
        if _runs_along(word, side, has_labels=depth > em / 2)
    ]
    beside = [
        word
        for word in beside
        if not any(
            word.box.share_in(p.frame) > 0.5
            for p in plots
            if p.frame.share_in(side.frame) < 0.5 > side.frame.share_in(p.frame)
        )
    ]
    if edge == "right" and depth < em / 2 and (group[0].unscaled or (group[0].x and group[0].y)):
        beside = [
            word for word in beside if word.angle < 0
        ]  # with no axis there, only a facet's name, which reads down
    for word in beside:
        line = _centred_line(word, beside, side)
        box, size = hull(each.box for each in line), max(each.size for each in line)
        gap, off = (side.out(box)[0] - depth) / size, abs(side.middle(box) - (low + high) / 2) / (high - low)
        start, end = side.along(box)
        is_flush = (edge == "top" and abs(start - low) < 2 * em) or (edge == "bottom" and abs(end - high) < em)
        is_centred = off < OFF_CENTRE if len(group) == 1 else off * (high - low) < 2 * em
        is_other = not _is_name("".join(each.text for each in line))
        is_other |= edge == "bottom" and _is_in_table(box, side, depth, group[0].frame.width)
        if edge == "bottom" and not group[0].x:  # Its labels may be there, though they were not understood.
            is_other |= box.width > 0.85 * (high - low) or len(line) > 3
        if edge == "bottom" and len(group) == 1 and depth < em / 2 and not group[0].unscaled:
            is_other |= sum(other not in line and other.box.y_overlap(box) > 0.5 * box.height for other in beside) > 1
        if edge == "top":  # A year may be a title, but a row of numbers is a second axis.
            is_other &= sum(other.box.y_overlap(box) > 0 for other in beside) > len(line)
            is_other |= len(line) == 1 and bool(_OVER_BAR.fullmatch(word.text))
        if (
            -0.8 < gap < REACH
            and (is_centred or (is_flush and len(group) == 1 and len(word.text) > 2))
            and not is_other
        ):
            cost = (
                max(gap, 0)
                + 4 * off * is_centred
                + 0.8 * (not is_centred)
                + {"top": 0.4, "right": 0.6 if group[0].y2 else 2.5}.get(edge, 0)
            )
            # The title of a whole row is also centred under its middle plot, and then means the same for all.
            return _Claim(
                cost + 0.5 * (len(group) > 1),
                group,
                edge,
                _lines_from(line, beside, side),
                (
                    edge,
                    len(group),
                    word.bold,
                    round(size, 1),
                    round((side.out(box)[1 if edge == "top" else 0]) / size / 0.35),
                ),
            )
    return None


def _is_name(text: str) -> bool:
    return any(map(str.isalpha, text)) or (any(sign in text for sign in "%#∆") and not any(map(str.isdigit, text)))


def _is_in_table(box: Box, side: Side, depth: float, width: float) -> bool:
    """Whether a rule that is wider than the plot parts the word from it."""
    y, left, right = side.rules.level.T
    is_between = (y > side.frame.y1 + max(depth, box.height)) & (y < box.y0)
    return bool((is_between & (left < box.x0) & (right > box.x1) & (right - left > 1.5 * width)).any())


def _at_axis_end(plot: Plot, edge: Edge, words: Sequence[Word]) -> list[Word]:
    """The one or two lines of a title that stands at the end of its axis, apart from other text."""
    for word in words:
        if not word.angle and _is_at_end(word, plot, edge) and _is_name(word.text):
            near = [other for other in words if other.box.gap(word.box) < LINE_GAP * word.size]
            is_one = len(near) == 1 or (plot.unscaled and len(near) == 2)
            return sorted(near, key=lambda each: each.box.y0) if is_one else []
    return []


def _is_at_end(word: Word, plot: Plot, edge: Edge) -> bool:
    """Dashboards print the title of x in small type just over its end. Sketches print titles by their arrowheads."""
    frame, box, reach = plot.frame, word.box, CORNER * word.size
    if edge == "left":
        tip = Box(frame.x0, frame.y0, frame.x0, frame.y0 + reach)
        # Beside numbers, a word there may be the panel's letter or a misread label.
        is_sign = not word.recognised and not (len(word.text) == 1 and word.text.isascii()) and box.x1 < frame.x0
        return bool((plot.unscaled or is_sign) and box.centre_x < frame.x0 + word.size and box.gap(tip) < reach)
    rise, past = frame.y1 - box.y1, box.x1 - frame.x1
    if plot.unscaled:
        return rise < 0 and box.gap(Box(frame.x1, frame.y1, frame.x1, frame.y1)) < reach
    is_over = 0 < rise < reach and -reach < past < 0.2 * word.size and word.size < 1.1 * plot.em and len(word.text) > 2
    return is_over or -reach < rise < 0 < box.x0 - frame.x1 < reach


def _is_on(side: Side, ruler: Ruler) -> bool:
    return side.out(ruler.words[len(ruler.words) // 2].box)[0] > -0.3 * ruler.em


def _runs_along(word: Word, side: Side, *, has_labels: bool) -> bool:
    if not side.is_vertical:
        return not word.angle
    is_symbol = len(word.text) <= 4 or (word.box.width < LEVEL_TITLE * word.size and not word.text.isalnum())
    return abs(abs(word.angle) - 90) < 5 or (not word.angle and is_symbol and has_labels and side.edge == "left")


def _centred_line(word: Word, words: Sequence[Word], side: Side) -> tuple[Word, ...]:
    """Pieces that stand further apart belong to it if only they bring it to the middle of the side."""
    close, wide = (_line_of(word, words, side, gap) for gap in (PIECE_GAP, WIDE_PIECE_GAP))
    close_off, wide_off = (
        abs(side.middle(hull(each.box for each in line)) - side.middle(side.frame)) for line in (close, wide)
    )
    is_whole = wide_off < word.size < close_off and len(wide) <= 2 * len(close) + 1 and side.edge != "top"
    return wide if is_whole and any(not each.text.isalnum() for each in wide) else close


def _line_of(word: Word, words: Sequence[Word], side: Side, gap: float = PIECE_GAP) -> tuple[Word, ...]:
    """With the pieces that a formula or a change of font has split off."""
    near, far = side.out(word.box)
    level = [
        each for each in words if min(far, side.out(each.box)[1]) - max(near, side.out(each.box)[0]) > 0.15 * word.size
    ]
    line = [word]
    for member in line:
        line += [
            each
            for each in level
            if each not in line and each.box.gap(member.box) < gap * word.size and not _is_overprinted(each, member)
        ]
    return tuple(sorted(line, key=lambda each: side.along(each.box)[0], reverse=word.angle > 45))


def _is_overprinted(one: Word, other: Word) -> bool:
    return min(len(one.text), len(other.text)) > 4 and one.box.share_in(other.box) + other.box.share_in(one.box) > 1


def _lines_from(first: tuple[Word, ...], words: Sequence[Word], side: Side) -> tuple[tuple[Word, ...], ...]:
    lines, size, gap = [first], first[0].size, UPRIGHT_LINE_GAP if first[0].angle else LINE_GAP
    for word in words:
        last: Box = hull(each.box for each in lines[-1])
        if len(lines) < 3 and not any(word in line for line in lines) and abs(word.size / size - 1) < 0.25:
            line = _line_of(word, words, side)
            box = hull(each.box for each in line)
            is_in_line = (
                min(abs(side.middle(box) - side.middle(last)), abs(side.along(box)[0] - side.along(last)[0])) < size
            )
            if is_in_line and -0.2 * size < side.out(box)[0] - side.out(last)[1] < gap * size:
                lines.append(line)
    return tuple(lines)


def _share(titles: Titles, plots: Sequence[Plot]) -> None:
    """Where a row of plots has one title between them, or a column has, it holds for all."""
    pairs: tuple[tuple[Edge, Edge], ...] = (("left", "bottom"), ("bottom", "left"))
    for edge, crossing in pairs:
        for direction in (edge, crossing):
            found = dict(titles.texts)
            for plot in plots:
                line = [
                    other
                    for other in _in_line(plot, plots, direction)
                    if 0.75 < other.frame.area / plot.frame.area < 1.33
                ]
                titled = [other for other in line if (other, edge) in found]
                if (plot, edge) in found or len({found[other, edge] for other in titled}) != 1:
                    continue
                ordered = sorted(line, key=lambda other: other.frame.x0 if direction == "bottom" else -other.frame.y0)
                is_middle = len(line) % 2 and titled == [ordered[len(line) // 2]]
                if is_middle if direction == edge else ordered[0] in titled:
                    titles.texts[plot, edge] = found[titled[0], edge]
