"""Gather the objects of a page that may be a watermark: text in one unusual style, and marks in one paint."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from capcli.documents.pdf.page import native
from capcli.documents.pdf.page.graphics import BLACK, Graphics, Paint, covers
from capcli.documents.pdf.page.parts import Ink, Line, Mark
from capcli.documents.pdf.page.spans import Run, Text
from capcli.geometry import Box, hull
from capcli.text.scripts import length

Place = tuple[int, ...]
"""An object's index on its page, then in each form down to it. Unlike its address, this outlasts a loading."""

PROSE_LETTERS = 35  # a shorter line may be a legend's entry
PROSE_LINES = 6  # long lines that make a page more than a figure
SLANTED = 3  # degrees
LARGE = 1.8  # times the size of the page's usual text
PALE = 140  # the grey level on white from which black text can be read through a paint
OPAQUE = 200  # of 255; running text is never fainter
LEAST_EXTENT = 0.1  # of the page's width
OUTERMOST = 0.1  # of a page's text, which may be painted before an underlay or after a stamp: a header, a footer
TILES = 6  # copies of one text that make a pattern
FRAME_AREA = 4  # times that of a stamp's words, at most
MOST_PARTS = 3_000  # more marks in one paint are a plot


@dataclass(frozen=True, eq=False)
class Overlay:
    """Objects that are a watermark together or not at all. Boxes are in the page's stored coordinates."""

    page: int
    sheet: Box
    box: Box
    places: tuple[Place, ...]
    likeness: Hashable
    """The same for its copies on other pages, wherever they lie."""
    prose: tuple[Line, ...]
    """The long lines of text that its objects' boxes reach into."""
    is_pale: bool | None
    """None for an image, whose pixels must tell."""
    is_first: bool = False
    is_last: bool = False
    is_text: bool = False
    is_large: bool = False
    is_slanted: bool = False
    is_tiled: bool = False
    is_added: bool = False
    """Whether it was painted by itself, before or after all else on a page of prose, as stamping programs do."""


def overlays_of(number: int, sheet: Box, graphics: Graphics, text: Text) -> list[Overlay]:
    gatherer = _Gatherer(number, sheet, graphics, text)
    return [*gatherer.texts(), *gatherer.marks()]


def object_at(page: int, place: Place) -> int:
    item: int = native.page_object(page, place[0])
    for index in place[1:]:
        item = native.form_object(item, index)
    return item


def alone(page: int, places: Sequence[Place]) -> None:
    """Switch off all of a page but the objects at `places`."""
    kept = {place[:end] for place in places for end in range(1, len(place) + 1)}
    for parent in {place[:-1] for place in kept}:
        objects = native.form_objects(object_at(page, parent)) if parent else native.page_objects(page)
        for index, item in enumerate(objects):
            native.set_active(item, (*parent, index) in kept)


def is_pale(paint: Paint) -> bool:
    red, green, blue, opacity = paint
    return 255 - (255 - 0.3 * red - 0.59 * green - 0.11 * blue) * opacity / 255 >= PALE


