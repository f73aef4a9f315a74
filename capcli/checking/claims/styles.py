"""Claims of how a series is drawn: its colour, its dashes and its marker."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from capcli.checking.claims.clauses import Clause, Contradiction
from capcli.checking.claims.names import Mention, Role
from capcli.checking.facts.colours import COLOUR_WORDS, colour_name, may_be_called
from capcli.checking.facts.subjects import CHARTS
from capcli.panel import Panel, Series

# Writers call any broken line dashed, and short dashes dots.
DASHES = {"solid": "solid", "continuous": "solid", "unbroken": "solid", "dashed": "broken", "dotted": "broken"}
DASHES |= {"broken": "broken", "dash-dotted": "broken", "dash-dot": "broken", "dashdot": "broken"}
MARKERS = {"circle": "circle", "square": "square diamond", "triangle": "triangle", "diamond": "diamond square"}
_FILLED = {("bar", "histogram"): "bars", ("box",): "boxes", ("histogram",): "histogram"}
_TONE = r"light|dark|pale|bright|deep|thick|thin|bold|filled|open|empty|hollow|closed"
_STYLE = rf"(?:{'|'.join(sorted([*COLOUR_WORDS, *DASHES], key=len, reverse=True))}|(?:{'|'.join(MARKERS)})s)\b"
_MARK = (
    r"(?:lines?|curves?|traces?|bars?|columns?|segments?|slices?|wedges?|dots?|points?|markers?|symbols?"
    r"|boxes|histograms?|ones?|series|colou?r(?:ed)?)\b"
)
_JOINED = rf"(?:,? |-|/| with |(?<=dashed| solid|dotted) and (?!{'|'.join(DASHES)}))"
_LOOK = re.compile(rf"\b(?:(?:{_TONE})[ -])*{_STYLE}(?:{_JOINED}(?:(?:{_TONE})[ -])*{_STYLE})*(?: {_MARK})?")
# Something drawn beside the series.
_OTHER_MARK = re.compile(
    r"[ -](?:\w+ )?(?:arrow|box\b|star|asterisk|shad|area|region|band|error|vertical|horizontal|fit|mean|median|outline"
    r"|ellips|rectangle|background|frame|text|number|cross|contour|cell|state|phase|light|channel)"
)
_SHOWN = (
    r"(?:drawn|shown|plotted|marked|depicted|indicated|displayed|represented|denoted|colou?red|given|rendered|shaded"
    r"|traced|filled|highlighted|appears?)"
)
_NOUN = r"(?: (?!and\b|or\b|vs\b|versus\b|than\b|to\b|against\b|while\b|from\b|in\b|is\b|are\b)[a-z-]+){0,2}?"
_AFTER_NAME = re.compile(
    rf"(?:'s)?{_NOUN}(?: ?[(\[](?:{_SHOWN} )?(?:in |the |as )?|,?(?: (?:which )?(?:is|are))?(?: {_SHOWN})?"
    r" (?:in|as|by|with)(?: an?| the)? "
    rf"| (?:is|are|uses?|has|have|corresponds? to)(?: {_SHOWN})?(?: the| an?)? |: | ?= ?)"
)
_BEFORE_NAME = re.compile(
    r"(?:(?::| ?=| for| of| ?\(|,? (?:is|are|shows?|represents?|denotes?|indicates?|marks?|depicts?|gives?|traces?"
    r"|(?:corresponds?|refers?|belongs?) to|stands? for|tracks?|(?:is|are) (?:used )?for))"
    r"(?: the| [a-z]+ (?:given|on|with|for|from|of|in|under|receiving|treated with)(?: the)?)?)? ?"
)


def style_claims(sentence: Clause, panels: Sequence[Panel]) -> Iterator[Contradiction]:
    """Of a whole sentence, since a key runs across its clauses."""
    names = [each for each in sentence.mentions if each.name.role is Role.SERIES and not each.name.text.isdecimal()]
    looks = [each for each in _LOOK.finditer(sentence.pattern) if not _OTHER_MARK.match(sentence.pattern, each.end())]
    if not names:
        yield from _lone_colour(sentence, looks)
    if "respectively" in sentence.pattern:
        # "red, blue and black" reads as two looks.
        looks = looks if len(looks) == len(names) else list(re.finditer(rf"\b{_STYLE}", sentence.pattern))
        pairs = [(look, [name]) for look, name in zip(looks, names, strict=False) if len(looks) == len(names)]
    else:
        pairs = [(look, _owners(sentence, look, names)) for look in looks]
    for look, owners in pairs:
        faults = [_fault(look[0], each.name.text, panels) for each in owners]
        if faults and all(faults) and not re.search(r"\bnot\b", sentence.pattern[owners[0].end : look.start()]):
            start, end = min(look.start(), owners[0].start), max(look.end(), owners[0].end)
            end += (
                sentence.text[start:end].count("(") > sentence.text[start:end].count(")")
                and sentence.text[end:][:1] == ")"
            )
            yield Contradiction(sentence.text[start:end], str(faults[0]), is_detail=True)


def _lone_colour(sentence: Clause, looks: Sequence[re.Match[str]]) -> Iterator[Contradiction]:
    """Bars or boxes of a colour that none of the figure's has."""
    for look, (kinds, noun) in product(looks, _FILLED.items()):
        meant = [each for each in sentence.panels if each.kind in kinds]
        is_read = all(each.kind in CHARTS for each in sentence.panels) and all(each.complete for each in meant)
        colours = [series.colour for each in meant for series in each.series]
        said = COLOUR_WORDS.intersection(re.findall(_STYLE, look[0])) - {"black", "grey", "gray"}
        colour = colours[0] if is_read and len(colours) == 1 else None
        if colour and said and look[0].endswith(noun) and not said & may_be_called(colour):
            claim = sentence.text[look.start() : look.end()]
            yield Contradiction(claim, f"they are {colour_name(colour)}", is_detail=True)


