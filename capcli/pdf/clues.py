"""What a review of a caption needs from the paper, beside the figure's record."""

from typing import NamedTuple


class Clues(NamedTuple):
    legend: tuple[str, ...] = ()
    """The entries of the legends inside the figure, where they are text."""
    is_cited: bool = False
