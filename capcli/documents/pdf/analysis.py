"""From the pages of a document to its figures: the layout steps, in order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from capcli.documents.pdf.context.mentions import Citations, Context
from capcli.documents.pdf.context.prose import paragraphs_of
from capcli.documents.pdf.context.spelling import Speller
from capcli.documents.pdf.figures.decoration import recurring_images
from capcli.documents.pdf.figures.evidence import ENOUGH, STRONG, Render, evidence
from capcli.documents.pdf.figures.linking import Linked, link
from capcli.documents.pdf.figures.pairing import Region, pair_pages
from capcli.documents.pdf.figures.scene import Scene, build_scene
from capcli.documents.pdf.figures.uncaptioned import uncaptioned_regions
from capcli.documents.pdf.figures.whole_pages import artwork, has_cover
from capcli.documents.pdf.layout.backdrops import without_backdrops
from capcli.documents.pdf.layout.blocks import Style, group_blocks, is_translation, measure_style
from capcli.documents.pdf.layout.captions import (
    PrintedCaption,
    find_captions,
    is_list_entry,
    is_page_note,
    without_continued,
    without_list_entries,
)
from capcli.documents.pdf.layout.furniture import without_furniture
from capcli.documents.pdf.layout.lines import starts_float, with_lines
from capcli.documents.pdf.page.parts import Block, Line, Page
from capcli.documents.pdf.page.reader import main_turn
from capcli.geometry import Box
from capcli.text.labels import parse_label, starts_other_float


@dataclass(frozen=True)
class Found:
    """A figure in the coordinates of its page."""

    page: Page
    box: Box
    turn: int
    """Clockwise quarter turns that make it upright."""
    label: str | None
    caption: str | None
    captions: tuple[PrintedCaption, ...]
    context: Context
    lines: tuple[Line, ...]
    """The text inside it."""


@dataclass(frozen=True)
class Analysis:
    scenes: Sequence[Scene]
    figures: Sequence[Found]
    cited: set[str]
    """The labels that the text cites, found or not."""


def analyse(raw_pages: Sequence[Page], render: Render) -> Analysis:
    pages = without_furniture([with_lines(page) for page in without_backdrops(raw_pages)])
    style = measure_style(pages)
    blocks = [without_list_entries(group_blocks(page, style), page) for page in pages]
    scenes = [build_scene(*each, style) for each in zip(pages, blocks, find_captions(blocks, style), strict=True)]
    if regions := artwork(raw_pages, scenes, blocks):
        pages = [with_lines(page) for page in raw_pages]
    linked = link(scenes, regions or _regions(scenes))
    figures = _proven(linked, pages, render, is_artwork=bool(regions), has_cover=has_cover(scenes, blocks))
    speller = Speller(line for page in pages for line in page.lines)
    keys = Counter(figure.captions[0].label.key for figure in figures if figure.captions)
    if keys[""] > 1:  # "the Figure" names none of several
        del keys[""]
    citations = Citations(paragraphs_of(_running_text(scenes, blocks, figures, style), style), speller, keys)
    found = [_describe(figure, pages[figure.region.page - 1], speller, citations) for figure in figures]
    return Analysis(scenes, sorted(found, key=_place), citations.keys)


def _regions(scenes: Sequence[Scene]) -> list[Region]:
    paired = zip(scenes, pair_pages(scenes), strict=True)
    motifs = recurring_images([scene.page for scene in scenes])
    return [each for scene, found in paired for each in (*found, *uncaptioned_regions(scene, found, motifs))]


def _proven(
    figures: list[Linked], pages: Sequence[Page], render: Render, *, is_artwork: bool, has_cover: bool
) -> list[Linked]:
    """A caption proves a figure. One without must look like a figure."""
    least = STRONG if sum(bool(figure.captions) for figure in figures) >= len(figures) / 2 else ENOUGH

    def looks_right(region: Region) -> bool:
        page = pages[region.page - 1]
        if has_cover and page.number == 1 and not is_artwork:
            return False
        return evidence(page, region.box, render, on_slide=page.is_landscape and not is_artwork) > least

    return [figure for figure in figures if figure.captions or looks_right(figure.region)]


def _place(figure: Found) -> tuple[int, bool, float, float]:
    """Down the left half of the page, then down the right."""
    return figure.page.number, figure.box.x0 > figure.page.box.centre_x - 1, round(figure.box.y0), figure.box.x0


def _running_text(
    scenes: Sequence[Scene], blocks: Sequence[Sequence[Block]], figures: Sequence[Linked], style: Style
) -> Iterator[tuple[int, list[Block]]]:
    """Each page's blocks that are in no figure, table, caption or list of figures."""
    used = {caption for figure in figures for caption in figure.captions}
    looks = {caption.look for caption in used}
    floats: defaultdict[int, list[Box]] = defaultdict(list)
    for figure in figures:
        floats[figure.region.page].append(figure.region.box.padded(0.2 * style.size))
    for scene, on_page in zip(scenes, blocks, strict=True):
        captions = (each for each in scene.captions if each in used or each.look in looks or len(scene.captions) > 2)
        in_captions = {block for caption in captions for block in caption.blocks}
        boxes = [*floats[scene.page.number], *scene.tables]
        yield (
            scene.page.number,
            [
                block
                for block in on_page
                if not (block.turn or block in in_captions or any(block.box.share_in(box) > 0.6 for box in boxes))
                and not (is_list_entry(block) or is_page_note(block) or starts_other_float(block.lines[0].text))
            ],
        )


def _describe(figure: Linked, page: Page, speller: Speller, citations: Citations) -> Found:
    box, captions = figure.region.box, figure.captions
    own = {line for caption in captions for block in caption.blocks for line in block.lines}
    inside = (line for line in page.lines if line.box.share_in(box) > 0.6 and line not in own)
    lines = tuple(line._replace(text=speller.with_ligatures(line.text)) for line in inside)
    turn = figure.region.caption.turn if figure.region.caption and not figure.region.caption.is_bare else _turn(lines)
    if not captions:
        return Found(page, box, turn, None, None, (), citations.nearby(page.number, box), lines)
    heads = (caption for caption in captions if not caption.start)
    parts = (_words(head, [each for each in captions if each.start is head], speller) for head in heads)
    text = " ".join(filter(None, parts)) or None
    label = captions[0].label
    context = citations.citing(label.key, text)
    if not (label.number or context.is_cited):
        context = citations.nearby(page.number, box)
    return Found(page, box, turn, label.number or None, text, tuple(captions), context, lines)


def _turn(lines: Sequence[Line]) -> int:
    """Without a caption to go by, a figure is sideways if none of its text is upright."""
    return main_turn(lines, 0) if len(lines) > 3 and all(line.turn for line in lines) else 0


def _words(caption: PrintedCaption, overflow: Sequence[PrintedCaption], speller: Speller) -> str:
    """Without the label, in each language that it is printed in."""
    if caption.is_bare:
        return ""
    first, *others = caption.lines or caption.blocks[0].lines
    languages = [[first]]
    for line in (*others, *(line for part in overflow for line in part.lines)):
        if is_translation(speller.join(languages[0]), line.text) and starts_float(line):
            languages.append([])
        languages[-1].append(line)
    labels = (parse_label(speller.join(lines)) for lines in languages)
    return " ".join(without_continued(label.rest) for label in labels if label)
