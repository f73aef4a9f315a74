"""Name a document by its content."""

from pathlib import Path

from capcli.records import document_id

LATEX_SUFFIXES = frozenset({".tex", ".ltx", ".latex"})


def includes_other_files(path: Path) -> bool:
    """Whether the document can change while this file does not."""
    return path.suffix.lower() in LATEX_SUFFIXES


def identify_document(path: Path) -> str:
    return document_id(path)
