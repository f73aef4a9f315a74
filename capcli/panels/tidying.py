"""Put together what a writer drew in pieces, so that one thing seen is one mark."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

import numpy as np

from capcli.documents.sheet import Mark, Sheet
from capcli.geometry import Box, hull
from capcli.panels.dashes import with_dashes_joined
from capcli.panels.outlines import as_strokes
from capcli.panels.shapes import box_of, coincide, is_rectilinear, text_size
from capcli.panels.textures import WIDEST_BAR, with_hatching_gathered, with_pictures_as_fills

LONG_PIECE = 20  # corners
MEETING = 0.02  # ems within which the ends of two strokes are one point


def tidied(sheet: Sheet) -> Sheet:
    em = text_size(sheet)
    whole = with_hatching_gathered(_overlaid(_boxed(sheet.marks, em), MEETING * em), em)
    whole = with_pictures_as_fills(whole, sheet.pictures, em)
    marks = as_strokes(list(with_dashes_joined(whole, em)), em)
    return replace(sheet, marks=tuple(_chained(_overlaid(marks, MEETING * em), MEETING * em)))


def _boxed(marks: Sequence[Mark], em: float) -> Iterator[Mark]:
    """The outline of a bar or a box may be drawn side by side, and a bar's may lack its foot."""
    index = 0
    while index < len(marks):
        sides = list(takewhile(lambda mark: len(mark.points) == 2, marks[index : index + 4]))
        count = next((count for count in (4, 3) if len(sides) >= count and _are_sides(sides[:count], em)), 0)
        if count:
            x0, y0, x1, y1 = box = box_of(np.array([_middle(side) for side in sides[:count]]))
            if count == 3:
                x0, y0, x1, y1 = box = _with_open_end(box, sides[:3])
            yield replace(
                sides[0], points=np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]), box=box, closed=True, fill=None
            )
        else:
            yield marks[index]
        index += count or 1


def _middle(mark: Mark) -> tuple[float, float]:
    return mark.box.centre_x, mark.box.centre_y


def _with_open_end(box: Box, sides: Sequence[Mark]) -> Box:
    whole = hull(side.box for side in sides)
    return Box(*(near if abs(near - far) < sides[0].width else far for near, far in zip(box, whole, strict=True)))


def _are_sides(sides: Sequence[Mark], em: float) -> bool:
    first = sides[0]
    if first.traced or any(side.stroke != first.stroke or side.box.width * side.box.height > 1e-3 for side in sides):
        return False
    whole, slack = hull(side.box for side in sides), first.width + MEETING * em
    if not 0.5 * em < min(whole.width, whole.height) < WIDEST_BAR * em:
        return False
    x0, y0, x1, y1 = whole
    edges = (Box(x0, y0, x0, y1), Box(x1, y0, x1, y1), Box(x0, y0, x1, y0), Box(x0, y1, x1, y1))
    drawn = [any(coincide(side.box, edge, slack) for side in sides) for edge in edges]
    is_bracket = len(sides) == 3 and (whole.height if drawn[0] and drawn[1] else whole.width) < em
    return sum(drawn) == len(sides) and not is_bracket


def _overlaid(marks: Iterable[Mark], slack: float) -> list[Mark]:
    """A fill and its outline, which may come much later, or the two triangles of a rectangle."""
    result: list[Mark] = []
    bare: dict[tuple[int, ...], int] = {}
    for mark in marks:
        last = result[-1] if result and result[-1].fill and not result[-1].stroke else None
        follows = last and coincide(last.box, mark.box, 3 * slack)
        if mark.stroke and not mark.fill and len(mark.points) > 2:
            index = len(result) - 1 if follows else bare.pop(_place(mark, slack), None) if bare else None
            if index is not None and not result[index].stroke and _is_outline(mark, result[index]):
                result[index] = replace(result[index], stroke=mark.stroke, width=mark.width, dashes=mark.dashes)
                continue
        if last and follows and mark.fill == last.fill and _are_halves(last, mark, slack):
            x0, y0, x1, y1 = last.box
            result[-1] = replace(last, points=np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)]))
        elif mark.stroke or len(mark.points) > 2:
            if not mark.stroke:
                bare[_place(mark, slack)] = len(result)
            result.append(mark)
    return result


