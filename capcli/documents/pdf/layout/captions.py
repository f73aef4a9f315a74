"""Decide which blocks are captions, and gather the parts of those that run over columns or pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from capcli.documents.pdf.layout.blocks import Style, is_translation
from capcli.documents.pdf.layout.lines import WORD, ends_sentence, is_bold, is_text, starts_float
from capcli.documents.pdf.page.parts import Block, Ink, Line, Page, same_size
from capcli.geometry import Box, hull
from capcli.text.label_words import EVERYDAY
from capcli.text.labels import Label, parse_label
from capcli.text.scripts import length

GUTTER = 4.0  # ems; the widest gap between the columns of one caption
TRANSLATION_GAP = 2.5  # ems between a caption and the same in another language
_LEADERS = re.compile(r"(?:[.·…] ?){5,}\s*\w{0,4}$|(?:[.·…] ?){8,}")
_CONTINUED = re.compile(
    r"(?i)[(（\[]?\s*(?:cont(?:inued|inuation|['’]?d)?\b|fortsetzung|suite\b|[续續](?=[)）]|$)|続き|つづき|계속)[^.)\]]{0,24}[.)\]:]*\s*"
)
_GOES_ON = re.compile(
    r"(?i)\(?(?:(?:figure|fig\.?) \S+ |legend |caption )?continued on (?:the )?(?:next|following) page\)?\.?$"
)
_SEE_OTHER_PAGE = re.compile(r"(?i)\(?see (?:legend|figure|caption) on (?:the )?(?:next|previous) page\.?\)?")
_NOTE = re.compile(
    r"(?i)(?:(?:data )?sources?|notes?|quellen?|fuente|fonte|bron|источник|المصدر)\s?[:.]"
    r"|[(（※]?(?:(?:[资資]料|数据|數據|图片)?[来來]源|[注註]|出[典所]|資料|자료|출처|주)\s?[:：)）]"
)
_DOI = re.compile(r"(?i)(?:doi:\s*|https?://(?:dx\.)?doi\.org/)\S+$")


@dataclass(frozen=True, eq=False)
class PrintedCaption:
    """A figure's caption as printed: one block, or one for each column."""

    page: int
    label: Label
    blocks: tuple[Block, ...]
    start: "PrintedCaption | None" = None
    """For the lines that a page break cut off, the caption that they end."""

    @cached_property
    def box(self) -> Box:
        return hull(block.box for block in self.blocks)

    @property
    def turn(self) -> int:
        return self.blocks[0].turn

    @cached_property
    def lines(self) -> list[Line]:
        """The caption's own words: no DOI, and no note on where it goes on."""
        lines = (line for block in self.blocks for line in block.lines)
        return [line for line in lines if not (_DOI.match(line.text) or _GOES_ON.match(line.text))]

    @property
    def is_bare(self) -> bool:
        """Whether this only names the figure, and its words are elsewhere or missing."""
        return not self.label.rest or bool(_SEE_OTHER_PAGE.fullmatch(self.label.rest))

    @property
    def is_continuation(self) -> bool:
        return bool(_CONTINUED.match(self.label.rest))

    @property
    def look(self) -> Hashable:
        """How the label is set. The captions of one paper agree in this."""
        first = self.blocks[0].lines[0]
        return self.label.word[:4], self.label.separator, is_bold(first.first_font), round(self.blocks[0].size)


def without_continued(text: str) -> str:
    """The words of a caption's later part, without its "(continued)"."""
    match = _CONTINUED.match(text)
    return text[match.end() :] if match else text


def is_list_entry(block: Block) -> bool:
    """Whether a block belongs to a list of figures or of contents."""
    return any(_LEADERS.search(line.text) for line in block.lines)


