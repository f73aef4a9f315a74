"""Put together alt text from what can be checked. A small model's counts, colours and trends are mostly false."""

import re
from collections.abc import Iterable, Sequence

from capcli.captioning.kinds import FAMILIES, Look
from capcli.captioning.revising.evidence import backing
from capcli.records import Figure
from capcli.text.labels import is_placeholder
from capcli.text.sentences import sentences
from capcli.text.terms import stems
from capcli.text.words import one_line, words

MAX_LABELS = 10
# Screen readers give no way to skim.
MAX_LABEL_LETTERS = 200
_LAYOUT = r"(?:(?:\w+ )?(?:grids?|rows?|columns?) of )?"
_SUBJECT = re.compile(
    rf"{_LAYOUT}(?P<kind>[\w -]+?) of (?P<subject>.+?)(?:,? (?:with|each|which|where)\b.*|[:;.]?|[:;] .*)",
    re.IGNORECASE,
)
_AXES = re.compile(r"(?P<vertical>.+) against (?P<horizontal>.+?)(?:,? for .+)?")
_WORD = re.compile(r"[^\W\d_]{3}")
_PANEL = re.compile(r"\(\s?[a-z]\s?\) ?")


def alt_text(draft: str, look: Look, figure: Figure, inputs: str) -> str:
    """The kind of figure, the draft's subject if the figure's text or its caption bears it out, and the labels."""
    inner = list(map(one_line, figure.ocr)) if "O" in inputs else []
    caption = one_line(figure.original_caption or "")
    said = sentences(caption) if not is_placeholder(caption) else figure.mentions if "M" in inputs else ()
    subject, labels = _subject(draft, look, inner, said), _labels(inner)
    opening = f"{look.name} of {subject}." if subject else f"{look.name}."
    return f"{opening} Labels include: {'; '.join(labels)}." if labels else opening


def _subject(draft: str, look: Look, inner: Sequence[str], said: Iterable[str]) -> str | None:
    match = _SUBJECT.fullmatch((sentences(draft) or [""])[0])
    is_chart = look.kinds[0] in ("chart", *FAMILIES["chart"])
    if not match or len(look.kinds) > 1 or is_chart != bool(re.search(r"chart|plot|histogram|curve", match["kind"])):
        return None
    if axes := _AXES.fullmatch(match["subject"]):
        # The inner text runs from top to bottom, so the vertical axis is named first.
        vertical, horizontal = (_place(axes[each], inner) for each in ("vertical", "horizontal"))
        is_borne_out = vertical is not None and horizontal is not None and vertical < horizontal
        return f"{axes['vertical']} against {axes['horizontal']}" if is_borne_out else None
    return match["subject"] if backing(match["subject"], map(stems, said)) == 1 else None


def _place(name: str, inner: Sequence[str]) -> int | None:
    return next((place for place, line in enumerate(inner) if stems(name) == stems(line) != set()), None)


def _labels(inner: Sequence[str]) -> list[str]:
    """In the figure's order, without tick numbers and formulas."""
    # In a figure with Latin labels, a line of ideographs is what OCR makes of plot markers.
    latin = [line for line in inner if re.search("[A-Za-z]{3}", line)]
    inner = latin if 2 * len(latin) > sum(bool(_WORD.search(line)) for line in inner) else inner
    found: dict[str, str] = {}
    for piece in (each.strip(" .,:;") for line in inner for each in _PANEL.split(line)):
        is_worded = _WORD.search(piece) and 2 * sum(map(str.isalpha, piece)) > len(piece)
        has_room = len(found) < MAX_LABELS and sum(map(len, (*found.values(), piece))) <= MAX_LABEL_LETTERS
        if is_worded and has_room:
            found.setdefault("".join(words(piece)), piece)
    return list(found.values())