def _owners(sentence: Clause, look: re.Match[str], names: Sequence[Mention]) -> list[Mention]:
    """The name before it, the name after it, or both where the wording leaves that open."""
    pattern = sentence.pattern
    before = [each for each in names if each.end <= look.start()][-1:]
    after = [each for each in names if each.start >= look.end()][:1]
    # "A (red) and B" has one owner, and "A and B (red and blue)" is left to "respectively".
    if re.match(
        rf" (?:and|or|vs\.?) (?:the )?(?:(?:{_TONE}) )?{_STYLE}(?! (?:{_MARK} )?(?:for|is|are)\b)",
        pattern[look.end() :],
    ):
        return []
    if re.search(rf"{_STYLE}(?: {_MARK})? (?:and|or) (?:the )?$", pattern[: look.start()]):
        return []
    owners = [each for each in before if _AFTER_NAME.fullmatch(pattern, each.end, look.start())]
    owners += [each for each in after if _BEFORE_NAME.fullmatch(pattern, look.end(), each.start)]
    # In "red, A; blue, B" only a comma binds them, so either neighbour may be meant.
    loose = [each for each in before if re.fullmatch(r"(?: [a-z]+)?(?:,| [-–]) ", pattern[each.end : look.start()])]
    loose += [each for each in after if pattern[look.end() : each.start] in (", ", " - ", " – ", ") ")]
    # "with A (red)" and "the mean of A (black)" may give the look of something else.
    is_part = before and re.search(
        r"\b(?:fit|mean|median|average|without|bound|vs\.?|minus)(?: \w+){0,2} $", pattern[: before[0].start]
    )
    return [] if is_part else [*owners, *loose] if owners or ";" in pattern else []


def _fault(look: str, name: str, panels: Sequence[Panel]) -> str | None:
    said = re.findall(_STYLE, look)
    own = [(series, panel) for panel in panels for series in panel.series if series.name == name]
    is_of_lines = any(each in DASHES for each in said)
    faults = [_differs(said, series, panel) for series, panel in own if panel.kind == "line" or not is_of_lines]
    return f"{name} is {faults[0]}" if faults and all(faults) else None


def _differs(said: Sequence[str], series: Series, panel: Panel) -> str | None:
    colours = COLOUR_WORDS.intersection(said)
    if colours and series.colour and not colours & may_be_called(series.colour):
        return colour_name(series.colour)
    # Where the legend has not all the lines, dashes and markers often say something else, such as train and test.
    if not (all(each.name for each in panel.series) and panel.complete):
        return None
    dashes = {DASHES[each] for each in said if each in DASHES}
    if dashes and series.dashes and panel.kind == "line" and DASHES[series.dashes] not in dashes:
        return (
            f"a {series.dashes} line"
            if not re.search(r"solid (?:\w+ )?(?:circle|square|triangle|dot|diamond)", " ".join(said))
            else None
        )
    if dashes and series.dashes in ("dashed", "dotted") and series.dashes not in said and panel.kind == "line":
        is_anothers = any(each.dashes in said for each in panel.series if each.dashes)
        return f"a {series.dashes} line" if is_anothers else None
    markers = {shape for each in said for shape in MARKERS.get(each.removesuffix("s"), "").split()}
    return (
        f"drawn with {series.marker}s"
        if markers and series.marker in MARKERS and series.marker not in markers
        else None
    )
