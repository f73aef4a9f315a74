"""Some writers turn each stroke into the filled shape that it covers. Turn those back into strokes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from capcli.documents.sheet import Mark
from capcli.geometry import hull
from capcli.panels.shapes import box_of
from capcli.panels.styles import LARGEST_MARKER

THICKEST = 0.4  # ems
SHORTEST_LINE, SHORTEST_SAMPLE = 3.0, 1.2  # ems; a legend's sample is level


def as_strokes(marks: Sequence[Mark], em: float) -> Iterator[Mark]:
    pieces: list[Mark] = []
    for mark in marks:
        if pieces and _is_piece_of(pieces, mark, em):
            pieces.append(mark)
            continue
        yield from _marker(pieces) if len(pieces) > 1 else pieces
        is_plain = mark.fill and not (mark.stroke or mark.traced or mark.patterned)
        is_sample = mark.box.width > max(SHORTEST_SAMPLE * em, 5 * mark.box.height)
        pieces = [mark] if is_plain and mark.box.width < SHORTEST_LINE * em and not is_sample else []
        if not pieces:
            yield _line(mark, em) if is_plain and len(mark.points) > 5 else mark
    yield from _marker(pieces) if len(pieces) > 1 else pieces


def _thickness(mark: Mark) -> float:
    outline = mark.points.astype(np.float32)
    return 2 * cv2.contourArea(outline) / (cv2.arcLength(outline, closed=True) or 1)


def _is_piece_of(pieces: Sequence[Mark], mark: Mark, em: float) -> bool:
    """The inner edge of a ring, one more side of a polygon or arm of a cross, or the next triangle of a fan."""
    if len(mark.points) == len(pieces[-1].points) == 3 and mark.fill == pieces[0].fill and not mark.stroke:
        corners = {tuple(point) for piece in pieces for point in piece.points.tolist()}
        return (
            sum(tuple(point) in corners for point in mark.points.tolist()) > 1
            and len(pieces) < 40
            and mark.box.width < em
        )
    if mark.path != pieces[0].path or mark.path < 0 or len(pieces) > 24:
        return False
    box = hull(piece.box for piece in pieces)
    whole = box.joined(mark.box)
    if max(whole.width, whole.height) > LARGEST_MARKER * em or box.gap(mark.box) > 0:
        return False
    is_concentric = abs(box.centre_x - mark.box.centre_x) + abs(box.centre_y - mark.box.centre_y) < 0.1 * whole.width
    return is_concentric or _thickness(mark) < 0.2 * max(whole.width, whole.height)


def _marker(pieces: Sequence[Mark]) -> list[Mark]:
    first, box = pieces[0], hull(piece.box for piece in pieces)
    if all(len(piece.points) == 3 for piece in pieces):
        rim = np.unique(np.vstack([piece.points for piece in pieces]), axis=0)
        turns = np.arctan2(*(rim - rim.mean(axis=0)).T)
        return [replace(first, points=rim[np.argsort(turns)], box=box)]
    centred = all(
        abs(p.box.centre_x - box.centre_x) + abs(p.box.centre_y - box.centre_y) < 0.1 * box.width for p in pieces
    )
    if centred and all(_thickness(piece) < 0.25 * box.width for piece in pieces):
        return [_arm(piece) for piece in pieces]
    around = cv2.convexHull(np.vstack([piece.points for piece in pieces]).astype(np.float32))
    is_round = first.curved and len(first.points) >= 12 and len(pieces) == 2
    corners = around if is_round else cv2.approxPolyDP(around, 0.06 * box.width, closed=True)
    outline = corners.reshape(-1, 2).astype(np.float64)
    return [replace(first, points=outline, box=box, stroke=first.fill, fill=None, curved=is_round or len(outline) > 7)]


def _arm(piece: Mark) -> Mark:
    middle = np.array((piece.box.centre_x, piece.box.centre_y))
    reach = max(piece.points - middle, key=lambda offset: float(offset @ offset))
    reach = reach * (abs(reach) > 0.4 * abs(reach).max())
    ends = np.array([middle - reach, middle + reach])
    return replace(
        piece, points=ends, box=box_of(ends), closed=False, stroke=piece.fill, fill=None, width=_thickness(piece)
    )


def _line(mark: Mark, em: float) -> Mark:
    """The middle between its two edges. A translucent shape is a narrow band, and no line."""
    thickness = _thickness(mark)
    if not 0 < thickness < THICKEST * em or mark.opacity < 1 or (mark.fill and min(mark.fill) > 170):
        return mark
    points = np.roll(mark.points, -int(mark.points[:, 0].argmin()), axis=0)
    turn = int(points[:, 0].argmax())
    there, back = points[: turn + 1], np.vstack([points[:1], points[: turn - 1 : -1]])
    if min(np.diff(edge[:, 0]).min(initial=0) for edge in (there, back)) < -2 * thickness:
        return mark
    x = np.maximum.accumulate(there[:, 0])
    other = np.interp(x, np.maximum.accumulate(back[:, 0]), back[:, 1])
    flatter, steeper = sorted(np.ptp(np.percentile(edge, (5, 95))) for edge in (there[:, 1], other))
    is_area = steeper > thickness > 10 * flatter  # peaks that are filled down to a base line
    if (
        is_area
        or np.median(abs(other - there[:, 1])) < 0.5 * thickness
        or np.ptp(np.percentile(abs(other - there[:, 1]), (25, 60))) > 3 * thickness
    ):
        return mark
    middle = np.column_stack([x, (there[:, 1] + other) / 2])
    return replace(
        mark,
        points=middle,
        box=box_of(middle),
        closed=False,
        stroke=mark.fill,
        fill=None,
        width=thickness,
        curved=False,
    )
