"""From the pages of a document to its figures: the layout steps, in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from capcli.pdf.backdrops import without_backdrops
from capcli.pdf.blocks import Style, group_blocks, measure_style
from capcli.pdf.captions import (
    Legend,
    find_legends,
    is_list_entry,
    is_page_note,
    without_continued,
    without_list_entries,
)
from capcli.pdf.furniture import without_furniture
from capcli.pdf.geometry import Box
from capcli.pdf.labels import parse_label, starts_other_float
from capcli.pdf.layout import Block, Line, Page
from capcli.pdf.lines import with_lines
from capcli.pdf.linking import Linked, link
from capcli.pdf.mentions import Citations, Context
from capcli.pdf.pairing import pair_pages
from capcli.pdf.prose import paragraphs_of
from capcli.pdf.reader import main_turn
from capcli.pdf.scene import Scene, build_scene
from capcli.pdf.uncaptioned import uncaptioned_regions
from capcli.pdf.words import Speller


@dataclass(frozen=True)
class Found:
    """A figure in the coordinates of its page."""

    page: Page
    box: Box
    turn: int
    """Clockwise quarter turns that make it upright."""
    label: str | None
    caption: str | None
    legends: tuple[Legend, ...]
    context: Context
    lines: tuple[Line, ...]
    """The text inside it."""


@dataclass(frozen=True)
class Analysis:
    scenes: Sequence[Scene]
    figures: Sequence[Found]
    cited: set[str]
    """The labels that the text cites, found or not."""


def analyse(raw_pages: Sequence[Page]) -> Analysis:
    pages = without_furniture([with_lines(page) for page in without_backdrops(raw_pages)])
    style = measure_style(pages)
    blocks = [without_list_entries(group_blocks(page, style), page) for page in pages]
    scenes = [build_scene(*each, style) for each in zip(pages, blocks, find_legends(blocks, style), strict=True)]
    paired = zip(scenes, pair_pages(scenes), strict=True)
    figures = link(scenes, [each for scene, found in paired for each in (*found, *uncaptioned_regions(scene, found))])
    speller = Speller(line for page in pages for line in page.lines)
    citations = Citations(paragraphs_of(_running_text(scenes, blocks, figures, style), style), speller)
    found = [_describe(figure, pages[figure.region.page - 1], speller, citations) for figure in figures]
    return Analysis(scenes, sorted(found, key=_place), citations.keys)


def _place(figure: Found) -> tuple[int, bool, float, float]:
    """Down the left half of the page, then down the right."""
    return figure.page.number, figure.box.x0 > figure.page.box.centre_x - 1, round(figure.box.y0), figure.box.x0


def _running_text(
    scenes: Sequence[Scene], blocks: Sequence[Sequence[Block]], figures: Sequence[Linked], style: Style
) -> Iterator[tuple[int, list[Block]]]:
    """Each page's blocks that are in no figure, table, caption or list of figures."""
    used = {legend for figure in figures for legend in figure.legends}
    looks = {legend.look for legend in used}
    floats: defaultdict[int, list[Box]] = defaultdict(list)
    for figure in figures:
        floats[figure.region.page].append(figure.region.box.padded(0.2 * style.size))
    for scene, on_page in zip(scenes, blocks, strict=True):
        legends = (each for each in scene.legends if each in used or each.look in looks or len(scene.legends) > 2)
        captions = {block for legend in legends for block in legend.blocks}
        boxes = [*floats[scene.page.number], *scene.tables]
        yield (
            scene.page.number,
            [
                block
                for block in on_page
                if not (block.turn or block in captions or any(block.box.share_in(box) > 0.6 for box in boxes))
                and not (is_list_entry(block) or is_page_note(block) or starts_other_float(block.lines[0].text))
            ],
        )


def _describe(figure: Linked, page: Page, speller: Speller, citations: Citations) -> Found:
    box, legends = figure.region.box, figure.legends
    own = {line for legend in legends for block in legend.blocks for line in block.lines}
    lines = tuple(line for line in page.lines if line.box.share_in(box) > 0.6 and line not in own)
    turn = figure.region.legend.turn if figure.region.legend and not figure.region.legend.is_bare else _turn(lines)
    if not legends:
        return Found(page, box, turn, None, None, (), citations.nearby(page.number, box), lines)
    caption = " ".join(filter(None, (_words(legend, speller) for legend in legends))) or None
    label = legends[0].label
    return Found(page, box, turn, label.number, caption, tuple(legends), citations.citing(label.key, caption), lines)


def _turn(lines: Sequence[Line]) -> int:
    """Without a caption to go by, a figure is sideways if none of its text is upright."""
    return main_turn(lines, 0) if len(lines) > 3 and all(line.turn for line in lines) else 0


def _words(legend: Legend, speller: Speller) -> str:
    label = None if legend.is_bare else parse_label(speller.join(legend.lines))
    return without_continued(label.rest) if label else ""
