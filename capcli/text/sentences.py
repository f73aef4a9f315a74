"""Cut text into sentences."""

import re

from capcli.text.scripts import UNSPACED

_ABBREVIATIONS = (
    r"figs?|abb|afb|rys|ryc|obr|рис|мал|табл|fot|pic|eqs?|eqns?|refs?|secs?|sect|tabs?|algs?|apps?|chap|ch|thm|def|prop|lem|cor"
    r"|suppl?|al|cf|vs|viz|resp|approx|ca|nos?|nr|vol|pp?|dr|prof|st|spp?|e\.\s?g|i\.\s?e|w\.r\.t|i\.i\.d|s\.t"
    r"|vgl|bzw|z\.\s?b|d\.\s?h|s"
)
_STOP = re.compile(
    r"[.!?؟۔।][\"'”’)\]]*(?:(?<=[a-z)]\.)\d{1,3}(?:[,–]\d{1,3})*)?\s+(?=[\"“‘(\[<〈¿¡]?(?P<next>\w))"
    # Chinese and Japanese put no space after a stop, and some journals print a Latin one.
    rf"|(?:[。｡！？]+|．(?!\d)|(?<=[{UNSPACED})\]）])[.!?](?=[{UNSPACED}]))[”’」』）)]*\s*(?=\S)"
)
_INITIAL = re.compile(r"(?:^|[\s(.])[A-Z]\.\Z")
_ABBREVIATED = re.compile(rf"(?i)(?<![\w.])(?<!\d )(?:{_ABBREVIATIONS})\.\Z|\bfigs?\.\Z|\babb\.\Z")
_NAMED_PART = re.compile(r"(?i)(?:appendix|section|panel|table|model|group|type|case|and|\d) [A-Z]\.\Z")


def sentences(text: str) -> list[str]:
    """The sentences of a paragraph, each exactly as it stands there."""
    found, start = [], 0
    for stop in _STOP.finditer(text):
        before = text[max(0, stop.start() - 16) : stop.start() + 1]
        initial = _INITIAL.search(before) and not _NAMED_PART.search(before)
        shortened = stop[0][1:2].isspace() and (initial or _ABBREVIATED.search(before))
        if not ((stop["next"] or "").islower() or shortened):
            found.append(text[start : stop.end()].strip())
            start = stop.end()
    return [*found, text[start:].strip()] if text[start:].strip() else found
