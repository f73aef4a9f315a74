"""A page's text and figures, in the order that a screen reader should read them."""

from collections.abc import Mapping

from capcli.documents.pdf.analysis import Analysis, Found
from capcli.documents.pdf.context.prose import reading_order
from capcli.documents.pdf.figures.scene import Scene
from capcli.documents.pdf.layout.blocks import group_blocks
from capcli.documents.pdf.page.parts import Block, Line
from capcli.documents.pdf.tagging.parts import Outline, Role, Slot
from capcli.geometry import Box, hull

INSIDE = 0.6


def outline_of(analysis: Analysis, figures: Mapping[str, Found]) -> Outline:
    return {scene.page.number: page_slots(scene, figures) for scene in analysis.scenes}


def page_slots(scene: Scene, figures: Mapping[str, Found]) -> list[Slot]:
    """A caption follows its figure. A table is one slot, since its cells are drawn row by row."""
    page, groups = scene.page, [[Slot(Role.PARAGRAPH, box)] for box in scene.tables]
    for name, found in figures.items():
        if found.page.number == page.number:
            captions = (block for caption in found.captions if caption.page == page.number for block in caption.blocks)
            groups.append([Slot(Role.FIGURE, found.box, name), *(Slot(Role.CAPTION, each.box) for each in captions)])
    floats = [slot.box for group in groups for slot in group]
    groups += [
        [Slot(Role.PARAGRAPH, block.box)]
        for block in group_blocks(page, scene.style)
        if not any(block.box.share_in(box) > INSIDE for box in floats)
    ]
    by_block = {_block(hull(slot.box for slot in group)): group for group in groups}
    ordered = (slot for block in reading_order(list(by_block), scene.em) for slot in by_block[block])
    return [slot._replace(box=slot.box.turned(-page.turn)) for slot in ordered]


def _block(box: Box) -> Block:
    return Block((Line("", box, 0, box.y1),))