def without_list_entries(blocks: Sequence[Block], page: Page) -> list[Block]:
    """A list of figures without leaders still has its page numbers in one column, with nothing drawn at them."""
    drawn = [mark.box for mark in page.marks if mark.ink is not Ink.RULE]
    numbers = [line for line in page.lines if line.text.isdecimal() and not line.turn]
    ends: defaultdict[int, set[Block]] = defaultdict(set)
    for block in (block for block in blocks if numbers and starts_float(block.lines[0])):
        last = block.lines[-1]
        for number in numbers:
            beside = abs(number.baseline - last.baseline) < 0.2 * last.size and number.box.x0 > last.box.x1
            if beside and same_size(number.size, last.size) and all(box.gap(number.box) > last.size for box in drawn):
                ends[round(number.box.x1)].add(block)
    entries = {block for column in ends.values() if len(column) > 1 for block in column}
    return [block for block in blocks if block not in entries]


def is_page_note(block: Block) -> bool:
    return bool(_GOES_ON.match(block.text) or _SEE_OTHER_PAGE.fullmatch(block.text) or _DOI.match(block.text))


def find_captions(pages: Sequence[Sequence[Block]], style: Style) -> list[list[PrintedCaption]]:
    """The captions on each page."""
    found = [_on_page(number, blocks, style) for number, blocks in enumerate(pages, 1)]
    worded = [caption for captions in found for caption in captions if not (caption.is_bare or caption.is_continuation)]
    looks = Counter(caption.look for caption in worded)
    best: defaultdict[str, int] = defaultdict(int)
    for each in (each for each in worded if each.label.number):
        best[each.label.key] = max(best[each.label.key], looks[each.look])
    # A sentence that opens a column with "Figure 2." gives way to a figure 2 that is set like the other captions.
    impostors = {
        each
        for each in worded
        if looks[each.look] < best[each.label.key] and _looks_like_body(each, style) and looks[each.look] < 3
    }
    impostors |= _panel_titles(worded, found)
    found = [[each for each in captions if each not in impostors] for captions in found]
    for index, (blocks, following) in enumerate(pairwise(pages)):
        rests = (_overflow(caption, blocks, following, style) for caption in found[index] if not caption.start)
        found[index + 1] += filter(None, rests)
    return found


def _overflow(
    caption: PrintedCaption, blocks: Sequence[Block], following: Sequence[Block], style: Style
) -> PrintedCaption | None:
    """The rest of a caption that runs off the foot of its page, as a word processor lets it."""
    end, em = caption.blocks[-1], caption.blocks[-1].size
    last, worded = end.lines[-1], [block for block in following if not block.turn and WORD.search(block.text)]
    if caption.turn or caption.is_bare or not worded or any(block.box.y0 > end.box.y1 for block in blocks):
        return None
    top = min(worded, key=lambda block: (round(block.box.y0 / em), block.box.x0))
    is_alike = same_size(top.size, em) and abs(top.box.x0 - last.box.x0) < GUTTER * em
    next_word = (len(top.text.split()[0]) + 2) * 0.6 * em
    is_full = last.box.width > max(top.box.width, end.box.width, style.width / 2) - next_word
    if not (is_alike and is_full) or starts_float(top.lines[0]) or is_bold(top.main_line.font) > is_bold(last.font):
        return None
    if same_size(em, style.size):
        # A float may have cut into a sentence, and then it is that one which goes on.
        prose = [block for block in blocks if block not in caption.blocks and style.is_body(block.main_line)]
        before = max((each for each in prose if is_text(each.main_line)), key=lambda each: each.box.y1, default=None)
        is_interrupted = before is not None and not ends_sentence(before.lines[-1]) and len(before.lines) > 1
        if ends_sentence(last) or is_interrupted or not (len(end.lines) > 1 or top.text[0].islower()):
            return None
    elif ends_sentence(last) and (top.main_line.font != end.main_line.font or not is_text(top.main_line)):
        return None
    return PrintedCaption(caption.page + 1, caption.label, (top,), caption)


