"""Walk the objects that show inside a figure's box."""

import math
from ctypes import c_float, c_uint
from dataclasses import dataclass, field
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pypdfium2.raw as raw
from numpy.typing import NDArray

from capcli.documents.pdf.page import native
from capcli.documents.sheet import Picture
from capcli.geometry import Box

Matrix = tuple[float, float, float, float, float, float]

CROWD = 12_000  # objects in one page or form, past which small neighbours stand in for each other
MOST_PATHS = 60_000  # in a figure; more would not change what can be said of it
SMALL = 0.02  # of a crowd's extent: a marker, not a line or a frame
CLIP_POINTS = 200  # a longer outline is sampled
FEW = 8  # objects, which are not worth sifting by their bounds


class Placed(NamedTuple):
    """A path or a gradient, the matrix of the form that holds it, and where it can show."""

    item: int
    matrix: Matrix
    clip: Box


@dataclass
class Objects:
    paths: list[Placed] = field(default_factory=list)
    gradients: list[tuple[int, Box]] = field(default_factory=list)
    """Each with the number of paths painted before it."""
    pictures: list[Picture] = field(default_factory=list)
    text_clips: dict[int, Box] = field(default_factory=dict)
    paths_before: dict[int, int] = field(default_factory=dict)
    """For each text object, how many paths were painted before it."""
    thinned: bool = False


def objects_in(page: int, matrix: Matrix, window: Box) -> Objects:
    """`matrix` leads from the page at address `page` to the coordinates of `window`."""
    walk = _Walk()
    walk.visit(list(map(native.page_object, repeat(page), range(native.page_object_count(page)))), matrix, window)
    return walk.found


def product(inner: Matrix, outer: Matrix) -> Matrix:
    a, b, c, d, e, f = inner
    p, q, r, s, t, u = outer
    return (a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s, e * p + f * r + t, e * q + f * s + u)


class _Walk:
    def __init__(self) -> None:
        self.found = Objects()
        self._floats, self._numbers = native.Out(c_float, 6), native.Out(c_uint, 2)
        self._outlines: dict[int, Box] = {}

    def visit(self, items: list[int], matrix: Matrix, window: Box) -> None:
        for item in self._sifted(items, matrix, window) if len(items) > FEW else items:
            clip = self._clip(item, matrix, window)
            if clip is None:
                continue
            kind = native.object_type(item)
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                self.found.text_clips[item], self.found.paths_before[item] = clip, len(self.found.paths)
            elif kind == raw.FPDF_PAGEOBJ_FORM:
                inner = list(map(native.form_object, repeat(item), range(native.form_object_count(item))))
                self.visit(inner, self._matrix(item, matrix), clip)
            elif kind != raw.FPDF_PAGEOBJ_PATH:
                self._area(item, kind, matrix, clip)
            elif len(self.found.paths) < MOST_PATHS:
                self.found.paths.append(Placed(item, matrix, clip))
            else:
                self.found.thinned = True

    def _matrix(self, item: int, outer: Matrix) -> Matrix:
        native.object_matrix(item, self._floats.at[0])
        a, b, c, d, e, f = self._floats.values
        return product((a, b, c, d, e, f), outer)

    def _area(self, item: int, kind: int, matrix: Matrix, clip: Box) -> None:
        box = Box(*_bounds([item], matrix)[0].tolist()).clipped(clip)
        if box is None or not box.area:
            return
        if kind == raw.FPDF_PAGEOBJ_SHADING:
            self.found.gradients.append((len(self.found.paths), box))
            return
        native.image_size(item, *self._numbers.at)
        a, b, c, d, _, _ = self._matrix(item, matrix)
        pixels = self._numbers.values[0] * self._numbers.values[1]
        self.found.pictures.append(Picture(box, math.sqrt(pixels / (abs(a * d - b * c) or box.area))))

    def _sifted(self, items: list[int], matrix: Matrix, window: Box) -> list[int]:
        bounds = _bounds(items, matrix)
        inside = np.flatnonzero((bounds[:, :2] <= window[2:]).all(axis=1) & (bounds[:, 2:] >= window[:2]).all(axis=1))
        if len(inside) > CROWD:
            self.found.thinned = True
            kinds = np.fromiter((native.object_type(items[index]) for index in inside.tolist()), np.int64)
            inside = inside[_spread(bounds[inside]) | (kinds == raw.FPDF_PAGEOBJ_TEXT)]
        return [items[index] for index in inside.tolist()]

    def _clip(self, item: int, matrix: Matrix, window: Box) -> Box | None:
        clip = native.object_clip(item)
        visible: Box | None = window
        for index in range(native.clip_count(clip)):
            key = native.clip_segment(clip, index, 0)
            if key and visible:
                if key not in self._outlines:
                    self._outlines[key] = self._outline(clip, index, matrix)
                visible = visible.clipped(self._outlines[key])
        return visible

    def _outline(self, clip: int, index: int, matrix: Matrix) -> Box:
        a, b, c, d, e, f = matrix
        length, xs, ys = native.clip_length(clip, index), [], []
        for step in range(0, length, length // CLIP_POINTS + 1):
            native.segment_point(native.clip_segment(clip, index, step), *self._floats.at[:2])
            x, y = self._floats.values[:2]
            xs.append(a * x + c * y + e)
            ys.append(b * x + d * y + f)
        return Box(min(xs), min(ys), max(xs), max(ys))


def _bounds(items: list[int], matrix: Matrix) -> NDArray[np.float64]:
    stored = np.zeros((len(items), 4), np.float32)
    native.fill_rows(stored, native.object_bounds, items, pointers=4)
    corners = np.nan_to_num(stored, posinf=0, neginf=0)[:, [0, 1, 2, 1, 0, 3, 2, 3]].reshape(-1, 4, 2)
    placed = corners @ np.reshape(matrix[:4], (2, 2)) + matrix[4:]
    return np.hstack([placed.min(axis=1), placed.max(axis=1)])


def _spread(bounds: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which to keep: the large, those where few lie, and the last painted of each kind where many do."""
    low = bounds[:, :2].min(axis=0)
    extent = max(float((bounds[:, 2:].max(axis=0) - low).max()), 1e-3)
    cells = ((bounds - np.tile(low, 2)) * (math.sqrt(CROWD) / extent)).astype(np.int64)
    sizes = (bounds[:, 2:] - bounds[:, :2]) / extent
    keys = np.column_stack([cells[:, :2], (sizes * 1023).astype(np.int64)]) @ (1024 ** np.arange(4))
    _, last, group, counts = np.unique(keys[::-1], return_index=True, return_inverse=True, return_counts=True)
    keep = (counts[group] <= 2)[::-1] | (sizes.max(axis=1) > SMALL)
    keep[len(keys) - 1 - last] = True
    return np.asarray(keep)
