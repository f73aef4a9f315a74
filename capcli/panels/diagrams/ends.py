"""Find what each end of a line rests on: a node, other lines, or nothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from capcli.panels.diagrams.arrows import LAST_STRETCH
from capcli.panels.diagrams.outlines import (
    BoxIndex,
    Points,
    cross,
    depth,
    distance,
    distance_to_line,
    middle_of,
    points_at,
)
from capcli.panels.diagrams.shapes import Node
from capcli.panels.diagrams.strokes import JOINT, SAMPLES, Line

# In ems.
TOUCH = 0.3
REACH, TEXT_REACH, GROUP_REACH = 1.8, 1.3, 0.7  # of an end that points at a shape, at bare text and at a group
LARGEST_DOT = 0.7  # that marks a junction
TEXT_MARGIN = 0.2
MOST_CONNECTORS = 600


class End(NamedTuple):
    has_head: bool
    node: Node | None = None
    gap: float = 0.0
    lines: tuple[Line, ...] = ()


class Landings:
    def __init__(self, nodes: Sequence[Node], lines: Sequence[Line], em: float) -> None:
        self._nodes, self._lines, self._em = nodes, lines, em
        self._node_index, self._line_index = BoxIndex(node.box for node in nodes), BoxIndex(line.box for line in lines)

    def of_connectors(self) -> dict[Line, tuple[End, End]]:
        """The ends of the lines that have a head or end near text, and of those that join them."""
        found: dict[Line, tuple[End, End]] = {}
        named = BoxIndex(node.box for node in self._nodes if node.phrases and node.kind != "text")
        lines = [line for line in self._lines if any(line.heads)]
        reach = (REACH if lines else TOUCH) * self._em
        lines += (line for line in self._lines if any(named.near(line.end(side), reach) for side in (0, 1)))
        while lines and len(found) < MOST_CONNECTORS:
            line = lines.pop(0)
            if line not in found:
                found[line] = self._end(line, 0), self._end(line, 1)
                lines += (other for end in found[line] for other in end.lines)
        # A net that was followed only in part would give edges that its other lines forbid.
        is_whole = all(line in found for line in lines)
        return {line: ends for line, ends in found.items() if is_whole and not self._is_interrupted(line, ends)}

    def _end(self, line: Line, side: int) -> End:
        em, head, far = self._em, line.heads[side], line.end(1 - side)
        point = head.tip if head else line.end(side)
        heading = head.direction if head else line.heading(side, LAST_STRETCH * em)
        near = [self._nodes[each] for each in self._node_index.near(point, REACH * em)]
        # A line does not point at the shape that it runs in.
        near = [node for node in near if node.kind == "text" or not _runs_in(line, far, node, em)]
        depths = {node: depth(node.outline, point) for node in near}
        touched = [node for node in near if node.kind != "text" and abs(depths[node]) < TOUCH * em + line.width / 2]
        faced = [node for node in touched if depth(node.outline, point + heading * em / 3) > depths[node] + em / 20]
        if faced:
            first = min(faced, key=lambda node: abs(depths[node]) + (not node.phrases) * em / 6)
            is_dot = not (head or first.phrases) and max(first.box.width, first.box.height) < LARGEST_DOT * em
            return End(False, lines=self._lines_at(first, line)) if is_dot else End(head is not None, first)
        entered = [node for node in near if node.kind in ("shape", "picture") and depths[node] > 0]
        # Lines that run to the middle of one node meet there, but are no fork.
        if not any(node.phrases for node in entered) and (met := self._lines_met(line, point, head is not None)):
            return End(head is not None, lines=met)
        if entered:
            inner = min(entered, key=lambda node: node.box.area)
            # Deep in a large shape, a line that shows points at some detail of it.
            is_at_border = depths[inner] < max(em, inner.box.height / 4) or inner.hides > line.order
            is_central = distance(point, middle_of(inner.box)) < em / 2
            return End(head is not None, inner if is_at_border or is_central else None)
        ahead = [(gap, node) for node in near if (gap := self._gap_ahead(point, heading, node)) is not None]
        gap, node = min(ahead, key=lambda pair: pair[0]) if ahead else (0.0, None)
        return End(head is not None, node, gap)

    def _is_interrupted(self, line: Line, ends: Sequence[End]) -> bool:
        """Whether it passes under a shape, so that it shows as two lines, or not at all."""
        joined = [end.node for end in ends if end.node]
        for node in (self._nodes[each] for each in self._node_index.touching(line.box)):
            if node.hides > line.order and node not in joined:
                samples = points_at(line.points, np.linspace(0, line.length, SAMPLES))
                if sum(depth(node.outline, each) > TOUCH * self._em for each in samples) > 1:
                    return True
        return False

    def _lines_met(self, line: Line, point: Points, has_head: bool) -> tuple[Line, ...]:
        reach = (TOUCH if has_head else JOINT) * self._em + line.width
        others = (self._lines[each] for each in self._line_index.near(point, reach))
        return tuple(each for each in others if each is not line and distance_to_line(each.points, point) < reach)

    def _lines_at(self, dot: Node, line: Line) -> tuple[Line, ...]:
        others = (self._lines[each] for each in self._line_index.touching(dot.box.padded(TOUCH * self._em)))
        reach = dot.box.width / 2 + TOUCH * self._em
        return tuple(e for e in others if e is not line and distance_to_line(e.points, middle_of(dot.box)) < reach)

    def _gap_ahead(self, point: Points, heading: Points, node: Node) -> float | None:
        if node.kind == "text":
            # A line that only grazes a text has it as its label.
            breadth = abs(heading[1]) * node.box.width + abs(heading[0]) * node.box.height
            if abs(cross(heading, middle_of(node.box) - point)) > 0.3 * breadth + TEXT_MARGIN * self._em:
                return None
        elif depth(node.outline, point) > 0:
            return None
        reach = {"text": TEXT_REACH, "group": GROUP_REACH}.get(node.kind, REACH)
        margin = TEXT_MARGIN if node.kind == "text" else 0.0
        gaps = np.linspace(0, reach * self._em, 11).tolist()
        return next((gap for gap in gaps if depth(node.outline, point + gap * heading) > -margin * self._em), None)


def _runs_in(line: Line, far: Points, node: Node, em: float) -> bool:
    middle = points_at(line.points, np.array(line.length / 2))
    return depth(node.outline, middle) > -em / 20 and depth(node.outline, far) > -TOUCH * em
