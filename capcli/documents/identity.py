"""Name a document by its content, with that of the other files that it is read from."""

import hashlib
from contextlib import suppress
from pathlib import Path

from capcli.documents.limits import PastLimitError
from capcli.documents.sniff import LATEX_SUFFIXES as LATEX_SUFFIXES
from capcli.documents.sniff import WORD_SUFFIXES, Format, format_of
from capcli.errors import InputError
from capcli.records import document_id


def includes_other_files(path: Path) -> bool:
    """Whether the document can change while this file does not."""
    return path.suffix.lower() in LATEX_SUFFIXES | WORD_SUFFIXES


def identify_document(path: Path) -> str:
    """A file that cannot be read is named by its own bytes, and its reading then says why."""
    with suppress(InputError, PastLimitError, RecursionError):
        found = format_of(str(path)) if includes_other_files(path) else None
        if found is Format.LATEX:
            from capcli.documents.latex.reading import Reading

            return Reading(path).identity()
        if found is Format.WORD and (pdf := pdf_beside(path)):
            return hashlib.sha256(f"{document_id(path)} {document_id(pdf)}".encode()).hexdigest()[:16]
    return document_id(path)


def pdf_beside(path: Path) -> Path | None:
    """What a Word file was exported to."""
    pdf = path.with_suffix(".pdf")
    return pdf if pdf != path and pdf.is_file() and not pdf.is_symlink() else None
