"""Join spans into lines, and tell what a line is from its own words and font."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from capcli.documents.pdf.page.parts import Line, Page, same_size
from capcli.text.labels import REMEMBERED_LINES, parse_label, reads_on, starts_other_float
from capcli.text.scripts import is_right_to_left, is_unspaced, length

WORD_GAP = 2.2  # ems; the widest space in a badly justified line
LABEL_GAP = 5.0  # ems; a tab between a label and its caption
COLUMN_LINES = 4  # lines that start at one x make it a column's edge, which no line is joined across
TEXT_LETTERS = 24  # a line with this many letters in words is running text, not a label or a formula
WORD = re.compile(r"[^\W\d_]{2,}")
BULLET = re.compile(r"[•◦▪●■∙‣–-]\s")
_ENDS = re.compile(r"[.!?:。．！？：؟][\"'”’」』）)\]]*(?:\d{1,3}(?:[,–]\d+)*)?$")
_ABBREVIATED = re.compile(r"(?i)\b(?:figs?|abb|eqs?|refs?|e\.g|i\.e|al|cf|vs)\.$")
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|medi|bx\d|[-.]b[di]?$")


def is_text(line: Line) -> bool:
    """Whether a line is mostly words, and has a good many."""
    return _is_wordy(line.text)


@lru_cache(maxsize=REMEMBERED_LINES)
def _is_wordy(text: str) -> bool:
    whole = length(text)
    return whole >= TEXT_LETTERS and length("".join(WORD.findall(text))) >= max(TEXT_LETTERS, whole / 2)


def ends_sentence(line: Line) -> bool:
    return bool(_ENDS.search(line.text)) and not _ABBREVIATED.search(line.text)


def runs_leftwards(lines: Iterable[Line]) -> bool:
    """Whether most of a page is in Arabic or Hebrew."""
    return is_right_to_left("".join(line.text for line in lines))


@lru_cache
def is_bold(font: str) -> bool:
    return bool(_BOLD.search(font))


def starts_float(line: Line) -> bool:
    """Whether a line, taken alone, could start the caption of a figure or a table."""
    label = parse_label(line.text)
    if label is None:
        return starts_other_float(line.text)
    set_apart = is_bold(line.first_font) and not is_bold(line.font)
    return bool(label.separator) or not reads_on(label.rest) or (set_apart and label.rest[0].isalpha())


def with_lines(page: Page) -> Page:
    """The page with spans joined across wide word spaces, but not across gutters."""
    lines: list[Line] = []
    for turn in sorted({span.turn for span in page.lines}):
        spans = [span.turned(turn) for span in page.lines if span.turn == turn]
        if runs_leftwards(spans):
            spans = [line.mirrored() for line in _lines([span.mirrored() for span in spans])]
        else:
            spans = _lines(spans)
        lines += [line.turned(-turn) for line in spans]
    return replace(page, lines=tuple(lines))


def joined(left: Line, right: Line) -> Line:
    """Two parts of one line as one."""
    main = max(left, right, key=lambda line: len(line.text))
    space = "" if is_unspaced(left.text[-1]) and is_unspaced(right.text[0]) and not parse_label(left.text) else " "
    return main._replace(
        text=left.text + space + right.text, box=left.box.joined(right.box), first_font=left.first_font
    )


def _lines(spans: list[Line]) -> list[Line]:
    edges = [span.box.x0 for span in spans if length(span.text) >= TEXT_LETTERS]
    # One caption is enough to start a column, since another may stand beside it.
    edges = sorted(edges + [span.box.x0 for span in spans if starts_float(span)] * COLUMN_LINES)
    rows: list[list[Line]] = []
    for span in sorted(spans, key=lambda span: span.baseline):
        if rows and span.baseline - rows[-1][0].baseline < 0.25 * span.size:
            rows[-1].append(span)
        else:
            rows.append([span])
    lines: list[Line] = []
    for row in rows:
        first, *rest = sorted(row, key=lambda span: span.box.x0)
        lines.append(first)
        for span in rest:
            if span.text == lines[-1].text and span.box.share_in(lines[-1].box) > 0.7:
                continue  # printed twice, as false bold or a shadow
            if _goes_on(lines[-1], span, edges):
                lines[-1] = joined(lines[-1], span)
            else:
                lines.append(span)
    return lines


def _goes_on(left: Line, right: Line, edges: list[float]) -> bool:
    em = max(left.size, right.size)
    gap = (right.box.x0 - left.box.x1) / em
    if not -1 < gap < LABEL_GAP or (gap > 0.5 and starts_float(right)):
        return False
    label = parse_label(left.text)
    if gap < 0.5 or (label and not label.rest) or (len(left.text) < 25 and _is_split_label(left, right)):
        return True
    aligned = bisect_right(edges, right.box.x0 + 0.15 * em) - bisect_left(edges, right.box.x0 - 0.15 * em)
    wordy = length(left.text + right.text) > 8 and bool(WORD.search(left.text + right.text))
    return gap < WORD_GAP and aligned < COLUMN_LINES and wordy and same_size(left.size, right.size)


def _is_split_label(left: Line, right: Line) -> bool:
    """A justified line may stretch the space between "Figure" and its number."""
    return not parse_label(left.text) and bool(parse_label(f"{left.text} {right.text}"))
