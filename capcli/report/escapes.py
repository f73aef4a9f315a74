"""Keep a document's text from being run by a spreadsheet, or read as Markdown."""

import re

from capcli.report.terminal import printable

_FORMULA = r"'*\s*[=+\-@＝＋－＠]"


def spreadsheet_cell(value: object) -> object:
    """A spreadsheet runs a cell that starts like a formula."""
    return re.sub(rf"^(?={_FORMULA})", "'", printable(value)) if isinstance(value, str) else value


def from_spreadsheet_cell(text: str) -> str:
    """Some spreadsheets save the apostrophe that `spreadsheet_cell` has added, and some do not."""
    return re.sub(rf"^'(?={_FORMULA})", "", text)


def markdown_text(text: str) -> str:
    """For within a line. Escapes the marks of Markdown and HTML, and what GitHub makes links and formulas of."""
    return re.sub(r"[\\`*_\[\]<>|&~$@#!]|:(?=\S)|(?<=www)\.", r"\\\g<0>", printable(text))
