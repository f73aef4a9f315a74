"""Take the picture out of a Windows metafile that only wraps one, as a pasted screenshot or a Mac's chart does."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PIL import Image

from capcli.documents.manuscript.tiles import NoPictureError

_COMMENT, _BITMAP = 70, 81
# The records of an EMF that draw lines, shapes, text or further bitmaps.
_DRAWING = {*range(2, 9), *range(42, 48), *range(54, 57), *range(62, 65), 77, 78, 79, 80, *range(83, 93), 114, 116}
_BITMAP_PLACES = struct.Struct("<48x4I")
MAX_PIXELS = 50_000_000


def unwrap(metafile: bytes, folder: Path) -> Path:
    """A PDF or PNG file in the folder."""
    records = list(_records(metafile))
    pdf = next((body for kind, body in records if kind == _COMMENT and b"%PDF-" in body[:256]), None)
    if pdf:
        (folder / "graphic.pdf").write_bytes(pdf[pdf.index(b"%PDF-") :])
        return folder / "graphic.pdf"
    bitmaps = [body for kind, body in records if kind == _BITMAP and len(body) > _BITMAP_PLACES.size]
    if len(bitmaps) == 1 and not any(kind in _DRAWING for kind, _ in records):
        header, header_size, bits, bits_size = _BITMAP_PLACES.unpack_from(bitmaps[0])
        stored = bitmaps[0][header : header + header_size] + bitmaps[0][bits : bits + bits_size]
        with (
            suppress(OSError, ValueError, Image.DecompressionBombError),
            Image.open(io.BytesIO(stored), formats=["DIB"]) as image,
        ):
            if image.width * image.height <= MAX_PIXELS:
                image.convert("RGB").save(folder / "graphic.png", compress_level=1)
                return folder / "graphic.png"
    raise NoPictureError("its picture is a Windows metafile, which only Office can draw")


def _records(metafile: bytes) -> Iterator[tuple[int, bytes]]:
    start = 0 if metafile[40:44] == b" EMF" else len(metafile)
    while start + 8 <= len(metafile):
        kind, size = struct.unpack_from("<2I", metafile, start)
        yield kind, metafile[start : start + size]
        start += max(8, size)
