"""Give the figures of an author's source as records."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from capcli.documents.annotation import Existing, Replacing, Survey, Writer
from capcli.documents.front_matter import FrontMatter
from capcli.documents.limits import PastLimitError
from capcli.documents.manuscript.context import RunningText
from capcli.documents.manuscript.pictures import CompiledPicture, Picture, as_printed, picture_of
from capcli.documents.manuscript.tiles import NoPictureError, Tile
from capcli.documents.options import ReadOptions
from capcli.documents.pdf.document import PdfDocument
from capcli.documents.pdf.page.reader import PdfReader
from capcli.documents.sheet import Sheet, image_sheet
from capcli.errors import InputError
from capcli.records import Clues, Figure


@dataclass(frozen=True)
class Entry:
    figure: Figure
    """Without its context and what its picture gives."""
    key: str | None
    """What a citation of it comes to."""
    paragraph: int
    """The one that it stands in or after."""
    draw: Callable[[Path], Tile]
    """Is given a folder for temporary files, and may raise NoPictureError."""
    takes_alt_text: bool
    takes_caption: bool


@dataclass(frozen=True)
class Manuscript:
    """What a format's reader has found."""

    entries: Sequence[Entry]
    paragraphs: Sequence[str]
    """With a `reference_mark` at each cross-reference."""
    front_matter: FrontMatter
    writer: Writer
    compiled: Path | None
    """The PDF beside the source."""
    notices: Sequence[str] = ()


class ManuscriptDocument:
    """Pictures are made when they are first asked for, and `notices` grows by those that cannot be."""

    def __init__(self, manuscript: Manuscript, options: ReadOptions, stack: ExitStack) -> None:
        self._manuscript, self._options, self._stack = manuscript, options, stack
        self.notices = tuple(dict.fromkeys(manuscript.notices))
        self._entries = {entry.figure.id: entry for entry in manuscript.entries}
        entries = manuscript.entries
        text = RunningText(manuscript.paragraphs, [each.key for each in entries], [each.paragraph for each in entries])
        self._contexts = {
            entry.figure.id: text.context(place, entry.figure.original_caption) for place, entry in enumerate(entries)
        }
        self.figures = tuple(
            replace(self._entries[name].figure, mentions=context.mentions, paragraphs=context.paragraphs)
            for name, context in self._contexts.items()
        )
        self._legends: dict[str, tuple[str, ...]] = {}
        self._last: tuple[str, Picture | None] | None = None
        self._last_files = stack.enter_context(ExitStack())

    def complete(self, figure: Figure, *, crop: bool, ocr: bool) -> Figure:
        picture = self._picture(figure)
        return picture.complete(figure, crop=crop, ocr=ocr) if picture else figure

    def sheet(self, figure: Figure) -> Sheet:
        picture = self._picture(figure)
        return picture.sheet() if picture else image_sheet(Image.new("RGB", (1, 1), "white"))

    def clues(self, figure: Figure) -> Clues:
        if figure.id not in self._legends:
            self._picture(figure)
        lacks_alt_text = self._entries[figure.id].takes_alt_text and not figure.original_alt_text
        return Clues(self._legends[figure.id], self._contexts[figure.id].is_cited, lacks_alt_text)

    def front_matter(self) -> FrontMatter:
        return self._manuscript.front_matter

    def survey(self, replacing: Replacing) -> Survey:
        figures = {}
        for name, entry in self._entries.items():
            text = entry.figure.original_alt_text
            needs_text = entry.takes_alt_text and (text is None or replacing is Replacing.ALL)
            figures[name] = Existing(text, needs_text, takes_caption=entry.takes_caption)
        return Survey(figures, self._manuscript.writer)

    def debug_pages(self) -> Iterator[tuple[int, bytes]]:
        return iter(())

    def _picture(self, figure: Figure) -> Picture | None:
        """Only one is kept, since a thesis's photographs would fill the memory."""
        if self._last is None or self._last[0] != figure.id:
            self._last_files.close()
            picture = self._make_picture(self._entries[figure.id])
            self._last, self._legends[figure.id] = (figure.id, picture), tuple(picture.legend() if picture else ())
        return self._last[1]

    def _make_picture(self, entry: Entry) -> Picture | None:
        figure = entry.figure
        scratch = Path(self._last_files.enter_context(TemporaryDirectory(prefix="capcli-")))
        try:
            return picture_of(entry.draw(scratch), figure, self._options, scratch, self._last_files)
        except NoPictureError as error:
            cause = f"{figure.name}{f' ({figure.file}:{figure.line})' if figure.file else ''}: {error}."
        pdf, own = self._manuscript.compiled, [each.figure for each in self._entries.values()]
        printed = self._printed and as_printed(figure, own, self._printed.figures)
        if pdf and self._printed and printed:
            self._notice(f"{cause} Its picture is taken from {pdf.name}, page {printed.page}.")
            return CompiledPicture(self._printed, printed)
        hint = (
            f"{pdf.name} has no figure like it"
            if pdf
            else f"{Path(figure.source).stem}.pdf beside the source would give it one"
        )
        self._notice(f"{cause} It has no picture, so only its text is used: {hint}.")
        return None

    @cached_property
    def _printed(self) -> PdfDocument | None:
        if (path := self._manuscript.compiled) is None:
            return None
        try:
            reader = self._stack.enter_context(closing(PdfReader(str(path), self._options.password)))
            return PdfDocument(reader, self._options)
        except (InputError, PastLimitError) as error:
            self._notice(f"{path.name} is not used: {getattr(error, 'cause', error)}.")
            return None

    def _notice(self, text: str) -> None:
        self.notices += (text,) * (text not in self.notices)


def other_part(label: str | None) -> str:
    """The alt text of a figure's second and later graphics."""
    return f"Another part of figure {label}." if label else "Another part of the same figure."
