"""Fit a prompt's text into a number of tokens, leaving out the least useful first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

# A sentence cut shorter than this misleads more than it tells.
MIN_CUT_TOKENS = 12


@dataclass(eq=False)
class Field:
    """One line of a prompt, such as a figure's mentions."""

    heading: str
    pieces: Sequence[str]
    """In the order in which they are shown."""
    ranking: Sequence[int]
    """Indexes of the pieces, the most useful first."""
    share: float
    """The part of the budget that the field may take before the others have had theirs."""
    separator: str = " "
    kept: dict[int, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return self.separator.join(self.kept[index] for index in sorted(self.kept))


def fill_fields(fields: Sequence[Field], budget: int, count: Callable[[str], int]) -> list[tuple[Field, int]]:
    """Give each field its share, in order, and then what is left. Returns the pieces in the order they got in."""
    admitted: list[tuple[Field, int]] = []
    left = budget
    for first_round in (True, False):
        for each in fields:
            allowance = min(left, round(each.share * budget)) if first_round else left
            for index in (index for index in each.ranking if index not in each.kept):
                lead = each.separator if each.kept else f"\n{each.heading}: "
                piece = each.pieces[index]
                if not each.kept:
                    piece = _cut(piece, lead, allowance, count)
                cost = count(lead + piece)
                if not piece or cost > allowance:
                    break
                each.kept[index] = piece
                admitted.append((each, index))
                allowance, left = allowance - cost, left - cost
    return admitted


def _cut(piece: str, lead: str, allowance: int, count: Callable[[str], int]) -> str:
    """The start of a piece that is too long, so that one endless sentence does not empty its field."""
    while (cost := count(lead + piece)) > allowance:
        if allowance < MIN_CUT_TOKENS or not piece:
            return ""
        piece = piece[: len(piece) * allowance // cost].rsplit(" ", 1)[0]
    return piece
