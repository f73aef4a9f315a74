"""A page's text and figures, in the order that a screen reader should read them."""

from collections.abc import Mapping

from capcli.pdf.analysis import Found
from capcli.pdf.blocks import group_blocks
from capcli.pdf.geometry import Box, hull
from capcli.pdf.layout import Block, Line
from capcli.pdf.prose import reading_order
from capcli.pdf.scene import Scene
from capcli.pdf.tagging.parts import Role, Slot

INSIDE = 0.6


def page_slots(scene: Scene, figures: Mapping[str, Found]) -> list[Slot]:
    """A caption follows its figure. A table is one slot, since its cells are drawn row by row."""
    page, groups = scene.page, [[Slot(Role.PARAGRAPH, box)] for box in scene.tables]
    for name, found in figures.items():
        if found.page.number == page.number:
            captions = (block for legend in found.legends if legend.page == page.number for block in legend.blocks)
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
