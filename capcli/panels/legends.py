"""Find legends: words in line with each other, each beside a small sample of a line, marker or fill."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from capcli.documents.sheet import Mark, Sheet, Word
from capcli.geometry import Box, hull
from capcli.panels.shapes import Floats, holds, is_grey, is_rectangle, is_white, shape_of, table, visible_box
from capcli.panels.styles import FEWEST_IN_LETTER, Style, dots_among, is_ring

# In ems of the entry's text.
SAMPLE_GAP, SAMPLE_WIDTH, SAMPLE_HEIGHT = 2.0, 6.5, 2.6
FAR_SAMPLE, NODE_SLACK = 8.0, 2.5
ENTRY_STEP, COLUMN_GAP, WIDE_GAP = 3.0, 6.0, 14.0
MOST_WORDS, MOST_ENTRIES = 1_500, 300


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    words: tuple[Word, ...]
    sample: Box
    style: Style
    marks: tuple[Mark, ...]

    @property
    def box(self) -> Box:
        return hull([self.sample, *(word.box for word in self.words)])


@dataclass(frozen=True, eq=False)
class Legend:
    entries: tuple[Entry, ...]
    box: Box
    border: tuple[Mark, ...] = ()
    heading: Word | None = None

    @property
    def words(self) -> list[Word]:
        return [*(word for entry in self.entries for word in entry.words), *filter(None, [self.heading])]

    @property
    def marks(self) -> list[Mark]:
        return [*self.border, *(mark for entry in self.entries for mark in entry.marks)]


def find_legends(sheet: Sheet, taken: Collection[Word] = (), frames: Sequence[Box] = ()) -> list[Legend]:
    """`taken` are the words that are known to be something else, such as the labels of ticks."""
    words = [word for word in sheet.words if not word.angle and word not in taken][:MOST_WORDS]
    boxes = table(visible_box(mark) for mark in sheet.marks)
    places, groups = table(word.box for word in words), []
    for on_left in (True, False):
        entries = [entry for word in words if (entry := _entry(word, sheet.marks, boxes, on_left=on_left))]
        entries = [entry for entry in entries if not _holds_text(entry.sample, places)]
        entries = [entry for entry in entries if not _is_in_node(entry, sheet.marks, boxes)]
        entries += _far_entries(entries, words, sheet.marks, boxes) if on_left else []
        found = list(_groups(_one_for_each_sample(entries), frames, on_left=on_left))
        groups += [(group, on_left) for group in found if not _are_labelled_points(group, found, words, frames)]
    legends: list[Legend] = []
    used: set[object] = set()
    for group, on_left in sorted(groups, key=lambda pair: (-len(pair[0]), not pair[1])):
        parts = {part for entry in group for part in (*entry.words, *entry.marks)}
        if used.isdisjoint(parts) and (legend := _legend(group, sheet.marks, boxes, on_left=on_left)):
            if not legend.border and sum(map(_is_arrow, group)) >= len(group) / 2:
                used.update(mark for entry in group for mark in entry.marks)
                continue  # arrows, which are no samples for the words on their other side either
            if (
                any(holds(other.box, legend.entries[0].words[0].box) for other in legends if other.border)
                and len(group) < 3
            ):
                continue  # the rest of a name, with a point of data before it
            legends.append(legend)
            used |= parts
    loose = [word for word in words if word not in used]
    return [_with_column_heads(_with_loose_words(legend, loose, frames), loose) for legend in legends]


def _entry(
    word: Word, marks: Sequence[Mark], boxes: Floats, *, on_left: bool, reach: float = SAMPLE_GAP
) -> Entry | None:
    em, (x0, y0, x1, y1), box = word.size, boxes.T, word.box
    gaps = (box.x0 - x1 if on_left else x0 - box.x1) / em
    offsets = abs((y0 + y1) / 2 - box.centre_y) / em
    small = (x1 - x0 <= SAMPLE_WIDTH * em) & (y1 - y0 <= SAMPLE_HEIGHT * em)
    near = np.flatnonzero((offsets < 0.68) & (gaps > -0.05) & (gaps < SAMPLE_WIDTH + reach - SAMPLE_GAP) & small)
    if not len(near):
        return None
    # What was painted before the legend's own background is data that lies under it.
    under = np.flatnonzero((x0 < box.x0 - 0.5 * em) & (x1 >= box.x1) & (y0 <= box.centre_y) & (y1 >= box.centre_y))
    backs = [index for index in under.tolist() if marks[index].fill and index < near[-1] and _is_back(marks[index])]
    near = near[near > max(backs, default=-1)] if not marks[near[-1]].traced else near
    leads = [index for index in near.tolist() if gaps[index] < reach and _can_lead(marks[index], em)]
    if not leads:
        return None
    lead = marks[
        min(
            leads,
            key=lambda index: (
                2 * offsets[index] + 0.3 * gaps[index] - min(x1[index] - x0[index], 2 * em) / em,
                -index,
            ),
        )
    ]
    own = [marks[index] for index in near.tolist() if abs(marks[index].box.centre_y - lead.box.centre_y) < 0.2 * em]
    sample = hull([lead.box, *(mark.box for mark in own if mark.box.x_overlap(lead.box) > -0.15 * em)])
    sample = hull([sample, *(mark.box for mark in own if _is_twin(mark, lead))])
    own = [mark for mark in own if mark.box.x_overlap(sample) >= 0]
    style = _style(own, em)
    return Entry(word.text, (word,), sample, style, tuple(own)) if style.colour else None


def _is_back(mark: Mark) -> bool:
    """Its corners may be rounded."""
    return is_rectangle(mark) or (mark.curved and is_white(mark.fill))


def _is_twin(mark: Mark, lead: Mark) -> bool:
    """A sample may show its marker twice."""
    is_alike = (mark.fill, mark.stroke, len(mark.points)) == (lead.fill, lead.stroke, len(lead.points))
    is_level = abs(mark.box.y0 - lead.box.y0) + abs(mark.box.y1 - lead.box.y1) < 0.01 * lead.box.height
    return is_alike and is_level and lead.path >= 0 and abs(mark.path - lead.path) <= 1


def _holds_text(sample: Box, words: Floats) -> bool:
    """Then it is a diagram's node."""
    return bool(((words[:, :2] >= sample[:2]) & (words[:, 2:] <= sample[2:])).all(axis=1).any())


