"""Tell what a file is from its first bytes, and say plainly why it cannot be read."""

import re
import stat
from pathlib import Path

from capcli.documents import limits
from capcli.errors import InputError

HEAD_BYTES = 2_048  # a PDF's header may come after up to 1,024 bytes of junk
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP|II[*+]\x00|MM\x00[*+]", re.DOTALL)
_HTML = re.compile(rb"(?i)<(?:!doctype html|html|head|body|script|meta|title|div|h1)\b")


def is_image(source: str) -> bool:
    """True for an image and False for a PDF. Anything else is refused."""
    head = _head(source)
    if not head:
        raise InputError(source, "the file is empty")
    if _IMAGE.match(head):
        return True
    if b"%PDF-" in head:
        return False
    if _HTML.search(head.replace(b"\x00", b"")):
        raise InputError(source, "this is an HTML page, not a PDF: the download may have led to a sign-in page")
    raise InputError(source, "the file is damaged, or is not a PDF, PNG, JPEG, WebP or TIFF")


def _head(source: str) -> bytes:
    path = Path(source)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(source, "this is a folder, not a file" if path.is_dir() else "not a regular file")
        limits.check_limit(status.st_size, limits.MAX_FILE_BYTES, "bytes")
        with path.open("rb") as file:
            return file.read(HEAD_BYTES)
    except FileNotFoundError:
        raise InputError(source, "no such file") from None
    except OSError as error:
        raise InputError(source, f"the file cannot be read ({(error.strerror or 'unknown cause').lower()})") from None
