"""Turn a figure's paths into marks. All their points are fetched and placed at once, which is what makes it quick."""

import ctypes
import math
from collections.abc import Callable
from ctypes import c_float, c_int, c_uint
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np
import pypdfium2.raw as raw
from numpy.typing import NDArray

from capcli.documents.pdf.page import native
from capcli.documents.pdf.sheet import calls
from capcli.documents.pdf.sheet.objects import Matrix, Objects, Placed, product
from capcli.documents.sheet import PATTERN, Colour, Mark
from capcli.geometry import Box

MOST_POINTS = 400_000  # in a figure; past this, long paths are sampled
LONG_PATH = 2_000  # points
MOST_MARKS = 100_000
_THIRDS = np.array([[8, 12, 6, 1], [1, 6, 12, 8]]) / 27
"""The weights of a Bézier curve's four points, one and two thirds along it."""


class _Paint(NamedTuple):
    matrix: Matrix
    stroke: Colour | None
    fill: Colour | None
    width: float
    dashes: tuple[float, ...]
    opacity: float
    clip: Box


def marks_of(objects: Objects) -> tuple[list[Mark], bool]:
    """The marks in the order of painting, and whether they are only a sample."""
    painter = _Painter()
    paints = [painter.paint(path) for path in objects.paths]
    lengths = [native.path_length(path.item) if paint else 0 for path, paint in zip(objects.paths, paints, strict=True)]
    step = sum(lengths) // MOST_POINTS + 1
    places = [range(0, length, step if length > LONG_PATH else 1) for length in lengths]
    each = (map(native.path_segment, repeat(path.item), at) for path, at in zip(objects.paths, places, strict=True))
    segments = list(chain.from_iterable(each))
    owners = np.repeat(np.arange(len(places)), list(map(len, places)))
    marks = _marks(segments, owners, paints) if segments else []
    if objects.gradients:
        painted = [(mark.path + 0.5, mark) for mark in marks]
        painted += [(before, _gradient(box)) for before, box in objects.gradients]
        marks = [mark for _, mark in sorted(painted, key=lambda pair: pair[0])]
    return marks, step > 1 or len(marks) >= MOST_MARKS


def _gradient(box: Box) -> Mark:
    corners = np.array([box[:2], (box.x1, box.y0), box[2:], (box.x0, box.y1)])
    return Mark(corners, box, closed=True, fill=PATTERN, patterned=True)


def _marks(segments: list[int], owners: NDArray[np.int64], paints: list[_Paint | None]) -> list[Mark]:
    stored = np.zeros((len(segments), 2), np.float32)
    native.fill_rows(stored, native.segment_point, segments, pointers=2)
    kinds = np.fromiter(map(native.segment_type, segments), np.int8, len(segments))
    a, b, c, d, e, f = np.array([paint.matrix if paint else (0,) * 6 for paint in paints], np.float64)[owners].T
    x, y = stored.T
    points = np.nan_to_num(np.column_stack([a * x + c * y + e, b * x + d * y + f]), posinf=0, neginf=0)
    curved = kinds == raw.FPDF_SEGMENT_BEZIERTO
    _flatten(points, curved)
    starts = np.flatnonzero((kinds == raw.FPDF_SEGMENT_MOVETO) | np.r_[True, owners[1:] != owners[:-1]])
    ends = np.r_[starts[1:], len(points)]
    boxes = np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])
    returns = (abs(points[starts] - points[ends - 1]).max(axis=1) < 1e-3) & (ends - starts > 3)
    columns = (starts, ends, owners[starts], boxes, returns, np.maximum.reduceat(curved, starts))
    chosen = np.flatnonzero(ends - starts > 1)[:MOST_MARKS]
    marks = []
    for start, end, owner, corners, back, bends in zip(*(column[chosen].tolist() for column in columns), strict=True):
        paint, box = paints[owner], Box(*corners)
        if paint and box.gap(paint.clip) <= paint.width / 2:
            _, stroke, fill, width, dashes, opacity, clip = paint
            closed = back or (end - start > 2 and bool(fill or calls.segment_closes(segments[end - 1])))
            outline = points[start : end - back]
            marks.append(
                Mark(outline, box, closed, stroke, fill, width, dashes, clip, owner, bends, opacity, fill == PATTERN)
            )
    return marks


def _flatten(points: NDArray[np.float64], curved: NDArray[np.bool_]) -> None:
    """Put each curve's two control points on the curve."""
    index = np.arange(len(points))
    since = index - np.maximum.accumulate(np.where(curved, 0, index))
    ends = np.flatnonzero(curved & (since % 3 == 0) & (index >= 3))
    if len(ends):
        points[ends - 2], points[ends - 1] = np.tensordot(_THIRDS, points[ends - np.arange(3, -1, -1)[:, None]], 1)


class _Painter:
    def __init__(self) -> None:
        self._floats, self._numbers, self._modes = native.Out(c_float, 6), native.Out(c_uint, 4), native.Out(c_int, 2)

    def paint(self, path: Placed) -> _Paint | None:
        native.draw_mode(path.item, *self._modes.at)
        filled, stroked = self._modes.values
        stroke, stroke_opacity = self._colour(native.stroke_colour, path.item) if stroked else (None, 0.0)
        fill, opacity = self._colour(native.fill_colour, path.item) if filled else (None, 0.0)
        if not (stroke or fill):
            return None
        native.object_matrix(path.item, self._floats.at[0])
        a, b, c, d, e, f = self._floats.values
        matrix = product((a, b, c, d, e, f), path.matrix)
        if not stroke:
            return _Paint(matrix, None, fill, 0.0, (), opacity, path.clip)
        scale = math.sqrt(abs(matrix[0] * matrix[3] - matrix[1] * matrix[2]))
        calls.stroke_width(path.item, self._floats.at[0])
        width, dashes = self._floats.values[0] * scale, _dashes(path.item, scale)
        return _Paint(matrix, stroke, fill, width, dashes, opacity or stroke_opacity, path.clip)

    def _colour(self, call: Callable[..., int], item: int) -> tuple[Colour | None, float]:
        if not call(item, *self._numbers.at):
            return (0, 0, 0), 1.0
        red, green, blue, alpha = self._numbers.values
        if alpha == 255:
            return (red, green, blue), 1.0
        red, green, blue = (255 - round((255 - channel) * alpha / 255) for channel in (red, green, blue))
        return ((red, green, blue) if alpha else None), alpha / 255


def _dashes(item: int, scale: float) -> tuple[float, ...]:
    count = calls.dash_count(item)
    if count <= 0:
        return ()
    lengths = (c_float * count)()
    calls.dash_array(item, ctypes.addressof(lengths), count)
    pattern = tuple(length * scale for length in lengths) * (1 + count % 2)
    return pattern if any(pattern[1::2]) else ()
