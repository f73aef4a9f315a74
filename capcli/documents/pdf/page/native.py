"""Cheap calls into PDFium, for the functions that run once per character or per object.

pypdfium2's bindings check and wrap every pointer, which costs more than the call. These take and give plain addresses.
"""

import ctypes
from collections.abc import Callable
from ctypes import c_double, c_int, c_ulong, c_void_p
from itertools import repeat
from typing import Any, cast

import numpy as np
import pypdfium2.raw as raw
from numpy.typing import NDArray


def address(pointer: Any) -> int:
    """The address behind one of pypdfium2's handles."""
    return ctypes.cast(pointer, c_void_p).value or 0


def _bind(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)(address(getattr(raw, name)))


def _bind_unchecked(name: str, result: Any) -> Callable[..., Any]:
    """Twice as fast as `_bind`, but a plain number goes as an int: pass each address as a `reference`."""
    function: Any = _bind(name, result)
    function.argtypes = None
    return cast(Callable[..., Any], function)


def reference(at: int) -> object:
    return ctypes.byref(ctypes.c_char.from_address(at))


_P = c_void_p
page_object_count = _bind("FPDFPage_CountObjects", c_int, _P)
page_object = _bind("FPDFPage_GetObject", _P, _P, c_int)
form_object_count = _bind("FPDFFormObj_CountObjects", c_int, _P)
form_object = _bind("FPDFFormObj_GetObject", _P, _P, c_ulong)
object_type = _bind("FPDFPageObj_GetType", c_int, _P)
marked_content_id = _bind("FPDFPageObj_GetMarkedContentID", c_int, _P)
_get_active = _bind("FPDFPageObj_GetIsActive", c_int, _P, _P)
set_active = _bind("FPDFPageObj_SetIsActive", c_int, _P, c_int)
mark_count = _bind("FPDFPageObj_CountMarks", c_int, _P)
object_mark = _bind("FPDFPageObj_GetMark", _P, _P, c_ulong)
mark_value_type = _bind("FPDFPageObjMark_GetParamValueType", c_int, _P, ctypes.c_char_p)
object_bounds = _bind("FPDFPageObj_GetBounds", c_int, _P, _P, _P, _P, _P)
object_matrix = _bind("FPDFPageObj_GetMatrix", c_int, _P, _P)
object_clip = _bind("FPDFPageObj_GetClipPath", _P, _P)
fill_colour = _bind("FPDFPageObj_GetFillColor", c_int, _P, _P, _P, _P, _P)
stroke_colour = _bind("FPDFPageObj_GetStrokeColor", c_int, _P, _P, _P, _P, _P)
image_size = _bind("FPDFImageObj_GetImagePixelSize", c_int, _P, _P, _P)
image_data = _bind("FPDFImageObj_GetImageDataRaw", c_ulong, _P, _P, c_ulong)
draw_mode = _bind("FPDFPath_GetDrawMode", c_int, _P, _P, _P)
path_length = _bind("FPDFPath_CountSegments", c_int, _P)
path_segment = _bind("FPDFPath_GetPathSegment", _P, _P, c_int)
clip_count = _bind("FPDFClipPath_CountPaths", c_int, _P)
clip_length = _bind("FPDFClipPath_CountPathSegments", c_int, _P, c_int)
clip_segment = _bind("FPDFClipPath_GetPathSegment", _P, _P, c_int, c_int)
segment_point = _bind("FPDFPathSegment_GetPoint", c_int, _P, _P, _P)
segment_type = _bind("FPDFPathSegment_GetType", c_int, _P)
text_mode = _bind("FPDFTextObj_GetTextRenderMode", c_int, _P)
text_font = _bind("FPDFTextObj_GetFont", _P, _P)
font_name = _bind("FPDFFont_GetBaseFontName", ctypes.c_size_t, _P, _P, ctypes.c_size_t)
char_code = _bind_unchecked("FPDFText_GetUnicode", ctypes.c_uint)
char_object = _bind_unchecked("FPDFText_GetTextObject", _P)
char_box = _bind("FPDFText_GetCharBox", c_int, _P, c_int, _P, _P, _P, _P)
char_loose_box = _bind("FPDFText_GetLooseCharBox", c_int, _P, c_int, _P)
char_is_unmapped = _bind("FPDFText_HasUnicodeMapError", c_int, _P, c_int)
char_origin = _bind("FPDFText_GetCharOrigin", c_int, _P, c_int, _P, _P)
char_matrix = _bind("FPDFText_GetMatrix", c_int, _P, c_int, _P)
char_size = _bind("FPDFText_GetFontSize", c_double, _P, c_int)


class Out:
    """A few numbers for PDFium to write into: pass `*at`, then read `values`."""

    def __init__(self, kind: Any, count: int) -> None:
        self.values = (kind * count)()
        self.at = tuple(ctypes.addressof(self.values) + i * ctypes.sizeof(kind) for i in range(count))


def is_active(item: int) -> bool:
    """False for an object that the reader has switched off."""
    active = c_int(1)
    _get_active(item, ctypes.addressof(active))
    return bool(active.value)


def page_objects(page: int) -> list[int]:
    return list(map(page_object, repeat(page), range(page_object_count(page))))


def form_objects(form: int) -> list[int]:
    return list(map(form_object, repeat(form), range(form_object_count(form))))


def fill_rows(table: NDArray[Any], function: Callable[..., Any], *arguments: Any, pointers: int) -> None:
    """Call `function` once per row, with the addresses of that row's first cells as its last arguments."""
    start, step = table.ctypes.data, table.strides[0]
    cells = [range(start + i * table.itemsize, start + table.nbytes, step) for i in range(pointers)]
    sum(map(function, *arguments, *cells))


def per_character(
    function: Callable[..., Any], text_page: int, indices: Any, columns: int, *, as_struct: bool = False
) -> NDArray[np.float64]:
    """A row of numbers per character. PDFium writes a struct as floats, and separate numbers as doubles."""
    table = np.zeros((len(indices), columns), np.float32 if as_struct else np.float64)
    if len(indices):
        fill_rows(table, function, repeat(text_page), indices, pointers=1 if as_struct else columns)
    return np.nan_to_num(table.astype(np.float64), posinf=0, neginf=0)