def _is_in_node(entry: Entry, marks: Sequence[Mark], boxes: Floats) -> bool:
    """A legend's border takes in its samples. A node's parts its name from the lines beside it."""
    word = entry.words[0].box
    around = np.flatnonzero(((boxes[:, :2] <= word[:2]) & (boxes[:, 2:] >= word[2:])).all(axis=1))
    borders = (mark for index in around.tolist() if (mark := marks[index]).closed and not is_white(mark.stroke))
    # A band or a bar may lie under a legend, but a node has its name in its middle.
    nodes = (mark for mark in borders if abs(mark.box.centre_x - word.centre_x) < NODE_SLACK * entry.words[0].size)
    return any(not mark.traced and mark.box.x_overlap(entry.sample) < entry.sample.width / 4 for mark in nodes)


def _far_entries(entries: Sequence[Entry], words: Sequence[Word], marks: Sequence[Mark], boxes: Floats) -> list[Entry]:
    """A short name that is centred under a long one lies far from its sample, as does the name of a small dot."""
    found, named = [], {entry.words[0] for entry in entries}
    for word in words if len(entries) < MOST_ENTRIES else ():
        em, box = word.size, word.box
        column = [
            entry.sample.centre_x
            for entry in entries
            if (other := entry.words[0].box).gap(box) < 2 * ENTRY_STEP * em
            and min(abs(other.centre_x - box.centre_x), abs(other.x0 - box.x0)) < 0.3 * em
        ]
        if column and word not in named and (far := _entry(word, marks, boxes, on_left=True, reach=FAR_SAMPLE)):
            found += [far] if any(abs(far.sample.centre_x - x) < 0.3 * em for x in column) else []
    return found


