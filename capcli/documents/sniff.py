"""Tell what a file is from its first bytes, and say plainly why it cannot be read."""

import re
import stat
import zipfile
from enum import Enum, auto
from pathlib import Path

from capcli.documents import limits
from capcli.errors import InputError

LATEX_SUFFIXES = frozenset({".tex", ".ltx", ".latex"})
WORD_SUFFIXES = frozenset({".docx", ".docm"})
PREAMBLE_BYTES = 65_536  # templates put pages of comments before their class
HEAD_BYTES = 2_048  # a PDF's header may come after up to 1,024 bytes of junk
_IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP|II[*+]\x00|MM\x00[*+]", re.DOTALL)
_HTML = re.compile(rb"(?i)<(?:!doctype html|html|head|body|script|meta|title|div|h1)\b")
_MAIN_FILE = re.compile(rb"(?:^|[\r\n])[^%\r\n]*\\document(?:class|style)(?![^{]*\{(?:subfiles|standalone)\})")
_AS_PDF = "save or export it as a PDF"
_OLE = b"\xd0\xcf\x11\xe0"
_BY_START = {
    rb"(?s)(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*+>\s*+)*+<svg\b": (
        "an SVG drawing: convert it with `rsvg-convert -f pdf -o figure.pdf figure.svg`, or export it as a PDF or PNG"
    ),
    rb"%!PS|\xc5\xd0\xd3\xc6": "PostScript: convert it with `epstopdf` or `ps2pdf`",
    rb"\{\\rtf": "an RTF document: save it as .docx",
    rb"....ftyp(?:hei|mif1|avif)": "a HEIC or AVIF image: save it as PNG or JPEG",
    rb"\x1f\x8b": "a compressed archive: unpack it, and name the PDF or the main .tex file in it",
}
_BY_SUFFIX = {
    ".svg": next(iter(_BY_START.values())),
    ".ipynb": "a Jupyter notebook: convert it with `jupyter nbconvert --to latex` or `--to pdf`",
    ".typ": "a Typst source: convert it with `typst compile`",
    ".lyx": "a LyX document: export it as LaTeX or as a PDF",
    ".pages": "a Pages document: export it as .docx or as a PDF",
    ".epub": "an EPUB book: convert it with `pandoc book.epub -o book.docx`",
    **dict.fromkeys((".md", ".qmd", ".rmd"), "Markdown: convert it to .docx with pandoc or Quarto"),
    **dict.fromkeys((".odt", ".fodt"), "an OpenDocument text: convert it with `soffice --convert-to docx`"),
    **dict.fromkeys((".ppt", ".pptx", ".odp", ".key"), f"a presentation: {_AS_PDF}"),
    **dict.fromkeys((".xls", ".xlsx", ".ods"), f"a workbook: {_AS_PDF}"),
    **dict.fromkeys((".emf", ".wmf"), "a Windows metafile: export it as a PDF or PNG"),
    **dict.fromkeys((".bib", ".cls", ".sty"), "a part of a LaTeX project: name its main .tex file"),
}


class Format(Enum):
    PDF = auto()
    IMAGE = auto()
    LATEX = auto()
    WORD = auto()


def format_of(source: str) -> Format:
    """By the file's content, but for LaTeX, which has no mark of its own. Anything else is refused."""
    head, suffix = _head(source), Path(source).suffix.lower()
    if not head:
        raise InputError(source, "the file is empty")
    if _IMAGE.match(head):
        return Format.IMAGE
    if head.startswith(b"PK\x03\x04"):
        return _zipped(source, suffix)
    if suffix in LATEX_SUFFIXES and not head.startswith((b"%PDF-", _OLE)):
        return Format.LATEX
    if b"%PDF-" in head:
        return Format.PDF
    raise InputError(source, _refusal(head, suffix))


def is_image(source: str) -> bool:
    """False for a document. Anything else is refused."""
    return format_of(source) is Format.IMAGE


def is_whole_source(path: Path) -> bool:
    """For a folder's search: not a LaTeX file that another includes, nor the lock that Word keeps beside a file."""
    if path.suffix.lower() in WORD_SUFFIXES:
        return not path.name.startswith("~$")
    try:
        return bool(_MAIN_FILE.search(_head(str(path), PREAMBLE_BYTES)))
    except (InputError, limits.PastLimitError):
        return True


def _zipped(source: str, suffix: str) -> Format:
    try:
        with zipfile.ZipFile(source) as archive:
            if any(name.startswith("word/") for name in archive.namelist()):
                return Format.WORD
    except (zipfile.BadZipFile, NotImplementedError):
        raise InputError(source, "the Word file or zip archive is damaged or incomplete") from None
    kind = _BY_SUFFIX.get(suffix, "a zip archive: unpack it, and name the PDF or the main .tex file in it")
    raise InputError(source, f"this is {kind}")


def _refusal(head: bytes, suffix: str) -> str:
    kind = next((kind for start, kind in _BY_START.items() if re.match(start, head)), _BY_SUFFIX.get(suffix))
    if kind:
        return f"this is {kind}"
    if head.startswith(_OLE):
        if suffix in WORD_SUFFIXES:
            return "the Word file is locked by a password, or is an older .doc: save it as .docx without a password"
        return "this is an older Word file (.doc): save it as .docx, or convert it with `soffice --convert-to docx`"
    if _HTML.search(head.replace(b"\x00", b"")):
        return "this is an HTML page, not a PDF: the download may have led to a sign-in page"
    if _MAIN_FILE.search(head):
        return "this is LaTeX, which is read only from a file whose name ends in .tex"
    return "the file is damaged, or is not a PDF, PNG, JPEG, WebP, TIFF, LaTeX or Word file"


def _head(source: str, size: int = HEAD_BYTES) -> bytes:
    path = Path(source)
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(source, "this is a folder, not a file" if path.is_dir() else "not a regular file")
        limits.check_limit(status.st_size, limits.MAX_FILE_BYTES, "bytes")
        with path.open("rb") as file:
            return file.read(size)
    except FileNotFoundError:
        raise InputError(source, "no such file") from None
    except OSError as error:
        raise InputError(source, f"the file cannot be read ({(error.strerror or 'unknown cause').lower()})") from None
