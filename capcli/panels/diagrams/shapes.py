"""From closed outlines to the shapes that a reader sees: nested, each once, and solids and stacks as one."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from capcli.geometry import Box, hull
from capcli.panels.diagrams.names import is_plain, is_whole
from capcli.panels.diagrams.outlines import BoxIndex, Points, convex_hull, depth, middle_of
from capcli.panels.diagrams.phrases import Phrase
from capcli.panels.diagrams.strokes import JOINT, Line, Shape
from capcli.panels.diagrams.wording import joined, spoken
from capcli.panels.shapes import is_white

SMALLEST_SHAPE = 0.3  # ems
SEAM = 0.02  # ems
MOST_NEIGHBOURS = 12
SAME_SHAPE = 0.72  # the overlap of a shape's fill, its border and its shadow
FRONT_FACE = 0.45  # the least share of a solid, a stack or a double frame that its labelled face covers


@dataclass(eq=False)
class Node:
    outline: Points
    box: Box
    kind: Literal["shape", "picture", "group", "text"]
    phrases: list[Phrase] = field(default_factory=list)
    """Those that make up its name."""
    parent: "Node | None" = None
    hides: int = -1
    """The lines that were painted before this place don't show through it."""

    @property
    def name(self) -> str:
        return spoken(joined([phrase.text for phrase in self.phrases], are_blocks=True))

    @property
    def holds_name(self) -> bool:
        """Whether it has a name that stands in it, and not beside it."""
        return self.has_name and all(phrase.box.share_in(self.box) >= 0.3 for phrase in self.phrases)

    @property
    def has_name(self) -> bool:
        """A number is a tick or a weight, unless it is whole and has a shape. So must an operator have one."""
        name = self.name
        if not is_whole(name) or self.phrases[0].is_subcaption:
            return False
        if any(each.is_guessed for each in self.phrases):
            return is_plain(name)
        if self.kind == "text":
            return not self.phrases[0].is_number and any(map(str.isalnum, name))
        return name.isdigit() or not all(each.is_number for each in self.phrases)

    def is_within(self, other: "Node") -> bool:
        outer = self.parent
        while outer and outer is not other:
            outer = outer.parent
        return outer is other


def with_patches_joined(shapes: Sequence[Shape], em: float) -> Iterator[Shape]:
    """Areas of one colour that touch, with no border between them, show as one."""
    yield from (shape for shape in shapes if shape.is_stroked)
    patches = [shape for shape in shapes if not shape.is_stroked]
    index, touching = BoxIndex(patch.box for patch in patches), DisjointSet(range(len(patches)))
    for place, patch in enumerate(patches):
        for other in index.touching(patch.box.padded(SEAM * em))[:MOST_NEIGHBOURS]:
            if patches[other].fill == patch.fill and patch.box.gap(patches[other].box) > -em / 2:
                touching.merge(place, other)
    for places in touching.subsets():
        first, parts = patches[min(places)], [patches[each] for each in places]
        if len(parts) == 1 or is_white(first.fill):
            yield from parts
        else:
            outline = convex_hull(np.vstack([part.outline for part in parts]))
            yield replace(first, outline=outline, box=hull(part.box for part in parts))


def nested(shapes: Sequence[Shape], em: float) -> list[Node]:
    """The shapes that show, each once, the largest first."""
    large = (each for each in shapes if min(each.box.width, each.box.height) > SMALLEST_SHAPE * em)
    ordered = sorted(large, key=lambda each: -each.box.area)
    index, nodes = BoxIndex(each.box for each in ordered), dict[int, Node]()
    for place, shape in enumerate(ordered):
        larger = [each for each in index.touching(shape.box) if each in nodes]
        around = [each for each in reversed(larger) if shape.box.share_in(ordered[each].box) > 0.9]
        same = next((nodes[each] for each in larger if ordered[each].box.share_in(shape.box) > SAME_SHAPE), None)
        backdrop = next((ordered[each].fill for each in around if ordered[each].fill), None)
        hides = shape.order if shape.is_opaque else -1
        if same:
            same.hides = max(same.hides, hides)
            same.kind = "picture" if shape.is_picture else same.kind
        elif shape.is_stroked or (shape.fill and shape.fill != backdrop and (backdrop or not is_white(shape.fill))):
            parent = next((nodes[e] for e in around if depth(nodes[e].outline, middle_of(shape.box)) > 0), None)
            nodes[place] = Node(shape.outline, shape.box, "picture" if shape.is_picture else "shape", [], parent, hides)
    return list(nodes.values())


def mark_groups(shapes: Sequence[Node], with_text: Collection[Node], lines: Sequence[Line], em: float) -> None:
    """A shape is a group if it holds shapes with text, or whole arrows."""
    for node in with_text:
        outer = node.parent
        while outer:
            outer.kind, outer = "group", outer.parent
    index = BoxIndex(node.box for node in shapes)
    for line in lines:
        for place in index.around(line.box) if any(line.heads) and line.length > em / 2 else ():
            if all(depth(shapes[place].outline, line.end(side)) > 0 for side in (0, 1)):
                shapes[place].kind = "group"


def as_wholes(shapes: Sequence[Node], em: float) -> list[Node]:
    """The faces of a solid, the sheets of a stack and a double frame become one shape. What decorates a shape goes."""
    shown = [node for node in shapes if node.parent is None or node.parent.kind == "group" or node.kind == "group"]
    leaves = [node for node in shown if node.kind != "group"]
    index, touching = BoxIndex(node.box for node in leaves), DisjointSet(leaves)
    for node in leaves:
        for other in (leaves[each] for each in index.touching(node.box.padded(JOINT * em))):
            if other.parent is node.parent and not (node.phrases and other.phrases):
                touching.merge(node, other)
    sets: dict[Node, list[Node]] = {}
    for node in leaves:
        sets.setdefault(touching[node], []).append(node)
    wholes = [each for parts in sets.values() for each in _whole(parts)]
    groups = [node for node in shown if node.kind == "group"]
    for group in groups[::-1]:
        children = [node for node in (*wholes, *groups) if node.parent is group]
        if len(children) == 1 and children[0].phrases and children[0].box.area > FRONT_FACE * group.box.area:
            children[0].outline, children[0].box, children[0].parent = group.outline, group.box, group.parent
            groups.remove(group)
    return [*groups, *wholes]


def _whole(parts: list[Node]) -> list[Node]:
    named, box = [node for node in parts if node.phrases], hull(node.box for node in parts)
    if len(parts) == 1 or len(named) > 1 or (named and named[0].box.area < FRONT_FACE * box.area):
        return parts
    front = (named or parts)[0]
    outline = convex_hull(np.vstack([node.outline for node in parts]))
    return [Node(outline, box, front.kind, front.phrases, front.parent, front.hides if named else -1)]
