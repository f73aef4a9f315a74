"""The calls into PDFium that only a figure's reading needs, bound as in `page/native.py`."""

from ctypes import c_int, c_size_t, c_void_p

from capcli.documents.pdf.page.native import _bind

_P = c_void_p
stroke_width = _bind("FPDFPageObj_GetStrokeWidth", c_int, _P, _P)
dash_count = _bind("FPDFPageObj_GetDashCount", c_int, _P)
dash_array = _bind("FPDFPageObj_GetDashArray", c_int, _P, _P, c_size_t)
segment_closes = _bind("FPDFPathSegment_GetClose", c_int, _P)
