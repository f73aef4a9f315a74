"""What the pipeline needs of an open file, whatever its format."""

from collections.abc import Iterator
from typing import Protocol

from capcli.documents.annotation import Replacing, Survey
from capcli.documents.front_matter import FrontMatter
from capcli.documents.sheet import Sheet
from capcli.records import Clues, Figure


class Document(Protocol):
    """One open input."""

    figures: tuple[Figure, ...]
    """In page order, without crops or OCR of their own."""
    notices: tuple[str, ...]
    """What the user should know of the reading, such as a missing graphic."""

    def complete(self, figure: Figure, *, crop: bool, ocr: bool) -> Figure:
        """One of `figures`, with its upright pixels if `crop`, and with OCR where it needs it if `ocr`."""

    def sheet(self, figure: Figure) -> Sheet:
        """What one of `figures` is drawn with. It can be rendered while the document is open."""

    def clues(self, figure: Figure) -> Clues: ...

    def front_matter(self) -> FrontMatter: ...

    def survey(self, replacing: Replacing) -> Survey:
        """The alt text that each figure has, and what writes a copy with more."""

    def debug_pages(self) -> Iterator[tuple[int, bytes]]:
        """Each page's number, and a PNG of it with the boxes drawn."""
