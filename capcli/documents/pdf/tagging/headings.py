"""Find the headings among a document's lines, and their levels."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from capcli.documents.pdf.layout.blocks import Style
from capcli.documents.pdf.layout.lines import WORD, is_bold, is_text, starts_float
from capcli.documents.pdf.page.parts import Block, Line

SMALLEST, LARGE = 0.78, 1.1  # ems: the least of a heading, and what stands out by its size alone
SMALL_CAPITALS = 0.68  # ems: the least of capitals that were scaled down to the height of small letters
MAX_LINES, MAX_WORDS = 3, 30
WORDED = 0.6  # of a heading's characters are in words, unlike a formula's
SHORT = 1.0  # ems by which a heading ends before the text under it; a run-in heading's line is full
BELOW = 4.0  # ems from a heading down to its text, at most
USES = 3  # a type that is only another font must head text this often, unless a number or a name vouches for it
SKIPPED = 3  # the most by which a section's number passes the last one's; others are the items of a list
DEEPEST = 6
_PARTS = r"(?:\d{1,2}|[A-Z](?=\.|\s+[A-Z])|[IVX]+(?=\.))(?:\.\d{1,2})*"
_NUMBER = re.compile(rf"(?:(?:Appendix|Chapter) \w{{1,3}}[.:]?|(?P<parts>{_PARTS})\.?)[\s|]+")
_ABSTRACT = r"a ?b ?s ?t ?r ?a ?c ?t|zusammenfassung|résumé|resumen"
_OUTERMOST = r"introduction|einleitung|introducción|references|bibliography|literatur(?:e cited)?|acknowledge?ments?"
_SECTIONS = r"summary|background|(?:materials? and )?methods|results|discussion|conclusions?"
_NAME = re.compile(rf"(?i)(?:(?P<abstract>{_ABSTRACT})|(?P<outermost>{_OUTERMOST})|{_SECTIONS}):?")
_SENTENCE_BREAK = re.compile(r"[^\W\d]{3}[.)]\. |[^\W\d]{4}\. |, [A-Z]\.|\d,\d?,? ?[A-Z]|[=@≤≥∈|]")
# Some journals set the authors of each reference in bold: "Barnes RFW, Hema EM".
_AUTHORS = re.compile(r"(?:[A-Z][^\W\d_A-Z][\w'’-]* [A-Z]{1,3}(?:[,.] |$)){2}")


class _Type(NamedTuple):
    size: float
    is_bold: bool
    is_upper: bool
    font: str


@dataclass(frozen=True, eq=False)
class _Run:
    """Neighbouring lines of a block that are set alike."""

    page: int
    block: Block
    type: _Type
    may_head: bool

    @property
    def is_one_font(self) -> bool:
        return self.block.lines[0].first_font == self.type.font

    @property
    def depth(self) -> int | None:
        """As its number gives it: 2 for "3.1"."""
        number = _NUMBER.match(self.block.text)
        return (number["parts"] or "").count(".") + 1 if number else None

    @property
    def is_vouched(self) -> bool:
        """By a number, or by a name that only sections have."""
        return bool(self.depth or _NAME.fullmatch(self.block.text))


def find_headings(pages: Sequence[Sequence[Block]], style: Style, title: Sequence[Line]) -> dict[Block, int]:
    """The lines of each heading, with its level. `pages` are in reading order, without figures and tables."""
    runs = [run for page, blocks in enumerate(pages) for block in blocks for run in _runs(page, block, style, title)]
    candidates = _after_authors([run for run in runs if run.may_head], runs)
    heading_text = _heading_text(runs)
    by_type = defaultdict(list)
    for run in candidates:
        by_type[run.type].append(run)
    types = {kind for kind, alike in by_type.items() if _is_for_headings(kind, alike, heading_text, style)}
    found = _in_sequence(run for run in candidates if run.type in types and (run.is_vouched or run in heading_text))
    levels = {run.block: min(level + bool(title), DEEPEST) for run, level in _levels(found)}
    return ({Block(tuple(title)): 1} if title else {}) | levels


def is_abstract(block: Block) -> bool:
    """Whether it starts with the abstract's heading."""
    return bool((name := _NAME.fullmatch(block.lines[0].text)) and name["abstract"])


def _size(line: Line, style: Style) -> float:
    """Small capitals rank with the type that they are the capitals of."""
    return max(line.size, style.size) if line.text.isupper() and line.size > SMALL_CAPITALS * style.size else line.size


def _type(line: Line, style: Style) -> _Type:
    return _Type(round(2 * _size(line, style)) / 2, is_bold(line.font), line.text.isupper(), line.font)


