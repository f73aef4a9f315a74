"""Find what arrows can join: shapes with the text in or beside them, and bare text."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from capcli.documents.sheet import Picture, Sheet, Word
from capcli.geometry import Box
from capcli.panels.diagrams.outlines import BoxIndex, area, corners_of, depth, middle_of, points_at
from capcli.panels.diagrams.phrases import Phrase, phrases_of
from capcli.panels.diagrams.shapes import Node, as_wholes, mark_groups, nested, with_patches_joined
from capcli.panels.diagrams.strokes import SAMPLES, Line, Shape, Strokes
from capcli.panels.diagrams.word_checks import borders_in, checked_words

# In ems.
CAPTION_GAP = 1.3
SIDE_GAP = 0.9
ARROW_LABEL_GAP = 0.45
SMALL_SHAPE = 2.5
HEADING_BAND = 1.3  # from a group's top or bottom, where its name stands
LONGEST_NAME = 400  # characters
SHADOWED = 0.12  # the least share of a shadow that its text or shape covers
MOST_PICTURES = 400
MOST_PHRASES = 20  # of a shape, whose gaps are measured
LABEL_GAP = 1.5  # ems between the phrases of one name


def nodes_of(strokes: Strokes, sheet: Sheet, em: float) -> list[Node]:
    """Every phrase belongs to one node. A shape with no text is a node without a name."""
    words, is_parted = checked_words(sheet), borders_in(sheet, em)
    bitmaps = _real_pictures(sheet.pictures, strokes.shapes, words, em)
    framed = [Shape(corners_of(box), box, -1, is_picture=True) for box in bitmaps]
    shapes = nested([*with_patches_joined(strokes.shapes, em), *framed], em)
    index, held = BoxIndex(node.box for node in shapes), dict[Node | None, list[Word]]()
    for word in words:
        around = (shapes[place] for place in reversed(index.near(middle_of(word.box), 0)))
        held.setdefault(next((node for node in around if _holds(node, word)), None), []).append(word)
    mark_groups(shapes, [node for node in held if node], strokes.lines, em)
    bare: list[Node] = []
    for holder, inside in held.items():
        phrases = phrases_of(inside, is_parted)
        if holder and holder.kind != "group" and _is_its_text(holder, phrases, em):
            holder.phrases = phrases
            continue
        if holder and holder.kind == "shape":
            holder.kind = "group"
        bare += (Node(corners_of(each.box), each.box, "text", [each], holder) for each in phrases)
    shapes = as_wholes(shapes, em)
    named = _name_by_captions(shapes, bare, strokes.lines, em)
    return [*shapes, *(node for node in bare if node not in named)]


def _real_pictures(
    pictures: Sequence[Picture], shapes: Sequence[Shape], words: Sequence[Word], em: float
) -> Iterator[Box]:
    """Shadows and glows are bitmaps too, which lie under their text or their shape."""
    covers = [*(word.box for word in words), *(shape.box for shape in shapes if shape.is_opaque)]
    index = BoxIndex(covers)
    for box in (picture.box for picture in pictures[:MOST_PICTURES]):
        is_tiny = max(box.width, box.height) < SMALL_SHAPE * em
        least = 0.4 if is_tiny else 0.8  # a shadow is cast to one side
        on_it = [covers[each] for each in index.touching(box) if covers[each].share_in(box) > least]
        if not on_it or (not is_tiny and sum(cover.area for cover in on_it) < SHADOWED * box.area):
            yield box


def _holds(node: Node, word: Word) -> bool:
    """A label may be wider than the circle that it is centred on."""
    box, shape = word.box, node.box
    is_centred = abs(box.centre_x - shape.centre_x) + abs(box.centre_y - shape.centre_y) < shape.height / 4
    fits = box.share_in(shape) > (0.3 if is_centred and box.height < shape.height else 0.6)
    return fits and depth(node.outline, middle_of(box)) > 0


def _is_its_text(holder: Node, phrases: Sequence[Phrase], em: float) -> bool:
    """Labels that are scattered over a shape, or off a picture's middle, name the things in it."""
    first = phrases[:MOST_PHRASES]
    gaps = [min((one.box.gap(other.box) for other in phrases if other is not one), default=0) for one in first]
    is_short = sum(len(each.text) for each in phrases) <= LONGEST_NAME
    middle = holder.box.padded(-0.4 * min(holder.box.width, holder.box.height))
    central = (each for each in phrases if middle.x0 < each.box.centre_x < middle.x1)
    is_placed = holder.kind == "shape" or any(each.box.gap(middle) < em / 2 for each in central)
    return is_short and is_placed and max(gaps, default=0) < LABEL_GAP * em


