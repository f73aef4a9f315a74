"""Find the elements that a tagged PDF already has for a page's figures."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from capcli.documents.pdf.tagging.alt import recorded, stated_box
from capcli.documents.pdf.tagging.parts import Slot
from capcli.documents.pdf.tagging.pieces import MARGIN, SAME_PLACE, TOUCHING, PagePieces, overlap
from capcli.documents.pdf.tagging.tree import Element, Tree
from capcli.geometry import Box, hull

NEXT_TO = 72  # points from a figure to the text that its element stands beside, at most


def figure_elements(tree: Tree, pieces: PagePieces, figures: Sequence[Slot]) -> dict[str, list[Element]]:
    """By a figure's id, the largest first. Empty for a figure that is not tagged as one."""
    tagged, boxes = pieces.tagged(), defaultdict(list)
    for box, element in tagged:
        if figure := element.within("/Figure"):
            boxes[figure].append(box)
    # A stated box is the better one for a figure that is only a part of a scan, or has no piece at all.
    for element in tree.figures:
        is_here = element.page_of() == pieces.page.objgen
        if is_here and (stated := stated_box(element.object)) and (element not in boxes or recorded(element.object)):
            boxes[element] = [stated]
    hulls = sorted(((element, hull(each)) for element, each in boxes.items()), key=lambda each: -each[1].area)
    found = {
        slot.figure: [element for element, box in hulls if overlap(box, slot.box.padded(MARGIN)) > SAME_PLACE]
        for slot in figures
    }
    return found | _by_neighbours(tree, tagged, [slot for slot in figures if not found[slot.figure]])


def heading_elements(pieces: PagePieces, headings: Sequence[Slot]) -> dict[Element, int]:
    """The paragraphs that hold a heading and nothing else, with its level. Authors often just make them bold."""
    boxes = defaultdict(list)
    for box, element in pieces.tagged():
        if (outer := element.outermost()).role == "/P" and outer.starts_on == pieces.page.objgen and box.area:
            boxes[outer].append(box)
    return {
        element: slot.level
        for element, each in boxes.items()
        for slot in headings
        if all(box.share_in(slot.box.padded(MARGIN)) > SAME_PLACE for box in each)
        and hull(each).width > TOUCHING * slot.box.width
    }


def _by_neighbours(tree: Tree, tagged: list[tuple[Box, Element]], figures: list[Slot]) -> dict[str, list[Element]]:
    """Some programs leave a drawing's element empty and without a box. Only its place in the tree tells whose it is."""
    empty = [each for each in tree.figures if not (each.has_content or stated_box(each.object))] if figures else []
    pairs = [
        (gap, slot.figure, element)
        for element in empty
        if (beside := list(_boxes_beside(element, tree, tagged)))
        for slot in figures
        if (gap := min(box.gap(slot.box) for box in beside)) < NEXT_TO
    ]
    found: dict[str, list[Element]] = {}
    for _, name, element in sorted(pairs, key=lambda pair: pair[0]):
        if name not in found and [element] not in found.values():
            found[name] = [element]
    return found


def _boxes_beside(element: Element, tree: Tree, tagged: list[tuple[Box, Element]]) -> Iterator[Box]:
    """Of what comes just before and after it, in the smallest group that holds anything."""
    inner = next((each for each in element.ancestry() if each.parent and each.parent.has_content), element)
    siblings = [each for each in tree.elements if each.parent is inner.parent and (each.has_content or each is inner)]
    place = siblings.index(inner)
    neighbours = set(siblings[max(place - 1, 0) : place + 2]) if len(siblings) > 1 else {inner.parent}
    return (box for box, owner in tagged if not neighbours.isdisjoint(owner.ancestry()))
