"""Walk a page's objects: where each path and image shows, and which text is clipped or invisible."""

from collections.abc import Set
from ctypes import c_float, c_int, c_uint
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pypdfium2.raw as raw

from capcli.documents import limits
from capcli.documents.pdf.page import native
from capcli.documents.pdf.page.parts import Ink, Mark
from capcli.geometry import Box

Matrix = tuple[float, float, float, float, float, float]
FLIP: Matrix = (1, 0, 0, -1, 0, 0)
"""PDF's y grows upwards, and ours downwards."""

WHITE = 250  # channels from here up cannot be told from the paper
RULE_THICKNESS = 2.5  # points; PDFium pads a stroke's bounds by its width, so a 1 pt line measures 2
RULE_ASPECT = 40  # a thicker bar is still a rule if it is this much longer than thick
GRID_POINTS = 120  # some writers draw all the lines of a table as one path
CROWD = 2_000  # past this many objects in a page or form, small neighbours stand in for each other
CROWD_CELLS = 48  # across the crowd: finer than any gap between panels
CLIP_POINTS = 400  # a longer outline, such as a coast, is sampled


Paint = tuple[int, ...]
"""Red, green, blue and opacity, each up to 255."""
BLACK: Paint = (0, 0, 0, 255)


class Painted(NamedTuple):
    """How a mark was made."""

    item: int
    is_path: bool
    texts_before: int


@dataclass
class Graphics:
    """What the walk found, in the page's stored coordinates with y flipped."""

    marks: list[Mark] = field(default_factory=list)
    painted: list[Painted] = field(default_factory=list)
    """One for each mark."""
    text_paints: dict[int, Paint] = field(default_factory=dict)
    text_clips: dict[int, Box | None] = field(default_factory=dict)
    """For each text object, the area in which it can show."""
    hidden_text: set[int] = field(default_factory=set)
    """Text objects that paint nothing or lie under a page-sized image, as a scan's text layer does."""
    invisible_text: int = 0
    """How many of those paint nothing."""
    contents: dict[int, list[int]] = field(default_factory=dict)
    """The objects in each form, and under 0 those of the page itself."""
    objects: int = 0


def read_graphics(page: int, sheet: Box, off: Set[int]) -> Graphics:
    """Walk the page at address `page`, whose visible area is `sheet`, but not the objects that are `off`."""
    walk = Walk(sheet, off)
    walk.count(native.page_object_count(page))
    walk.found.contents[0] = native.page_objects(page)
    walk.visit(walk.found.contents[0], FLIP, sheet, 0)
    return walk.found


