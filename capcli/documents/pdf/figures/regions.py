"""Grow a figure's region from the pieces that face its caption."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from enum import Enum

from capcli.documents.pdf.figures.drawings import Kind
from capcli.documents.pdf.figures.scene import Piece
from capcli.geometry import Box, hull

PANEL_GAP = 9.0  # ems of blank paper between the panels of one figure, at most
LABEL_REACH = 1.25  # ems from a drawing to its ticks, titles and legends
TITLE_GAP = 6.0  # ems between two rows of panels that have a title between them
PANEL_HEIGHT = 3.0  # ems; a lower drawing is a badge or a key, not a panel
GRID_GAP = 3.0  # ems between the grid lines of a plot that has no frame
KEY_GAP, KEY_RISE = 14.0, 3.5  # ems from a chart to a legend beside it, and to one above or below
NAME_GAP = 2.0  # ems from a legend's sample to its name
SAMPLE = (0.45, 5.0)  # ems: the width of a sample in a legend; a bullet is narrower
ROW_GAP = 2.0  # ems between the lines of a figure that is only text


class Side(Enum):
    """Where a figure lies, seen from its caption. The value is the quarter turns that bring it above."""

    ABOVE = 0
    LEFT = 1
    BELOW = 2
    RIGHT = 3


def facing(caption: Box, turn: int, pieces: Sequence[Piece], walls: Sequence[Box], em: float) -> list[Piece]:
    """The pieces straight above `caption`, once all is turned by `turn`, up to a wall or a wide blank."""
    origin = caption.turned(turn)
    ahead = (box for box in (wall.turned(turn) for wall in walls) if box.centre_y < origin.y0)
    ceiling = max((box.y1 for box in ahead if box.x_overlap(origin) > min(em, origin.width / 2)), default=-1e9)
    placed = ((piece.box.turned(turn), piece) for piece in pieces)
    lane = [
        (box, piece)
        for box, piece in placed
        if box.x_overlap(origin) > 0 and ceiling < box.centre_y < origin.y0 and box.y1 < origin.centre_y + em
    ]
    found: list[Piece] = []
    top = origin.y0
    for box, piece in sorted(lane, key=lambda entry: -entry[0].y1):
        if top - box.y1 > PANEL_GAP * em and any(each.is_solid for each in found):
            break
        found.append(piece)
        top = min(top, box.y0)
    return found


def widened(caption: Box, turn: int, walls: Sequence[Box], sheet: Box) -> Box:
    """A short caption, stretched to the column that it stands in, so that it faces panels to either side."""
    origin, page = caption.turned(turn), sheet.turned(turn)
    beside = [box for box in (wall.turned(turn) for wall in walls) if box.y_overlap(origin) > -2 * origin.height]
    left = max((box.x1 for box in beside if box.x1 <= origin.x0), default=page.x0)
    right = min((box.x0 for box in beside if box.x0 >= origin.x1), default=page.x1)
    return origin._replace(x0=left, x1=right).turned(-turn)


def core(pieces: Sequence[Piece], caption: Box, em: float) -> list[Piece]:
    """Of the pieces that face a caption, those that are surely the figure: up to its farthest drawing."""
    solid = [piece for piece in pieces if piece.kind is Kind.PICTURE] or [piece for piece in pieces if piece.is_solid]
    if solid:
        depth = max(_depth(piece.box, caption) for piece in solid)
        near = [piece for piece in pieces if _depth(piece.box, caption) <= depth]
        # A box of text right next to the pictures is a panel. One farther off is an algorithm or a table.
        whole = hull(piece.box for piece in near)
        return near + [each for each in pieces if each.is_solid and each not in near and each.box.gap(whole) < 1.5 * em]
    found: list[Piece] = []
    reach = 2 * ROW_GAP * em
    for piece in pieces:
        if piece.box.gap(caption) > reach:
            break
        found.append(piece)
        reach = max(reach, _depth(piece.box, caption) + ROW_GAP * em)
    return found


def _depth(box: Box, caption: Box) -> float:
    """From the caption to the far side of `box`."""
    if box.x_overlap(caption) > 0:
        return max(caption.y0 - box.y0, box.y1 - caption.y1)
    return max(caption.x0 - box.x0, box.x1 - caption.x1)


def grown(
    box: Box, free: Collection[Piece], walls: Sequence[Box], em: float, *, panels: bool
) -> tuple[Box, set[Piece]]:
    """`box` with the labels around it and, if `panels`, the pictures level with it. It grows over no wall."""
    taken: set[Piece] = set()
    waiting = list(free)
    clear = [wall for wall in walls if not _intrudes(wall, box, em)]
    keys = _key_samples(waiting, em) if panels else set()
    while True:
        count = len(taken)
        for piece in sorted(waiting, key=lambda piece: piece.box.gap(box)):
            if (piece in keys and _is_key_of(piece.box, box, em)) or _belongs(piece, box, em, panels=panels):
                joined = box.joined(piece.box)
                if joined == box or not any(_intrudes(wall, joined, em) for wall in clear):
                    box = joined
                    taken.add(piece)
        if len(taken) == count:
            return box, taken
        waiting = [piece for piece in waiting if piece not in taken]


def _key_samples(pieces: Sequence[Piece], em: float) -> set[Piece]:
    """The patches and strokes of a legend, each with a name beside it. A lone stroke may be a formula's."""
    texts = [piece.box for piece in pieces if piece.is_worded]
    small = (each for each in pieces if each.kind and SAMPLE[0] * em < each.box.width < SAMPLE[1] * em)
    named = [
        piece
        for piece in small
        if piece.box.height < PANEL_HEIGHT * em
        and any(0 < text.gap(piece.box) < NAME_GAP * em and text.y_overlap(piece.box) >= 0 for text in texts)
    ]
    widths = Counter(round(piece.box.width) for piece in named)
    return {piece for piece in named if widths[round(piece.box.width)] > 1 or piece.is_solid}