class _Gatherer:
    def __init__(self, number: int, sheet: Box, graphics: Graphics, text: Text) -> None:
        self._number, self._sheet, self._graphics, self._runs = number, sheet, graphics, text.runs
        sizes = Counter[float]()
        for span in text.spans:
            sizes[span.size] += len(span.text) * (span.box.turned(span.turn).height < 2 * span.size)
        # Where a watermark is nearly all the text of a page, the page's width says what size is usual.
        self._usual_size = min(max(sizes, key=sizes.__getitem__, default=sheet.width), sheet.width / 40)
        is_layer = graphics.invisible_text > len(graphics.text_clips) / 2
        long = (span for span in text.spans if length(span.text) >= PROSE_LETTERS and not is_layer)
        self._prose = [span for span in long if min(span.box.width, span.box.height) < 2 * span.size]
        self._parents: dict[int, tuple[int, int]] = {}

    def texts(self) -> Iterator[Overlay]:
        styles: defaultdict[tuple[str, float, int, Paint], list[Run]] = defaultdict(list)
        paints, large = self._graphics.text_paints, LARGE * self._usual_size
        pale = set(filter(is_pale, set(paints.values())))
        faint = pale | {paint for paint in set(paints.values()) if paint[3] < OPAQUE}
        for run in self._runs:
            if run.slant >= SLANTED or run.line.size > large or (faint and paints.get(run.owner) in faint):
                styles[run.line.font, run.line.size, run.slant, paints.get(run.owner, BLACK)].append(run)
        for (_, size, slant, paint), runs in styles.items():
            boxes = [run.line.box.turned(-run.line.turn) for run in runs]
            if self._is_wide(box := hull(boxes)) and min(paint[:3]) < 255:
                words = [re.sub(r"[\d\s]+", "", run.line.text) for run in runs]
                copies = Counter(word for word in words if len(word) > 3).most_common(1)
                places = self._places([*(run.owner for run in runs), *(self._frame(box, paint) if slant else ())])
                yield Overlay(
                    *(self._number, self._sheet, box, places),
                    likeness=(paint, frozenset(words), round(size / self._usual_size) > 1),
                    prose=tuple(line for line in self._reached(boxes, box) if slant or line.size != size),
                    is_pale=paint in pale,
                    is_text=True,
                    is_large=size > large,
                    is_slanted=slant >= SLANTED,
                    is_added=self._is_added(places),
                    is_tiled=any(count >= max(TILES, len(runs) / 4) for _, count in copies),
                )

    def marks(self) -> Iterator[Overlay]:
        graphics, texts = self._graphics, len(self._graphics.text_clips)
        pairs = zip(graphics.marks, graphics.painted, strict=True)
        for key, group in groupby(pairs, lambda pair: pair[0].look):
            marks, painted = zip(*group, strict=True)
            if not key or len(marks) > MOST_PARTS or not any(map(self._is_drawn, marks)):
                continue
            boxes, items, paint = (
                [mark.box for mark in marks],
                [each.item for each in painted],
                painted[0].is_path and key,
            )
            if self._is_wide(box := hull(boxes)) and box.area:
                shape = frozenset(map(native.path_length, items)) if paint else None
                places = self._places(items)
                yield Overlay(
                    *(self._number, self._sheet, box, places),
                    likeness=(key, shape, round(max(box.width / box.height, box.height / box.width), 1)),
                    prose=self._reached(boxes, box),
                    is_pale=is_pale(paint) if paint else None,
                    is_added=self._is_added(places),
                    is_first=painted[0].texts_before <= max(OUTERMOST * texts, 1),
                    is_last=texts - painted[-1].texts_before <= max(OUTERMOST * texts, 1),
                )

    def _frame(self, box: Box, paint: Paint) -> Iterator[int]:
        """The lines around a stamp's words."""
        for mark, painted in zip(self._graphics.marks, self._graphics.painted, strict=True):
            if mark.look == paint != BLACK and box.share_in(mark.box) > 0.9 and mark.box.area < FRAME_AREA * box.area:
                yield painted.item

    def _is_added(self, places: Sequence[Place]) -> bool:
        contents = self._graphics.contents
        tops = sorted({place[0] for place in places})
        is_outermost = tops[0] == 0 or tops[-1] == len(contents[0]) - 1
        return (
            is_outermost
            and len(self._prose) >= PROSE_LINES
            and sum(self._count(contents[0][top]) for top in tops) == len(set(places))
        )

    def _count(self, item: int) -> int:
        held = self._graphics.contents.get(item)
        return 1 if held is None else sum(map(self._count, held))

    def _is_drawn(self, mark: Mark) -> bool:
        """Rules and rectangles are a table's, but one that fills the page may carry a pattern."""
        return mark.ink in (Ink.SHAPE, Ink.IMAGE) or covers(mark.box, self._sheet)

    def _is_wide(self, box: Box) -> bool:
        return max(box.width, box.height) > LEAST_EXTENT * self._sheet.width

    def _reached(self, boxes: list[Box], whole: Box) -> tuple[Line, ...]:
        level = (line for line in self._prose if line.box.y0 < whole.y1 and whole.y0 < line.box.y1)
        near = (line for line in level if line.box.gap(whole) < -line.size / 3)
        return tuple(line for line in near if any(line.box.gap(box) < -line.size / 3 for box in boxes))

    def _places(self, items: list[int]) -> tuple[Place, ...]:
        if not self._parents:
            contents = self._graphics.contents.items()
            self._parents = {item: (form, index) for form, held in contents for index, item in enumerate(held)}
        return tuple(map(self._place, items))

    def _place(self, item: int) -> Place:
        form, index = self._parents[item]
        return (*self._place(form), index) if form else (index,)
