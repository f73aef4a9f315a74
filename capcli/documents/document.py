"""What the pipeline needs of an open file, whatever its format."""

from collections.abc import Iterator
from typing import Protocol

from capcli.documents.pdf.tagging.parts import Outline
from capcli.records import Clues, Figure


class Document(Protocol):
    """One open input."""

    figures: tuple[Figure, ...]
    """In page order, without crops or OCR of their own."""

    def complete(self, figure: Figure, *, crop: bool, ocr: bool) -> Figure:
        """One of `figures`, with its upright pixels if `crop`, and with OCR where it needs it if `ocr`."""

    def clues(self, figure: Figure) -> Clues: ...

    def outline(self) -> Outline:
        """What a screen reader should read."""

    def debug_pages(self) -> Iterator[tuple[int, bytes]]:
        """Each page's number, and a PNG of it with the boxes drawn."""
