"""Find a paper's title and abstract on its first pages."""

import re
from collections.abc import Iterator, Sequence

from capcli.documents.front_matter import FrontMatter
from capcli.documents.pdf.analysis import Analysis
from capcli.documents.pdf.context.spelling import Speller
from capcli.documents.pdf.layout.blocks import Style, group_blocks
from capcli.documents.pdf.layout.lines import is_bold, is_text, starts_float
from capcli.documents.pdf.page.parts import Block, Line, same_size

ABSTRACT_PAGES = 3  # a cover and a page of highlights may come first
TITLE_SIZE = 1.12  # times the body's size, at least, unless it is bold
TITLE_PLACE = 0.6  # of the page's height; large type further down is a heading
TITLE_WORDS = 4  # larger type with fewer words is a journal's name or a word like "Article"
MAX_TITLE_WORDS = 50
ABSTRACT_WORDS = 50  # a paragraph without a heading needs these to be taken for the abstract
MAX_ABSTRACT_WORDS = 600
CAPITALIZED = 0.5  # of the words in running text, at most; German has about a third
PARAGRAPH_GAP = 2.2  # ems between the paragraphs of an abstract, at most
_NAMES = ("abstract", "summary", "zusammenfassung", "kurzfassung", "résumé", "resumen", "resumo", "riassunto", "摘要")
# Some publishers space out the letters.
_HEADING = re.compile(
    rf"(?i)(?:{'|'.join(' ?'.join(name) for name in _NAMES)})(?:\s*[.:—–-]\s*|\s*$|\s+(?=(?-i:[A-Z])))"
)
_AFTER = re.compile(
    r"(?i)(?:key ?words?|index terms|ccs concepts|mots[- ]clés|schlüsselwörter|palabras clave|copyright|©)"
    r"|(?:(?:1|I)\.?\s+)?(?:introduction|einleitung|introducción)\s*$|(?:1|I)\.?\s+(?-i:[A-Z])\D*$"
)


def front_matter(analysis: Analysis) -> FrontMatter:
    scenes, style = analysis.scenes[:ABSTRACT_PAGES], analysis.scenes[0].style
    pages = [
        sorted((block for block in group_blocks(scene.page, style) if not block.turn), key=lambda block: block.box.y0)
        for scene in scenes
    ]
    title = _title(pages[0], style, TITLE_PLACE * scenes[0].page.box.height + scenes[0].page.box.y0)
    abstract = next(filter(None, map(_headed_abstract, pages)), None) or _opening_paragraph(pages[0], title)
    speller = Speller(line for scene in scenes for line in scene.page.lines)
    text = speller.join(abstract)
    if heading := _HEADING.match(text):
        text = text[heading.end() :]
    return FrontMatter(speller.join(title).strip(" *∗†‡") or None, " ".join(text.split()[:MAX_ABSTRACT_WORDS]) or None)


def _words(lines: Sequence[Line]) -> int:
    return sum(len(line.text.split()) for line in lines)


def _title(blocks: Sequence[Block], style: Style, lowest: float) -> list[Line]:
    """The largest type above the text. The upper one wins a tie, since headings may be as large."""
    lowest = min([lowest, *(block.box.y0 for block in blocks if _is_prose(block) or _HEADING.match(block.text))])
    large = [
        _with_next_lines(block, blocks)
        for block in blocks
        if block.box.y0 < lowest
        and (block.size >= TITLE_SIZE * style.size or (is_bold(block.main_line.font) and block.size >= style.size))
        and any(map(str.isalpha, block.text))
        and not (starts_float(block.lines[0]) or _AFTER.match(block.text))
    ]
    large = [lines for lines in large if _words(lines) <= MAX_TITLE_WORDS]
    # A short title is still set apart from the authors' names by being much larger.
    return max(large, key=lambda lines: round(lines[0].size * min(_words(lines) / TITLE_WORDS, 1) ** 0.5), default=[])


def _with_next_lines(block: Block, blocks: Sequence[Block]) -> list[Line]:
    """A title's lines may be further apart than a paragraph's."""
    lines = list(block.lines)
    for other in _below(block, blocks):
        last, first = lines[-1], other.lines[0]
        if not (same_size(first.size, last.size) and first.font == last.font and first.box.gap(last.box) < last.size):
            break
        lines += other.lines
    return lines


def _below(block: Block, blocks: Sequence[Block]) -> Iterator[Block]:
    return (other for other in blocks if other.box.y0 > block.box.y0 and other.box.x_overlap(block.box) > 0)


def _headed_abstract(blocks: Sequence[Block]) -> list[Line]:
    for block in blocks:
        for place, line in enumerate(block.lines):
            is_heading = _HEADING.fullmatch(line.text) or (not place and _HEADING.match(line.text))
            if is_heading and not re.match("[a-z]{2}", line.text):
                lines = _run_of_text(Block(block.lines[place:]), blocks)
                if any(map(is_text, lines)) and _is_in_sentences(lines):
                    return lines
    return []


def _opening_paragraph(blocks: Sequence[Block], title: Sequence[Line]) -> list[Line]:
    """Without a heading, the first paragraph under the title is the abstract, if the text has not begun."""
    for block in (block for block in blocks if title and block.box.y0 > title[-1].box.y0):
        if _AFTER.match(block.lines[0].text):
            break
        if _is_prose(block):
            return _up_to_next_part(block.lines)
    return []


def _is_prose(block: Block) -> bool:
    return _words(block.lines) >= ABSTRACT_WORDS and _is_in_sentences(block.lines) and not starts_float(block.lines[0])


def _is_in_sentences(lines: Sequence[Line]) -> bool:
    """In a list of authors or addresses, most words have a capital."""
    return sum(word.istitle() for line in lines for word in line.text.split()) < CAPITALIZED * _words(lines)


def _run_of_text(first: Block, blocks: Sequence[Block]) -> list[Line]:
    """From a heading down its column, as far as the type stays the same."""
    lines = list(first.lines)
    start = first if any(map(is_text, lines)) else next(_below(first, blocks), first)
    lines += start.lines if start is not first else ()
    for block in _below(start, blocks):
        is_near = block.box.y0 - lines[-1].box.y1 < PARAGRAPH_GAP * block.size
        if not (is_near and same_size(block.size, lines[-1].size)) or starts_float(block.lines[0]):
            break
        lines += block.lines
    return _up_to_next_part(lines)


def _up_to_next_part(lines: Sequence[Line]) -> list[Line]:
    return list(lines[: next((place for place, line in enumerate(lines) if _AFTER.match(line.text)), len(lines))])
