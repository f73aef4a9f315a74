"""The words that compare, and which end of an axis each of them points to."""

import re
from typing import NamedTuple

from capcli.checking.claims.quantities import good_end


class Scale(NamedTuple):
    more: str
    less: str
    title: str = ""
    """What an axis's title must have for the words to be about it."""


_TIME = r"time|latency|duration|wait|delay|\((?:s|ms|min)\)"
_SCALES = (
    Scale(
        r"higher|highest|greater|greatest|larger|largest|bigger|biggest|more|most|above|exceed(?:s|ed)?|tops"
        r"|outweighs?|outnumbers?|outgrows?|outstrips?",
        r"lower|lowest|smaller|smallest|less|least|fewer|fewest|below|beneath",
    ),
    Scale("longer|longest", "shorter|shortest", rf"{_TIME}|length"),
    Scale("slower|slowest", "faster|fastest|quicker|quickest", _TIME),
    Scale("faster|fastest", "slower|slowest", r"speed|throughput|velocity|per second|/s\b"),
    Scale("stronger|strongest", "weaker|weakest", "strength|intensity|absorb|signal|fold|stress"),
    Scale("heavier|heaviest", "lighter|lightest", "weight|mass"),
    Scale("denser|densest", "sparser|sparsest", "density"),
    Scale("wetter|wettest", "drier|driest", "moisture|rain|humid|precip"),
    Scale("richer|richest", "poorer|poorest", "richness|income|wealth"),
    Scale("taller|tallest", "shorter|shortest", "height"),
    Scale("costlier|costliest|(?:more|most) expensive", "cheaper|cheapest", "cost|price"),
    Scale("warmer|warmest|hotter|hottest", "colder|coldest|cooler|coolest", "temperature"),
)
_GOOD = (
    r"better|best|(?:more|most) accurate\w*|outperform\w*|beats?|beating|surpass\w*|superior to|ahead of|wins?"
    r"|improves (?:up)?on|ranks first|leads(?! to)|dominates"
)
_BAD = (
    r"worse|worst|(?:less|least) accurate\w*|(?:outperformed|beaten|surpassed) by|underperforms?|inferior to|trails?"
    r"|(?:lags? )?behind|ranks last"
)
COMPARING = re.compile(rf"\b(?:{_BAD}|{_GOOD}|{'|'.join(f'{each.more}|{each.less}' for each in _SCALES)})\b")
_EXTREME = re.compile(r".*(?:est|most|least|best|worst|first|last|wins?|leads)(?: accurate\w*| expensive)?")
_WITHOUT_THAN = re.compile(
    r"above|below|beneath|exceed|top|out|beat|surpass|superior|inferior|ahead|improves|dominat|under|trail|lag"
    r"|behind"
)


def is_extreme(word: str) -> bool:
    return bool(_EXTREME.fullmatch(word))


def needs_than(word: str) -> bool:
    return not (is_extreme(word) or _WITHOUT_THAN.match(word))


def _judges(word: str) -> bool:
    """Whether it says good or bad, not high or low."""
    return bool(re.fullmatch(f"{_GOOD}|{_BAD}", word))


def sign_of(word: str, title: str | None) -> int | None:
    """1 if it means higher on an axis of that title, -1 if lower, and None if it may be about something else."""
    if _judges(word):
        good = good_end(title)
        return good and (-good if re.fullmatch(_BAD, word) else good)
    for scale in _SCALES:
        if re.fullmatch(f"{scale.more}|{scale.less}", word) and re.search(scale.title, title or "", re.IGNORECASE):
            return 1 if re.fullmatch(scale.more, word) else -1
    return None