def _can_lead(mark: Mark, em: float) -> bool:
    if mark.curved and len(mark.points) > FEWEST_IN_LETTER and mark.box.width < em and not shape_of(mark):
        return is_ring(mark)  # else a letter that was not read
    if mark.closed:
        return mark.box.width > 0.08 * em and not (is_white(mark.fill) and is_white(mark.stroke))
    return mark.box.width > 0.15 * em and (len(mark.points) == 2 or mark.box.height < 0.1 * em)


def _style(marks: list[Mark], em: float) -> Style:
    back = marks[0]
    if len(marks) > 1 and back.fill and is_grey(back.fill) and min(back.fill) > 215 and is_rectangle(back):
        is_key = back.box.height > 0.9 * em and any(mark.box != back.box or mark.fill for mark in marks[1:])
        marks = marks[1:] if is_key else marks
    flat = [mark for mark in marks if mark.stroke and not mark.closed and mark.box.height < 0.1 * em]
    line = max(flat, key=lambda mark: mark.box.width, default=None)
    is_long = line and line.box.width > min(1.2 * em, 1.4 * max(mark.box.height for mark in marks))
    dots = dots_among([mark for mark in marks if not (mark is line and is_long)], em)
    if line and (line.box.width < 0.6 * em or any(line in dot.marks for dot in dots)):
        line = None
    patches = [mark for mark in marks if mark.closed and mark.box.width > 0.3 * em and is_rectangle(mark)]
    patch = max(patches, key=lambda mark: (not is_white(mark.fill), mark.box.area), default=None)
    if patch and line and patch.box.width < 0.8 * line.box.width:
        patch = None
    if line and patch:
        dots = [dot for dot in dots if patch not in dot.marks]
    return Style(line, dots[-1] if dots else None, patch)


def _one_for_each_sample(entries: Sequence[Entry]) -> list[Entry]:
    """The lines of one name share their sample."""
    by_sample: dict[Box, Entry] = {}
    for entry in sorted(entries, key=lambda each: each.words[0].box.y0):
        first = by_sample.setdefault(entry.sample, entry)
        if first is not entry:
            ours, theirs, em = entry.words[0].box, first.words[0].box, entry.words[0].size
            is_around = ours.x0 < theirs.x0 and ours.y_overlap(theirs) > 0.3 * em  # as around a numerator
            is_before = is_around or ours.x1 < theirs.x0 + 0.2 * em
            words = entry.words + first.words if is_before else first.words + entry.words
            by_sample[entry.sample] = replace(first, name=" ".join(word.text for word in words), words=words)
    return list(by_sample.values())


def _groups(entries: Sequence[Entry], frames: Sequence[Box], *, on_left: bool) -> Iterator[list[Entry]]:
    """A legend lies in one plot or in none. One that several share may be spread out widely."""
    by_frame: defaultdict[Box | None, list[Entry]] = defaultdict(list)
    for column in _grouped(entries, 0, on_left=on_left):  # which may reach over the edge of its plot
        by_frame[next((frame for frame in frames for each in column if holds(frame, each.sample)), None)] += column
    for frame, members in by_frame.items():
        for group in _grouped(members, COLUMN_GAP if frame else WIDE_GAP, on_left=on_left):
            is_one = len({_look(entry) for entry in group}) == len(group)
            for part in [group] if is_one else _grouped(group, COLUMN_GAP, on_left=on_left):
                yield from [part] if frame else _one_for_each_plot(part, frames)


def _one_for_each_plot(group: list[Entry], frames: Sequence[Box]) -> list[list[Entry]]:
    """Where names repeat, the legends of plots side by side have run together."""
    if not frames or len({entry.name for entry in group}) == len(group):
        return [group]
    parts: defaultdict[Box, list[Entry]] = defaultdict(list)
    for entry in group:
        parts[min(frames, key=lambda frame: frame.gap(entry.box) - frame.x_overlap(entry.box))].append(entry)
    are_whole = all(len({entry.name for entry in part}) == len(part) > 1 for part in parts.values())
    return list(parts.values()) if are_whole else [group]