def _is_key_of(sample: Box, box: Box, em: float) -> bool:
    if sample.y_overlap(box) > 0:
        return sample.gap(box) < KEY_GAP * em
    return sample.x_overlap(box) > 0 and sample.gap(box) < KEY_RISE * em


def bridged(box: Box, free: Collection[Piece], walls: Sequence[Box], em: float) -> tuple[Box, set[Piece]]:
    """`box` with the rows of panels that no caption took, because a title lies between."""
    taken: set[Piece] = set()
    clear = [wall for wall in walls if not _intrudes(wall, box, em)]
    pictures = (piece for piece in free if piece.kind is Kind.PICTURE and piece.box.height > PANEL_HEIGHT * em)
    for piece in sorted(pictures, key=lambda piece: piece.box.gap(box)):
        joined = box.joined(piece.box)
        in_line = piece.box.x_overlap(box) > piece.box.width / 2 and piece.box.gap(box) < TITLE_GAP * em
        if in_line and piece not in taken and not any(_intrudes(wall, joined, em) for wall in clear):
            box, more = grown(joined, [each for each in free if each not in taken], walls, em, panels=True)
            taken |= more
    return box, taken


def _intrudes(wall: Box, box: Box, em: float) -> bool:
    return wall.gap(box) < -0.35 * em


def _belongs(piece: Piece, box: Box, em: float, *, panels: bool) -> bool:
    other, gap = piece.box, piece.box.gap(box)
    level = other.y_overlap(box) > 0.5 * min(other.height, box.height)
    if piece.is_solid:
        return gap < 0.5 * em or (panels and (gap < LABEL_REACH * em or (level and gap < 2 * PANEL_GAP * em)))
    if piece.kind is Kind.STROKE and other.share_in(box.padded(0.3 * em)) < 0.9:
        # A rule that runs on past the figure sets off the float or the page's head.
        if other.width > max(box.width + 2 * em, 8 * em) or other.height > max(box.height + 2 * em, 8 * em):
            return False
        if other.x_overlap(box) > 0.7 * box.width and other.width <= box.width:
            return gap < GRID_GAP * em
    return gap < LABEL_REACH * em or (panels and (level or _is_axis_title(piece, box)) and gap < 2.5 * LABEL_REACH * em)


def _is_axis_title(piece: Piece, box: Box) -> bool:
    """A few words under the middle of a chart. Some programs leave two blank lines above them."""
    other = piece.box
    is_centred = abs(other.centre_x - box.centre_x) < box.width / 6 and other.width < 0.7 * box.width
    return piece.is_worded and is_centred and other.y0 > box.centre_y and other.height < box.height / 8


def hull_of(pieces: Iterable[Piece]) -> Box:
    return hull(piece.box for piece in pieces)