def _name_by_captions(shapes: Sequence[Node], bare: Sequence[Node], lines: Sequence[Line], em: float) -> set[Node]:
    """Name the shapes that have one heading or caption, which is no other's. Gives the texts so used."""
    texts = [node for node in bare if not (node.phrases[0].is_number or node.phrases[0].is_subcaption)]
    index, line_index = BoxIndex(node.box for node in texts), BoxIndex(line.box for line in lines)
    members: dict[Node | None, list[Node]] = {}
    for node in (*shapes, *texts):
        members.setdefault(node.parent, []).append(node)
    claims: dict[Node, list[tuple[float, Node]]] = {}
    for shape in shapes:
        near = [] if shape.phrases else [texts[each] for each in index.touching(shape.box.padded(CAPTION_GAP * em))]
        inner = [text for text in near if _is_heading(text, shape, members.get(shape, ()), em)]
        fitting = inner + [text for text in near if text not in inner and _is_caption(text, shape)]
        fitting = fitting or [text for text in near if _is_side_label(text, shape, em)]
        # Loose text in a shape may be its name, and the text outside it that of something larger.
        has_loose_text = not inner and any(map(_is_lettered, members.get(shape, ())))
        if len(fitting) == 1 and not has_loose_text:
            claims.setdefault(fitting[0], []).append((max(fitting[0].box.gap(shape.box), 0.0), shape))
    used = set()
    for text, wanting in claims.items():
        (gap, shape), *others = sorted(wanting, key=lambda claim: claim[0])
        arrows = (lines[each] for each in line_index.touching(text.box.padded(em)) if any(lines[each].heads))
        # A dot's own arrows come close to its label.
        reach = gap if shape.box.width < em else max(gap, ARROW_LABEL_GAP * em)
        labels_arrow = any(_passes(each, text.box.padded(reach)) for each in arrows)
        if not labels_arrow and all(other > 2 * gap + em / 10 for other, _ in others):
            shape.phrases = text.phrases
            used.add(text)
    return used


def _is_lettered(node: Node) -> bool:
    return node.kind == "text" and any(map(str.isalpha, node.phrases[0].text))


def _passes(line: Line, box: Box) -> bool:
    points = points_at(line.points, np.linspace(0, line.length, SAMPLES))
    return bool(((points > box[:2]) & (points < box[2:])).all(axis=1).any())


def _is_heading(text: Node, group: Node, members: Sequence[Node], em: float) -> bool:
    """Centred, and above all else in the group, or its only text and at its top or bottom."""
    if text.parent is not group or len(text.name) <= 3 or not _is_centred(text, group):
        return False
    others = [node for node in members if node is not text]
    margin = min(text.box.y0 - group.box.y0, group.box.y1 - text.box.y1)
    is_alone = margin < HEADING_BAND * em and not any(node.kind == "text" for node in others)
    return is_alone or (bool(others) and all(text.box.centre_y < node.box.y0 for node in others))


def _is_centred(text: Node, shape: Node) -> bool:
    return abs(text.box.centre_x - shape.box.centre_x) < 0.2 * shape.box.width


def _is_caption(text: Node, shape: Node) -> bool:
    is_beside = text.box.y_overlap(shape.box) < text.box.height / 2
    fits = _is_centred(text, shape) and text.box.width < 3 * shape.box.width
    return text.parent is shape.parent and is_beside and fits


def _is_side_label(text: Node, shape: Node, em: float) -> bool:
    """Only a picture, or a circle too small to hold text, is labelled from the side."""
    is_level = abs(text.box.centre_y - shape.box.centre_y) < em / 2 and 0 < text.box.gap(shape.box) < SIDE_GAP * em
    is_round = abs(area(shape.outline) / shape.box.width**2 - math.pi / 4) < 0.05
    needs_label = shape.kind == "picture" or (is_round and shape.box.height < SMALL_SHAPE * em)
    return text.parent is shape.parent and is_level and needs_label