def _are_labelled_points(
    group: Sequence[Entry], groups: Sequence[Sequence[Entry]], words: Sequence[Word], frames: Sequence[Box]
) -> bool:
    """Where many markers have a name beside them, a few are in line by chance."""
    frame = next((each.padded(group[0].words[0].size) for each in frames if each.gap(group[0].sample) <= 0), None)
    if not frame or any(entry.style.line or not entry.style.dot for entry in group) or _is_typeset(group):
        return False
    labels = sum(holds(frame, each[0].sample) and not each[0].style.line for each in groups)
    if sum(not _letters(entry.name) for entry in group) > len(group) / 2:
        labels = max(labels, sum(holds(frame, word.box) and not _letters(word.text) for word in words))
    return labels > 2 * len(group)


def _is_typeset(group: Sequence[Entry]) -> bool:
    """Different samples, exactly under each other and evenly spaced, as chance does not leave them."""
    if len(group) < 3 or len(set(map(_look, group))) < len(group):
        return False
    across, down = np.array([(entry.sample.centre_x, entry.sample.centre_y) for entry in group]).T
    return bool(max(np.ptp(across), np.ptp(np.diff(np.sort(down)))) < 0.15 * group[0].words[0].size)


def _is_arrow(entry: Entry) -> bool:
    """A sample has its marker in its middle, or at both ends."""
    line, others = entry.style.line, [mark.box for mark in entry.marks if mark.closed]
    return bool(line and others and abs(hull(others).centre_x - line.box.centre_x) > 0.2 * line.box.width)


def _letters(text: str) -> int:
    return sum(map(str.isalpha, text))


def _look(entry: Entry) -> tuple[object, ...]:
    style = entry.style
    return (
        style.colour,
        style.dashes,
        style.dot and (style.dot[1:5], style.dot.edge),
        style.patch and (style.patch.fill, style.patch.texture),
        style.traced and entry,
    )


def _grouped(entries: Sequence[Entry], reach: float, *, on_left: bool) -> Iterator[list[Entry]]:
    left = list(entries)
    while left:
        group = [left.pop()]
        for entry in group:
            near = [other for other in left if _are_neighbours(entry, other, reach, on_left=on_left)]
            left = [other for other in left if other not in near]
            group += near
        yield sorted(group, key=lambda each: (round(each.sample.centre_x / (2 * each.words[0].size)), each.sample.y0))


def _are_neighbours(a: Entry, b: Entry, reach: float, *, on_left: bool) -> bool:
    one, other, em = a.words[0], b.words[0], a.words[0].size
    step = abs(a.sample.centre_y - b.sample.centre_y)
    if step > ENTRY_STEP * em or not 0.7 < other.size / em < 1.4:
        return False
    if step > 0.5 * em:
        shifts = (
            abs(one.box.x0 - other.box.x0),
            abs(one.box.x1 - other.box.x1),
            abs(one.box.centre_x - other.box.centre_x),
        )
        return min(shifts) < 0.4 * em and abs(a.sample.centre_x - b.sample.centre_x) < 0.6 * em
    is_level = step < 0.15 * em and 0 < -a.box.x_overlap(b.box) < reach * em
    gaps = [
        each.words[0].box.x0 - each.sample.centre_x if on_left else each.sample.centre_x - each.words[0].box.x1
        for each in (a, b)
    ]
    return is_level and abs(gaps[0] - gaps[1]) < 0.8 * em


def _legend(entries: Sequence[Entry], marks: Sequence[Mark], boxes: Floats, *, on_left: bool) -> Legend | None:
    box, em, (x0, y0, x1, y1) = hull(entry.box for entry in entries), entries[0].words[0].size, boxes.T
    margins = np.column_stack([box.x0 - x0, box.y0 - y0, x1 - box.x1, y1 - box.y1]) / em
    around = np.flatnonzero(
        (margins > -0.3).all(axis=1) & (margins < (2.2, 3, 12 if len(entries) > 1 else 3, 2)).all(axis=1)
    )
    border = tuple(marks[index] for index in around.tolist() if marks[index].closed or len(marks[index].points) == 5)
    styles = set(map(_look, entries))
    if len(entries) > 1 and len(styles) == 1 and not border:
        return None  # labelled points, or ticks
    first = entries[0]
    is_level = (
        abs(first.sample.centre_y - hull(word.box for word in first.words).centre_y) < 0.4 * em
    )  # a root's bar is not
    is_plain = first.style.line and first.sample.width > 1.2 * em and is_level
    is_key = is_plain or (on_left and first.style.patch and first.style.patch.fill)
    if len(entries) == 1 and not (border or (is_key and len(first.name) > 1 and _letters(first.name))):
        return None  # a piece of a formula, or a mark of significance
    whole = hull([box, *(mark.box for mark in border)])
    # What is painted into its box is the legend's too, such as error bars and letters that were not read.
    backs = [index for index in around.tolist() if marks[index] in border and not marks[index].traced]
    within = np.flatnonzero(((boxes - whole) * (1, 1, -1, -1)).min(axis=1) > 0).tolist() if backs else []
    last = max(mark.path for entry in entries for mark in entry.marks)
    inner = (marks[index] for index in within if index > backs[0] and marks[index].path <= last + 1)
    return Legend(tuple(entries), whole, (*border, *inner))


