"""What a viewer shows of a PDF when it opens: no layer that is switched off, and no file of a portfolio.

PDFium draws no hidden layer, but gives its text and objects like any other. So it is handed a copy that flags them.
"""

import io
import warnings
from collections.abc import Iterator
from typing import Any

import pikepdf
import pypdfium2.raw as raw
from pikepdf import Array, Dictionary, Name, Stream

from capcli.documents import limits
from capcli.documents.pdf.page import native
from capcli.errors import InputError

HIDDEN = "CapcliHidden"
NAMED_FILES = 3  # of a portfolio, in its message
_Off = set[tuple[int, int]]


def displayed_copy(source: str, password: str | None) -> bytes | None:
    """The PDF with its hidden layers flagged, if it has any. A portfolio is refused."""
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            pikepdf.open(source, password=password or "", inherit_page_attributes=False) as pdf,
        ):
            if Name.Collection in pdf.Root and pdf.attachments:
                raise InputError(source, _portfolio_cause(pdf))
            if not (off := _layers_off(pdf)):
                return None
            for item in pdf.objects:
                _flag(item, off)
            copy = io.BytesIO()
            pdf.save(copy, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none)
    except (pikepdf.PdfError, pikepdf.PasswordError):
        return None  # PDFium has opened the file, and is the judge of damage
    return copy.getvalue()


def hidden_objects(objects: list[int], depth: int = 0) -> Iterator[int]:
    """Those of the objects of a copy's page, at any depth, that lie in a hidden layer."""
    limits.check_limit(depth, limits.MAX_FORM_DEPTH, "levels of nested forms")
    for item in objects:
        marks = (native.object_mark(item, index) for index in range(native.mark_count(item)))
        if any(native.mark_value_type(mark, HIDDEN.encode()) for mark in marks):
            yield item
        elif native.object_type(item) == raw.FPDF_PAGEOBJ_FORM:
            yield from hidden_objects(native.form_objects(item), depth + 1)


def _portfolio_cause(pdf: pikepdf.Pdf) -> str:
    names = [file.filename or name for name, file in pdf.attachments.items()]
    listed = ", ".join(names[:NAMED_FILES]) + ", ..." * (len(names) > NAMED_FILES)
    return (
        f"this is a PDF portfolio, which only wraps other files ({listed}): "
        "save them from a viewer's list of attachments, or with `pdfdetach -saveall`, and pass those"
    )


def _entry(item: Any, *keys: str) -> Any:
    for key in keys:
        item = item.get(key) if isinstance(item, Dictionary | Stream) else None
    return item


def _listed(item: Any) -> list[Any]:
    items: Any = item if isinstance(item, Array) else [item]
    return [each for each in items if isinstance(each, Dictionary)]


def _layers_off(pdf: pikepdf.Pdf) -> _Off:
    defaults = _entry(pdf.Root, "/OCProperties", "/D")
    on, off = ({layer.objgen for layer in _listed(_entry(defaults, key))} for key in ("/ON", "/OFF"))
    starts_off = _entry(defaults, "/BaseState") == Name.OFF

    def is_off(layer: Any) -> bool:
        if (state := _entry(layer, "/Usage", "/View", "/ViewState")) is not None:
            return bool(state == Name.OFF)
        return layer.objgen in off or (starts_off and layer.objgen not in on)

    return {layer.objgen for layer in _listed(_entry(pdf.Root, "/OCProperties", "/OCGs")) if is_off(layer)}


def _flag(item: Any, off: _Off) -> None:
    if isinstance(item, Stream) and not _shows(item.get("/OC"), off):
        item.write(b"")
        item.Subtype, item.BBox = Name.Form, Array([0, 0, 0, 0])
    for properties in (_entry(item, "/Properties"), _entry(item, "/Resources", "/Properties")):
        for layer in properties.values() if isinstance(properties, Dictionary) else ():
            if not _shows(layer, off):
                layer[f"/{HIDDEN}"] = 1


def _shows(layer: Any, off: _Off, depth: int = 0) -> bool:
    """For a layer, a rule over several layers, or an expression in such a rule."""
    limits.check_limit(depth, limits.MAX_FORM_DEPTH, "levels of nested layers")
    if isinstance(layer, Array) and len(layer) > 1:
        operator, *operands = layer.as_list()
        states = (_shows(each, off, depth + 1) for each in operands)
        return all(states) if operator == Name.And else any(states) == (operator == Name.Or)
    if not isinstance(layer, Dictionary):
        return True
    if Name.VE in layer:
        return _shows(layer.VE, off, depth + 1)
    if not (members := [each.objgen not in off for each in _listed(layer.get("/OCGs"))]):
        return layer.objgen not in off
    policies = {"/AllOn": all(members), "/AnyOff": not all(members), "/AllOff": not any(members)}
    return policies.get(str(layer.get("/P")), any(members))
