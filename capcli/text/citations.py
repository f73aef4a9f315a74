"""Where a text cites figures."""

import re
from collections.abc import Container, Iterable

from capcli.text import label_words as words
from capcli.text.label_grammar import (
    BEFORE_NUMBER,
    DASHED_NUMBER,
    LETTER,
    NAME,
    NUMBER,
    NUMBER_FIRST,
    in_series,
    key_of,
    plain,
)

LONGEST_RANGE = 30

_START = rf"(?:(?<!{LETTER})|(?=[\u0600-\u0e7f]))"
_CITATION = re.compile(rf"{_START}(?:{NAME}{BEFORE_NUMBER}[(\[]?\s?(?={NUMBER})|(?<!\d)(?-i:{NUMBER_FIRST}))", re.I)
_UNNUMBERED = re.compile(rf"(?:[(\[;]\s?|\b(?:[Tt]he|[Ss]ee|in) )e?Fig(?:ure\b|\.)(?!\.?\s*(?:{NUMBER})(?<![A-Z]))")
_PANELS = r"(?:\s?\((?:[a-z]|[ivx]+)(?:\s?[,–-]\s?[a-z])*\)|\.?[a-z]{1,2}\d?\b(?:\s?[,–-]\s?[a-z]\b(?! [a-z]{3}))*)*"
_PLACE = r"(?:\s\((?:left|right|top|bottom|middle)\))?"
_CITED, _CITED_DASHED = (re.compile(rf"(?P<number>{each}){_PANELS}{_PLACE}", re.I) for each in (NUMBER, DASHED_NUMBER))
_LINK = re.compile(
    rf"\s*(?:(?P<range>[-–—~]+|(?:to|through|bis|à|a|al|tot|till|do|إلى)\b|[至到]|から|부터)"
    rf"|(?P<conjunction>,?\s*(?:[&、・和与與及と과와و]|および|및|(?:and|or|und|et|y|e|en|och|og|i|и)\b))|[,،])"
    rf"\s*(?P<again>{words.JOINED_FIGURES}|fig(?:ure|\.))?\s*",
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(
    r"\s?[—–-]\s?(?:figure supplement|source data)"
    r"|,? (?:of|in|from) (?:\[\d|[Rr]efs?\b|(?:the )?(?:[Ss]upplement|[Ss]upporting)"
    r"|[A-Z][\w-]+(?: et al|(?: (?:and|&) [A-Z][\w-]+)?,? [(\[](?:19|20)\d\d)|\([A-Z][\w-]+ (?:et al|&|and))"
)
_IN_SUPPLEMENT = re.compile(r"supplement(?!\s\d)|supporting", re.IGNORECASE)
_AFTER_LAST_ITEM = re.compile(r"\s*(?:$|[).,;:\]。、]|and\b|&|所示|に示)")


def may_cite(lines: Iterable[str]) -> bool:
    """A quick test that spares most paragraphs the search for citations."""
    return bool(words.STEMS.search(" ".join(lines).lower() + " "))


def cited_keys(text: str, known: Container[str] = ()) -> set[str]:
    """The keys of the figures of this paper that `text` cites, with lists and ranges spelled out.

    "Figures 3-5" is a range, unless 3-5 is among the `known` keys. A figure without a number has the key "".
    """
    text = plain(text)
    keys = {""} if "" in known and _UNNUMBERED.search(text) else set()
    for citation in _CITATION.finditer(text):
        if citation["number"]:
            keys.add(citation["number"])
            continue
        by_chapter = _keys(citation, _CITED_DASHED)
        keys |= by_chapter if any("-" in key and key in known for key in by_chapter) else _keys(citation, _CITED)
    return keys


def _keys(citation: re.Match[str], item: re.Pattern[str]) -> set[str]:
    text, word = citation.string, citation["word"].lower()
    numbers, end = _cited_numbers(text, citation.end(), item, plural=word.endswith(("s", "en", "er", "ال", "ين", "ان")))
    if elsewhere := _ELSEWHERE.match(text, end):
        in_supplement = _IN_SUPPLEMENT.search(elsewhere[0]) and "figure" not in elsewhere[0]
        numbers = ["S" + number.removeprefix("S") for number in numbers] if in_supplement else []
    return {key_of(in_series(number, citation), word) for number in numbers}


def _cited_numbers(text: str, start: int, pattern: re.Pattern[str], *, plural: bool) -> tuple[list[str], int]:
    item = pattern.match(text, start)
    if not item:
        return [], start
    numbers, end = [item["number"]], item.end()
    while (link := _LINK.match(text, end)) and (item := pattern.match(text, link.end())):
        # In "Fig. 10, 3 of the stations" the 3 is a count. After a singular, a list has to look like one.
        sure = plural or link["conjunction"] or (link["range"] and not link["range"].isalpha())
        if link["again"]:  # the next figure is cited by itself, and only "Figure 2 through Figure 5" has more
            sure = link["range"] in ("-", "–", "~", "through", "至", "到", "から", "부터")
        elif not sure:
            sure = _AFTER_LAST_ITEM.match(text, item.end())
        if not sure or text.startswith("%", item.end()) or item["number"].isalpha() > numbers[-1].isalpha():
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
    if len(first + last) == 2 and (first + last).isalpha() and not {first, last} & set("IVX"):
        return list(map(chr, range(ord(first), ord(last) + 1))) or [first]
    if stem == first or last_stem == last or last_stem not in ("", stem):
        return [first, last]
    low, high = int(first[len(stem) :]), int(last[len(last_stem) :])
    if not low < high <= low + LONGEST_RANGE:
        return chaptered or [first]
    return [f"{stem}{number}" for number in range(low, high + 1)] + chaptered