def _with_loose_words(legend: Legend, loose: Sequence[Word], frames: Sequence[Box]) -> Legend:
    """The rest of a name, on its line or on the next, and the legend's heading."""
    entries, heading, inner = list(legend.entries), None, hull(entry.box for entry in legend.entries)

    def place(word: Word) -> tuple[float, float]:
        """A superscript does not move a piece out of its entry's line."""
        level = (entry.words[0].box.centre_y for entry in legend.entries)
        line = next((y for y in level if abs(y - word.box.centre_y) < 0.5 * word.size), None)
        return round(word.box.centre_y / word.size) * word.size if line is None else line, word.box.x0

    for word in sorted((each for each in loose if each.box.gap(legend.box) <= 1.5 * each.size), key=place):
        em = word.size
        for index, entry in enumerate(entries):
            first, last = entry.words[0].box, entry.words[-1].box
            is_after = (
                abs(word.box.centre_y - last.centre_y) < 0.5 * em
                and -0.3 * em < word.box.x0 - last.x1 < (1.6 if holds(legend.box, word.box) else 0.9) * em
            )
            is_under = abs(word.box.x0 - first.x0) < 0.3 * em and -0.1 * em < word.box.y0 - last.y1 < 0.55 * em
            if is_after or (is_under and holds(legend.box.padded(0.5 * em), word.box) and word.box.y1 < inner.y1):
                entries[index] = replace(entry, name=f"{entry.name} {word.text}", words=(*entry.words, word))
                break
        else:
            is_above = 0 < inner.y0 - word.box.y1 < 1.4 * em and word.box.x0 > inner.x0 - 1.5 * em
            is_column = inner.height > 1.5 * em and word.box.x0 < inner.x1
            is_before = abs(word.box.centre_y - inner.centre_y) < 0.4 * em and 0 < inner.x0 - word.box.x1 < 1.5 * em
            is_enclosed = not legend.border or holds(legend.box, word.box)
            is_with_it = is_enclosed and all(holds(frame, word.box) == holds(frame, inner) for frame in frames)
            heading = word if is_with_it and ((is_above and is_column) or is_before) else heading
    box = hull([legend.box, *(entry.box for entry in entries), *([heading.box] if heading else [])])
    return Legend(tuple(entries), box, legend.border, heading)


def _with_column_heads(legend: Legend, loose: Sequence[Word]) -> Legend:
    """Where columns repeat their names, the word over each tells them apart."""
    if len({entry.name for entry in legend.entries}) == len(legend.entries):
        return legend
    em, entries, heads = legend.entries[0].words[0].size, [], set()
    for column in _grouped(legend.entries, 0, on_left=True):
        box = hull(entry.box for entry in column)
        over = [word for word in loose if -0.2 * em < box.y0 - word.box.y1 < 1.4 * em and word.box.x_overlap(box) > 0]
        if len(column) < 2 or len(over) != 1 or over[0] in heads:
            return legend
        heads.add(head := over[0])
        entries += [replace(each, name=f"{head.text}, {each.name}", words=(*each.words, head)) for each in column]
    entries.sort(key=lambda each: each.words[-1].box.x0)
    return replace(legend, entries=tuple(entries), box=hull([legend.box, *(head.box for head in heads)]))