def _stands_out(line: Line, style: Style) -> bool:
    if line.turn or _size(line, style) < SMALLEST * style.size:
        return False
    # A section's number may be in another font than its words.
    is_one_font = line.first_font == line.font or bool(_NUMBER.match(line.text))
    is_other_font = line.font != style.font and not line.font.startswith("#")
    return line.size > LARGE * style.size or (is_one_font and (is_other_font or line.text.isupper()))


def _runs(page: int, block: Block, style: Style, title: Sequence[Line]) -> Iterator[_Run]:
    groups: list[list[Line]] = []
    lines = (line for line in block.lines if line not in title)
    for kind, alike in groupby(lines, lambda line: _stands_out(line, style) and (line.font, line.size)):
        for place, line in enumerate(alike):
            if not place or (kind and _NUMBER.match(line.text)):
                groups.append([])
            groups[-1].append(line)
    for place, group in enumerate(groups):
        run, before, after = Block(tuple(group)), groups[place - 1][-1] if place else None, groups[place + 1 :]
        is_apart = before is None or before.text.endswith((".", "!", "?", ")", "]")) or _stands_out(before, style)
        runs_on = bool(after) and (
            after[0][0].text[0].islower() or (group[-1].box.x1 > block.box.x1 - SHORT * run.size and is_text(group[-1]))
        )
        may_head = _stands_out(group[0], style) and is_apart and not runs_on and _reads_as_heading(run)
        yield _Run(page, run, _type(run.main_line, style), may_head)


def _reads_as_heading(block: Block) -> bool:
    number = _NUMBER.match(block.text)
    words = block.text[number.end() if number else 0 :]
    if len(block.lines) > MAX_LINES or len(words.split()) > MAX_WORDS or starts_float(block.lines[0]):
        return False
    is_worded = sum(map(len, WORD.findall(words))) > max(WORDED * len(words), 2) or bool(_NAME.fullmatch(words))
    is_unfinished = words.endswith((",", ";", "\u00ad")) or _SENTENCE_BREAK.search(words)
    is_sentence = words.islower() if number else words[:1].islower() or words.endswith(".")
    return is_worded and not (is_unfinished or is_sentence or _AUTHORS.match(words))


def _after_authors(candidates: list[_Run], runs: list[_Run]) -> list[_Run]:
    """Names and addresses stand out too. They come before the first section, or else the first paragraph."""
    first = [run for run in runs if run.page == runs[0].page]
    sections = (place for place, run in enumerate(first) if run.may_head and run.is_vouched)
    paragraphs = (place - 1 for place, run in enumerate(first) if sum(map(is_text, run.block.lines)) >= MAX_LINES)
    front = set(first[: max(next(sections, next(paragraphs, 0)), 0)])
    return [run for run in candidates if run not in front]


def _heading_text(runs: list[_Run]) -> set[_Run]:
    """Those that have running text under them, maybe after another heading."""
    found = set()
    for run, following in zip(runs[-2::-1], runs[:0:-1], strict=True):
        box, other = run.block.box, following.block.box
        is_under = run.page == following.page and -run.block.size < other.y0 - box.y1 < BELOW * run.block.size
        is_prose = (
            any(map(is_text, following.block.lines[:2])) and following.block.size <= LARGE * run.type.size / SMALLEST
        )
        if run.may_head and is_under and (following in found if following.may_head else is_prose):
            found.add(run)
    return found


def _is_for_headings(kind: _Type, alike: list[_Run], heading_text: set[_Run], style: Style) -> bool:
    used = [run for run in alike if run in heading_text]
    size = alike[0].block.size
    is_strong = (kind.is_bold and size > style.size / LARGE) or size > LARGE * style.size
    # The items of a list have plain numbers too.
    is_vouched = any(run.is_vouched and (run.depth != 1 or kind.is_upper or run.is_one_font) for run in used)
    return 2 * len(used) >= len(alike) and (is_strong or is_vouched or len(used) >= max(USES, 0.8 * len(alike)))


def _in_sequence(headings: Iterable[_Run]) -> Iterator[_Run]:
    last = 0
    for run in headings:
        number = re.match(r"\d+", run.block.text) if run.depth else None
        if not (number and run.depth == 1 and int(number[0]) > last + SKIPPED):
            last = max(last, int(number[0])) if number else last
            yield run


def _levels(headings: Iterable[_Run]) -> Iterator[tuple[_Run, int]]:
    """A heading lies under the last one that has a shorter number, or else a stronger type."""
    above: list[_Run] = []
    for run in headings:
        while above and not _is_under(run, above[-1]):
            above.pop()
        above.append(run)
        yield run, len(above)


def _is_under(run: _Run, other: _Run) -> bool:
    if (name := _NAME.fullmatch(run.block.text)) and name["outermost"]:
        return False
    if run.depth and (other.depth or run.depth == 1):
        return run.depth > (other.depth or 1)
    return run.type[:3] < other.type[:3]
