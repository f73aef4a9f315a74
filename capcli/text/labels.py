"""Figure labels: at the start of a caption, and where the text cites them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_FIGURE_WORDS = (
    r"fig(?:ures?|uras?|uren|uur|urer|ur|s)?|abb(?:ildung(?:en)?)?|bild(?:er)?|afb(?:eelding(?:en)?)?"
    r"|rys(?:un(?:ek|k\w{1,3}))?|ryc(?:in\w{1,3})?|obr(?:[áa]z(?:ek|ok|k\w{1,3}))?|kuv(?:a|assa|io|iossa)|slik[aei]"
    r"|рис(?:ун(?:ок|к\w{1,3}))?|фиг(?:ура)?|σχήμα|εικόνα|[şs]ekil|joonis|illustrations?|ilustraci[óo]n|gr[áa]fic[oa]"
    r"|graphique|exhibit|chart|scheme|plate"
)
_OWN_SERIES = ("scheme", "plate", "chart", "exhibit")
"""Papers number these apart from their figures, so Scheme 1 is not Figure 1."""
_SERIES = (
    r"(?P<supplement>supp(?:l(?:ement(?:ary|al)?)?)?\.?|supporting(?:\s+information)?|SI|online|ergänzende)"
    r"|(?P<extended>extended\s+data)|(?P<appendix>appendix)"
)
_SUPPLEMENT_AFTER = r"suppl[ée]mentaire|s[u]pp?lementa(?:ria|re|r)"
_NUMBER = r"(?-i:(?:[A-Z]{1,2}[.\-]?|S )?\d{1,3}(?:\.\d{1,3}){0,2}(?!\d)|[IVX]{1,5}(?:[.\-]\d{1,2})?(?![\w]))"
_NAME = rf"(?:(?:{_SERIES})\s*)?(?P<word>{_FIGURE_WORDS})(?:\s+(?P<after>{_SUPPLEMENT_AFTER}))?\s?\.?\s*"
_SEPARATOR = r"\s*(?P<separator>[:.|–—\-‒―−•·∣│]+)?\s*(?:[–—]\s+)?"
_LABEL = re.compile(
    rf"[\s*_#◂▸◀▶►◄■]*{_NAME}(?P<number>{_NUMBER}(?:[-–]\d{{1,2}}(?!\d))?)"
    rf"(?:\s?[—–-]\s?figure supplement (?P<child>\d+))?(?P<panel>[a-z](?=[.:]))?(?!\w(?<![A-Z])|\w[^a-z])"
    rf"{_SEPARATOR}(?:\*\*{_SEPARATOR.replace('?P<separator>', '')})?",
    re.IGNORECASE,
)
_NUMBER_FIRST = r"(?P<number>S\d{1,3}(?= Fig)|\d{1,3}(?=\. ábra| pav\.))\.? (?:Fig(?:ure)?\b|ábr\w+|pav)"
_LABEL_NUMBER_FIRST = re.compile(rf"\s*{_NUMBER_FIRST}{_SEPARATOR}")
_CITATION = re.compile(rf"(?<![^\W\d]){_NAME}[(\[]?(?=[A-Z\d])|\b(?-i:{_NUMBER_FIRST})", re.IGNORECASE)
_PANELS = r"(?:\s?\((?:[a-z]|[ivx]+)(?:\s?[,–-]\s?[a-z])*\)|\.?[a-z]{1,2}\d?\b(?:\s?[,–-]\s?[a-z]\b(?! [a-z]{3}))*)*"
_CITED = re.compile(rf"(?P<number>{_NUMBER}){_PANELS}(?:\s\((?:left|right|top|bottom|middle)\))?", re.IGNORECASE)
_LINK = re.compile(
    r"\s*(?:(?P<range>[-–—−‐‑~]+|(?:to|through|bis|à|a|al|tot|till|do)\b)"
    r"|(?P<conjunction>,?\s*(?:&|(?:and|or|und|et|y|e|en|och|og|i|и)\b))|,)\s*"
)
_ELSEWHERE = re.compile(
    r"\s?[—–-]\s?(?:figure supplement|source data)"
    r"|,? (?:of|in|from) (?:\[\d|[Rr]efs?\b|(?:the )?(?:[Ss]upplement|[Ss]upporting)"
    r"|[A-Z][\w-]+(?: et al|(?: (?:and|&) [A-Z][\w-]+)?,? [(\[](?:19|20)\d\d)|\([A-Z][\w-]+ (?:et al|&|and))"
)
_IN_SUPPLEMENT = re.compile(r"supplement(?!\s\d)|supporting", re.IGNORECASE)
_AFTER_LAST_ITEM = re.compile(r"\s*(?:$|[).,;:\]]|and\b|&)")
_OTHER_FLOAT = re.compile(
    r"(?i:(?:supplementa\w+ )?(?:tab(?:le|elle|leau|la|ella|el|ela|ell|ulka)?|таблица|algorithm|listing))"
    rf"\.?\s*{_NUMBER}\s*(?:$|[:.|–—-]|(?=[A-ZÀ-Þ(]))"
)
_PLACEHOLDER = re.compile(
    r"(?:to ?do|tbd|tba|tbc|fixme|x{3,}|lorem ipsum|placeholder)\b.*"
    r"|(?:(?:insert|add|write|enter|type|your|my|this is|an?|the|some|example|sample|short|figure|image) )*"
    r"(?:caption|legend|title|description)(?: (?:text|goes|here|needed|missing|to come|to follow))*"
    r"|untitled|none|n a|no caption|text|test|fig|figure|image|to be \w+|coming soon"
)
_WORD_START = re.compile(
    r"fi[g\u00ad]|ab[b\u00ad]|bild|afb|ry[sc]|obr|kuv|slik|рис|фиг|σχή|εικ|ekil|joon|il+ustra|gr[áa]fic|graphiq"
    r"|exhibit|chart|scheme|plate|ábr|pav"
)
LONGEST_RANGE = 30


class Label(NamedTuple):
    """A label at the start of a text."""

    number: str
    """As the record gives it: "3", "2.4", "S1"."""
    key: str
    """What citations of it come to, however they spell it."""
    word: str
    separator: str
    rest: str


@lru_cache(maxsize=4096)  # every layout step asks about the same lines
def parse_label(text: str) -> Label | None:
    """The label that `text` starts with, if any."""
    match = _LABEL.match(text) or _LABEL_NUMBER_FIRST.match(text)
    if not match:
        return None
    parts = match.groupdict()
    number = _in_series(match["number"], match) + (f"-S{parts['child']}" if parts.get("child") else "")
    word = (parts.get("word") or "fig").casefold()
    printed = number + (parts.get("panel") or "")
    return Label(printed, _key(number, word), word, match["separator"] or "", text[match.end() :].strip())


def strip_label(caption: str) -> str:
    """A caption without its leading "Figure 3:". A sentence such as "Figure 3 shows ..." is left whole."""
    label = parse_label(caption)
    if label is None or (not label.separator and reads_on(label.rest)):
        return caption.strip()
    return label.rest


def reads_on(rest: str) -> bool:
    """Whether the words after a label go on with a sentence that the label began."""
    return bool(re.match(r"[,;)\]]|(?:\([a-z]\)\s*)?(?:[a-zà-ÿа-я]{2,}\b(?!-)|&)", rest))


def is_placeholder(caption: str | None) -> bool:
    """Whether a caption is missing, or only stands in for one."""
    words = " ".join(re.findall(r"[^\W_]+", strip_label(caption or "").casefold()))
    return not re.search(r"[^\W\d]{2}", words) or bool(_PLACEHOLDER.fullmatch(words))


def starts_other_float(text: str) -> bool:
    """Whether `text` starts like the caption of a table, an algorithm or a listing."""
    return bool(_OTHER_FLOAT.match(text))


def may_cite(lines: Iterable[str]) -> bool:
    """A quick test that spares most paragraphs the search for citations."""
    return bool(_WORD_START.search(" ".join(lines).lower()))


def cited_keys(text: str) -> set[str]:
    """The keys of the figures of this paper that `text` cites, with lists and ranges spelled out."""
    keys: set[str] = set()
    for citation in _CITATION.finditer(text):
        if citation["number"]:
            keys.add(citation["number"])
            continue
        word = citation["word"].casefold()
        numbers, end = _cited_numbers(text, citation.end(), plural=word.endswith(("s", "en", "er")))
        if elsewhere := _ELSEWHERE.match(text, end):
            in_supplement = _IN_SUPPLEMENT.search(elsewhere[0]) and "figure" not in elsewhere[0]
            numbers = ["S" + number.removeprefix("S") for number in numbers] if in_supplement else []
        keys.update(_key(_in_series(number, citation), word) for number in numbers)
    return keys


def _cited_numbers(text: str, start: int, *, plural: bool) -> tuple[list[str], int]:
    item = _CITED.match(text, start)
    if not item:
        return [], start
    numbers, end = [item["number"]], item.end()
    while (link := _LINK.match(text, end)) and (item := _CITED.match(text, link.end())):
        # In "Fig. 10, 3 of the stations" the 3 is a count. After a singular, a list has to look like one.
        sure = plural or link["conjunction"] or (link["range"] and not link["range"].isalpha())
        if text.startswith("%", item.end()) or not (sure or _AFTER_LAST_ITEM.match(text, item.end())):
            break
        if link["range"]:
            numbers[-1:] = _between(numbers[-1], item["number"], plural=plural)
        else:
            numbers.append(item["number"])
        end = item.end()
    return numbers, end


def _between(first: str, last: str, *, plural: bool) -> list[str]:
    """The numbers of a range. After a singular, "2-3" may also be figure 3 of chapter 2."""
    stem, last_stem = first.rstrip("0123456789"), last.rstrip("0123456789")
    chaptered = [] if plural else [f"{first}-{last}"]
    if stem == first or last_stem == last or last_stem not in ("", stem):
        return [first, last]
    low, high = int(first[len(stem) :]), int(last[len(last_stem) :])
    if not low < high <= low + LONGEST_RANGE:
        return chaptered or [first]
    return [f"{stem}{number}" for number in range(low, high + 1)] + chaptered


def _in_series(number: str, match: re.Match[str]) -> str:
    parts = match.groupdict()
    number = re.sub(r"^S[I]?[ .\-]?(?=\d)", "S", number)
    if not number[0].isdigit():
        return number
    if parts.get("supplement") or parts.get("after"):
        return "S" + number
    return ("ED" if parts.get("extended") else "A" if parts.get("appendix") else "") + number


def _key(number: str, word: str) -> str:
    plain = re.sub(r"(?<=[A-Z])[.\-](?=\d)", "", number).replace("–", "-")
    return f"{word} {plain}" if word in _OWN_SERIES else plain