def _is_outline(stroke: Mark, fill: Mark) -> bool:
    """A curve from corner to corner of a plot has the same box as its background."""
    return stroke.closed or len(fill.points) > 5 or (len(stroke.points) <= 5 and is_rectilinear(stroke, 1e-2))


def _place(mark: Mark, slack: float) -> tuple[int, ...]:
    x0, y0, x1, y1 = mark.box
    return round(x0 / slack), round(y0 / slack), round(x1 / slack), round(y1 / slack)


def _are_halves(one: Mark, other: Mark, slack: float) -> bool:
    if not len(one.points) == len(other.points) == 3:
        return False
    middle = np.vstack([one.points, other.points]).mean(axis=0)
    return bool(abs(middle - (one.box.centre_x, one.box.centre_y)).max() <= slack)


def _chained(marks: Sequence[Mark], slack: float) -> list[Mark]:
    """A long line may be cut into pieces, which may come in either order."""
    chains: list[deque[Mark]] = []
    ends: dict[tuple[object, ...], deque[Mark]] = {}
    starts: dict[tuple[object, ...], deque[Mark]] = {}
    crossing = {mark for pair in pairwise(marks) if _cross(*pair, slack) for mark in pair}
    for mark in marks:
        mark = _without_overlap(chains[-1][-1], mark, slack) if chains and len(mark.points) > 2 else mark
        if mark.closed or mark.traced or mark in crossing or (mark.fill and len(mark.points) > 2):
            chains.append(deque([mark]))
            continue
        style = (mark.stroke, round(mark.width / slack), bool(mark.dashes))
        first, last = ((style, round(x / slack), round(y / slack)) for x, y in mark.points[[0, -1]].tolist())
        before, after = ends.get(first), starts.get(last)
        if before and _goes_on(before[-1], mark, is_next=before is chains[-1]):
            before.append(mark)
            ends[last] = ends.pop(first)
        elif after and _goes_on(after[0], mark, is_next=after is chains[-1]):
            after.appendleft(mark)
            starts[first] = starts.pop(last)
        else:
            chains.append(deque([mark]))
            starts[first] = ends[last] = chains[-1]
    return [chain[0] if len(chain) == 1 else _joined(list(chain)) for chain in chains]


def _without_overlap(before: Mark, mark: Mark, slack: float) -> Mark:
    """A piece may start by repeating the last step of the one before it."""
    if mark.closed or len(before.points) < LONG_PIECE or mark.stroke != before.stroke:
        return mark
    is_repeated = abs(mark.points[:2] - before.points[-2:]).max() < slack
    return replace(mark, points=mark.points[1:]) if is_repeated else mark


def _cross(one: Mark, other: Mark, slack: float) -> bool:
    """As the strokes of a marker do, whose ends may touch those of the next by chance."""
    if one.closed or not len(one.points) == len(other.points) == 2:
        return False
    return abs(one.box.centre_x - other.box.centre_x) + abs(one.box.centre_y - other.box.centre_y) < 3 * slack


def _goes_on(before: Mark, after: Mark, *, is_next: bool) -> bool:
    """An error bar or a tick may start where a line ends, but it does not lead on in the same direction."""
    if not (is_next or before.box.height or after.box.height):
        return False  # the caps of neighbouring error bars
    if is_next and len(before.points) > 4:
        return len(after.points) > 2 or after.box.width > 0
    return bool((before.points[-1, 0] - before.points[0, 0]) * (after.points[-1, 0] - after.points[0, 0]) > 0)


def _joined(chain: Sequence[Mark]) -> Mark:
    points = np.vstack([chain[0].points, *(mark.points[1:] for mark in chain[1:])])
    return replace(chain[0], points=points, box=hull(mark.box for mark in chain))