def _panel_titles(worded: list[PrintedCaption], found: list[list[PrintedCaption]]) -> set[PrintedCaption]:
    """An "Image 1: a cat" is a caption unless the paper sets its figures' captions in another way."""
    ways = {(each.label.separator, round(each.blocks[0].size)) for each in worded if not each.label.label_word}
    everyday = (each for captions in found for each in captions if each.label.label_word in EVERYDAY)
    return {each for each in everyday if ways and (each.label.separator, round(each.blocks[0].size)) not in ways}


def _looks_like_body(caption: PrintedCaption, style: Style) -> bool:
    first = caption.blocks[0].lines[0]
    return style.is_body(first) and not is_bold(first.first_font)


def _on_page(number: int, blocks: Sequence[Block], style: Style) -> list[PrintedCaption]:
    captions: list[PrintedCaption] = []
    for block in blocks:
        label = parse_label(block.text) if parse_label(block.lines[0].text) else None
        if label is None or is_list_entry(block) or is_page_note(block):
            continue
        if starts_float(block.lines[0]) or _CONTINUED.match(label.rest):
            caption = _gathered(PrintedCaption(number, label, (block,)), blocks, style)
            if first := next((each for each in captions if _is_translated(each, caption)), None):
                captions[captions.index(first)] = replace(first, blocks=first.blocks + caption.blocks)
            else:
                captions.append(caption)
    return captions


def _is_translated(first: PrintedCaption, second: PrintedCaption) -> bool:
    is_near = first.box.gap(second.box) < TRANSLATION_GAP * first.blocks[0].size
    return is_near and is_translation(*(" ".join(block.text for block in each.blocks) for each in (first, second)))


def _gathered(caption: PrintedCaption, blocks: Sequence[Block], style: Style) -> PrintedCaption:
    parts = list(caption.blocks)
    others = [block for block in blocks if block.turn == caption.turn and not starts_float(block.lines[0])]
    while part := next((block for block in others if _is_next_part(parts, block, style)), None):
        parts.append(part)
        others.remove(part)
    label = parse_label(" ".join(part.text for part in parts))
    return PrintedCaption(caption.page, label or caption.label, tuple(parts))


def _is_next_part(parts: list[Block], block: Block, style: Style) -> bool:
    last, em = parts[-1], parts[-1].size
    before, box = last.box.turned(last.turn), block.box.turned(last.turn)
    own_size = not same_size(block.size, style.size)
    if not is_text(block.main_line) and len(block.text.split()) < 3 and length(block.text) < 2 * len(block.text):
        return False
    if abs(block.lines[0].baseline - last.lines[0].baseline) < 0.5 * em and 0 < box.x0 - before.x1 < GUTTER * em:
        # Balanced columns end level, which body text beside a caption does only by chance.
        balanced = len(last.lines) > 1 and -1 <= len(last.lines) - len(block.lines) <= 2 + len(last.lines) / 8
        as_wide = box.width < 1.1 * before.width
        unfinished = not last.text.endswith(".") and block.main_line.font == last.main_line.font
        return same_size(block.size, em) and as_wide and balanced and (own_size or unfinished)
    if not (-0.3 * em < box.y0 - before.y1 < 1.3 * em and box.x_overlap(before) > 0):
        return False
    label = parse_label(last.text)
    aligned = abs(box.x0 - before.x0) < 0.5 * em
    if label and not label.rest:  # the label stands alone, over a title
        return len(block.lines) < 4 or own_size if aligned or abs(box.centre_x - before.centre_x) < em else False
    titled = len(parts) == 1 and is_bold(last.main_line.font) and block.size <= em and box.y0 - before.y1 < em
    return (
        aligned
        and own_size
        and is_text(block.main_line)
        and (titled or same_size(block.size, em))
        and not is_note(block)
    )


def is_note(block: Block) -> bool:
    """Whether a block credits a source or adds a note. It belongs to neither figure nor caption."""
    return bool(_NOTE.match(block.text))