class Walk:
    def __init__(self, sheet: Box, off: Set[int] = frozenset()) -> None:
        self.found = Graphics()
        self._sheet, self._off = sheet, off
        self._opacity = 1.0
        self._floats = native.Out(c_float, 6)
        self._numbers = native.Out(c_uint, 4)
        self._modes = native.Out(c_int, 2)
        self._outlines: dict[int, Box] = {}

    def count(self, objects: int) -> None:
        self.found.objects += objects
        limits.check_limit(self.found.objects, limits.MAX_OBJECTS_PER_PAGE, "objects on one page")

    def visit(self, objects: list[int], matrix: Matrix, window: Box, depth: int) -> None:
        limits.check_limit(depth, limits.MAX_FORM_DEPTH, "levels of nested forms")
        if self._off:
            objects = [item for item in objects if item not in self._off]
        for item in _thinned(objects) if len(objects) > CROWD else objects:
            kind = native.object_type(item)
            clip = self._clip(item, matrix, window)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self._text(item, matrix, clip)
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                self._enter(item, matrix, clip, depth)
            elif clip:
                self._mark(item, kind, matrix, clip)

    def _text(self, item: int, matrix: Matrix, clip: Box | None) -> None:
        self.found.text_clips[item] = clip
        mode = native.text_mode(item)
        colour = native.stroke_colour if mode == raw.FPDF_TEXTRENDERMODE_STROKE else native.fill_colour
        if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            self.found.hidden_text.add(item)
            self.found.invisible_text += 1
        elif colour(item, *self._numbers.at):
            self.found.text_paints[item] = self._colour()

    def _colour(self) -> Paint:
        red, green, blue, alpha = self._numbers.values[:]
        return red, green, blue, int(alpha * self._opacity)

    def _bounds(self, item: int, matrix: Matrix, clip: Box) -> Box | None:
        is_known = native.object_bounds(item, *self._floats.at[:4])
        return _mapped(Box(*self._floats.values[:4]), matrix).clipped(clip) if is_known else None

    def _enter(self, form: int, outer: Matrix, clip: Box | None, depth: int) -> None:
        native.object_matrix(form, self._floats.at[0])
        a, b, c, d, e, f = self._floats.values
        p, q, r, s, t, u = outer
        matrix = (a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s, e * p + f * r + t, e * q + f * s + u)
        self.count(native.form_object_count(form))
        self.found.contents[form] = native.form_objects(form)
        opacity = self._opacity
        if native.fill_colour(form, *self._numbers.at):
            self._opacity *= self._numbers.values[3] / 255
        # A form that is clipped away is still walked, so that its text is known to be out of sight.
        window = clip or Box(np.inf, np.inf, -np.inf, -np.inf)
        self.visit(self.found.contents[form], matrix, window, depth + 1)
        self._opacity = opacity

    def _mark(self, item: int, kind: int, matrix: Matrix, clip: Box) -> None:
        box = self._bounds(item, matrix, clip)
        paint = self._paint(item) if box and kind == raw.FPDF_PAGEOBJ_PATH else None
        if box is None or (kind == raw.FPDF_PAGEOBJ_PATH and not paint):
            return
        look = paint or ()
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            native.image_size(item, *self._numbers.at[:2])
            pixels = self._numbers.values[0] * self._numbers.values[1]
            limits.check_limit(pixels, limits.MAX_IMAGE_PIXELS, "pixels in one image")
            look = (*self._numbers.values[:2], native.image_data(item, None, 0))
            if covers(box, self._sheet):
                self.found.hidden_text.update(self.found.text_clips)
        self.found.marks.append(Mark(box, self._ink(item, kind, box), look))
        self.found.painted.append(Painted(item, paint is not None, len(self.found.text_clips)))

    def _ink(self, item: int, kind: int, box: Box) -> Ink:
        if is_thin(box):
            return Ink.RULE
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            return Ink.IMAGE
        return Ink.RECTANGLE if kind == raw.FPDF_PAGEOBJ_PATH and self._is_rectilinear(item) else Ink.SHAPE

    def _is_rectilinear(self, path: int) -> bool:
        length = native.path_length(path)
        if length > GRID_POINTS:
            return False
        before = (0.0, 0.0)
        for index in range(length):
            segment = native.path_segment(path, index)
            x, y = point = self._point(segment)
            kind = native.segment_type(segment)
            slanted = kind == raw.FPDF_SEGMENT_LINETO and min(abs(x - before[0]), abs(y - before[1])) > 0.01
            if slanted or kind == raw.FPDF_SEGMENT_BEZIERTO:
                return False
            before = point
        return True

    def _paint(self, path: int) -> Paint | None:
        """The colour of the outline or else of the filling, if either shows on white."""
        native.draw_mode(path, *self._modes.at)
        filled, stroked = self._modes.values
        for used, colour in ((stroked, native.stroke_colour), (filled, native.fill_colour)):
            if used:
                if not colour(path, *self._numbers.at):
                    return BLACK
                paint = self._colour()
                if paint[3] and min(paint[:3]) < WHITE:
                    return paint
        return None

    def _clip(self, item: int, matrix: Matrix, window: Box) -> Box | None:
        clip = native.object_clip(item)
        visible: Box | None = window
        for index in range(native.clip_count(clip)):
            # Objects under one clip share its points, so the first point's address names the outline.
            key = native.clip_segment(clip, index, 0)
            if key and visible:
                if key not in self._outlines:
                    self._outlines[key] = _mapped(self._outline(clip, index), matrix)
                visible = visible.clipped(self._outlines[key])
        return visible

    def _outline(self, clip: int, index: int) -> Box:
        length = native.clip_length(clip, index)
        steps = range(0, length, length // CLIP_POINTS + 1)
        xs, ys = zip(*(self._point(native.clip_segment(clip, index, step)) for step in steps), strict=True)
        return Box(min(xs), min(ys), max(xs), max(ys))

    def _point(self, segment: int) -> tuple[float, float]:
        native.segment_point(segment, *self._floats.at[:2])
        return self._floats.values[0], self._floats.values[1]


def is_thin(box: Box) -> bool:
    """Whether a mark is a line rather than an area."""
    short, long = sorted((box.width, box.height))
    return short <= RULE_THICKNESS or long >= RULE_ASPECT * short


def covers(box: Box, sheet: Box) -> bool:
    """Whether a mark fills the page, give or take a scanner's margins."""
    return box.area >= 0.8 * sheet.area


def _mapped(box: Box, matrix: Matrix) -> Box:
    a, b, c, d, e, f = matrix
    x0, y0, x1, y1 = box
    xs = (a * x0 + c * y0, a * x1 + c * y0, a * x0 + c * y1, a * x1 + c * y1)
    ys = (b * x0 + d * y0, b * x1 + d * y0, b * x0 + d * y1, b * x1 + d * y1)
    return Box(min(xs) + e, min(ys) + f, max(xs) + e, max(ys) + f)


def _thinned(objects: list[int]) -> list[int]:
    """All the text, and one object for each place and extent on a coarse grid."""
    bounds = np.zeros((len(objects), 4), np.float32)
    native.fill_rows(bounds, native.object_bounds, objects, pointers=4)
    np.nan_to_num(bounds, copy=False, posinf=0, neginf=0)
    kinds = np.fromiter(map(native.object_type, objects), np.int64, len(objects))
    low, high = np.percentile(bounds, (1, 99))
    cells = np.clip((bounds - low) * (CROWD_CELLS / max(high - low, 1e-3)), -1000, 1000).astype(np.int64) + 1000
    keep = kinds == raw.FPDF_PAGEOBJ_TEXT
    keep[np.unique(cells @ (2048 ** np.arange(4)) * 8 + kinds, return_index=True)[1]] = True
    return [objects[index] for index in np.flatnonzero(keep)]
