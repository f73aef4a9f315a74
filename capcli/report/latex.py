"""A record's text for a LaTeX source."""

import unicodedata

from capcli.report.terminal import printable
from capcli.text.latex import TRANSLATIONS as TRANSLATIONS
from capcli.text.latex import latex_character


def latex_text(text: str) -> str:
    return "".join(map(latex_character, unicodedata.normalize("NFC", printable(text))))
