"""Cut a lettered figure along its gutters, so that each letter has a cell of its own."""

from collections.abc import Iterator, Sequence

from capcli.geometry import Box, hull

# In ems.
LETTER_ROW = 2.5  # letters that stand further than this below the figure's top are under their panels
NARROWEST_GUTTER = 0.05
OVERHANG = 1.5  # of ink, past the letter that opens or closes its row


def cells_of(whole: Box, ink: Sequence[Box], letters: Sequence[Box], em: float) -> list[Box]:
    """The cells fill `whole`. Letters that no gutter parts share one."""
    if len(letters) < 2 or not ink:
        return [whole]
    are_under = min(each.y0 for each in letters) > min(each.y0 for each in ink) + LETTER_ROW * em

    def cut(cell: Box, ink: Sequence[Box], letters: Sequence[Box]) -> list[Box]:
        for _, halves in sorted(_gutters(cell, [*ink, *letters], em), reverse=True) if len(letters) > 1 else ():
            sides = [(half, within(half, ink), within(half, letters)) for half in halves]
            if all(drawn and own and _belong(own, hull(drawn), em, are_under) for _, drawn, own in sides):
                return [each for side in sides for each in cut(*side)]
        return [cell]

    return cut(whole, ink, letters)


def within(cell: Box, boxes: Sequence[Box]) -> list[Box]:
    return [box for box in boxes if is_in(cell, box)]


def is_in(cell: Box, box: Box) -> bool:
    return cell.x0 <= box.centre_x < cell.x1 and cell.y0 <= box.centre_y < cell.y1


def _gutters(cell: Box, boxes: Sequence[Box], em: float) -> Iterator[tuple[float, tuple[Box, Box]]]:
    """Each empty band across the cell: its breadth, and the halves on its two sides."""
    for start, end in (("x0", "x1"), ("y0", "y1")):
        spans = sorted((getattr(box, start), getattr(box, end)) for box in boxes)
        reached = spans[0][1]
        for low, high in spans:
            if low - reached > NARROWEST_GUTTER * em:
                middle = (low + reached) / 2
                yield low - reached, (cell._replace(**{end: middle}), cell._replace(**{start: middle}))
            reached = max(reached, high)


def _belong(letters: Sequence[Box], ink: Box, em: float, are_under: bool) -> bool:
    """Whether these letters can be those of this ink, and not of what lies beyond the gutter."""
    if not all(ink.x0 - LETTER_ROW * em < each.x1 and each.x0 < ink.x1 for each in letters):
        return False
    top, bottom = min(each.centre_y for each in letters), max(each.centre_y for each in letters)
    if are_under:
        return top > ink.y0 and bottom > ink.y1 - 2 * OVERHANG * em
    return bottom < ink.y1 and top < ink.y0 + OVERHANG * em
