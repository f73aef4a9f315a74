"""Follow a drawing's lines from node to node. Only what is certain becomes an edge."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from scipy.cluster.hierarchy import DisjointSet

from capcli.documents.sheet import Mark, Sheet
from capcli.geometry import Box, hull
from capcli.panels.diagrams.arrows import with_heads
from capcli.panels.diagrams.ends import End, Landings
from capcli.panels.diagrams.nodes import nodes_of
from capcli.panels.diagrams.outlines import BoxIndex, distance, middle_of
from capcli.panels.diagrams.shapes import Node
from capcli.panels.diagrams.strokes import JOINT, Line, strokes_of

MOST_MARKS = 2_000  # past this a drawing is a map or a plot, and following its lines takes too long
LETTER_MARGIN = 0.15  # ems around a word, within which marks are its outlined letters or its rules
SHORTEST_LINK, BARE_GAP = 0.4, 0.8  # ems

Pair = tuple[Node, Node]


@dataclass(frozen=True)
class Graph:
    nodes: Sequence[Node]
    edges: Sequence[Pair] = ()
    links: Sequence[Pair] = ()
    arrows: Sequence[Box] = ()
    """Each with the nodes that it touches, named or not."""


def graph_of(sheet: Sheet, em: float) -> Graph:
    marks, words = sheet.marks, sheet.words
    letters = BoxIndex(word.box.padded(LETTER_MARGIN * word.size) for word in words)
    may_be_diagram = len(words) > 1 and len(marks) <= MOST_MARKS + 2 * sum(len(word.text) for word in words)
    drawn = [mark for mark in marks if not _is_lettering(mark, letters, em)] if may_be_diagram else []
    strokes = with_heads(strokes_of(drawn[:MOST_MARKS], em), em)
    nodes = nodes_of(strokes, sheet, em)
    ends = Landings(nodes, strokes.lines, em).of_connectors()
    cells = _inner_cells(nodes, em)
    edges = [pair for net in _nets(ends) for pair in _edges(net, ends, em) if cells.isdisjoint(pair)]
    links = [pair for line, each in ends.items() for pair in _link(line, each, em)]
    reached = {line: [end.node.box for end in pair if end.node] for line, pair in ends.items() if any(line.heads)}
    arrows = [hull([line.box, *boxes]) for line, boxes in reached.items() if boxes]
    return Graph(nodes, list(dict.fromkeys(edges)), list(dict.fromkeys(links)), arrows)


def _is_lettering(mark: Mark, letters: BoxIndex, em: float) -> bool:
    return not mark.stroke and mark.box.width < 2 * em and bool(letters.around(mark.box))


def _inner_cells(nodes: Sequence[Node], em: float) -> set[Node]:
    """An arrow at the middle of a row or column of touching boxes means all of them."""
    boxes = [node for node in nodes if node.kind == "shape" and node.phrases]
    index, cells = BoxIndex(node.box for node in boxes), set()
    for node in boxes:
        (x0, y0, x1, y1), (x, y), seam = node.box, middle_of(node.box), JOINT * em
        for sides in (((x0 - seam, y), (x1 + seam, y)), ((x, y0 - seam), (x, y1 + seam))):
            if all(index.around(Box(*side, *side)) for side in sides):
                cells.add(node)
    return cells


def _nets(ends: Mapping[Line, Sequence[End]]) -> list[list[Line]]:
    """The lines that hang together by forks and elbows."""
    nets = DisjointSet(ends)
    for line, pair in ends.items():
        for other in (other for end in pair for other in end.lines if other in ends):
            nets.merge(line, other)
    return [sorted(net, key=lambda line: line.order) for net in nets.subsets()]


def _edges(net: Sequence[Line], ends: Mapping[Line, Sequence[End]], em: float) -> Iterator[Pair]:
    whole = [line for line in net if any(line.heads) and all(end.node for end in ends[line])]
    pairs = [(tail, head) for line in whole for tail, head in (ends[line], ends[line][::-1]) if head.has_head]
    outer = [(line, end) for line in net for end in ends[line] if not end.lines]
    heads = [end for _, end in outer if end.has_head]
    tails = [(line, end) for line, end in outer if not end.has_head]
    # With several of both, a net does not show which leads to which.
    is_fork, is_merge = _are_at_one_place([end for _, end in tails]), _are_at_one_place(heads)
    if len(net) > 1 and (is_fork or is_merge) and not _has_loop(net, ends):
        sure = [end for line, end in tails if is_fork or _feeds(line, end, whole)]
        pairs += product(sure, heads)
    for tail, head in pairs:
        is_meant = not _is_key(tail, head, em) and not _is_adrift(tail, head, em)
        if is_meant and tail.node and head.node and _can_join(tail.node, head.node):
            yield tail.node, head.node


def _are_at_one_place(ends: Sequence[End]) -> bool:
    return len(ends) == 1 or (len({end.node for end in ends}) == 1 and ends[0].node is not None)


def _has_loop(net: Sequence[Line], ends: Mapping[Line, Sequence[End]]) -> bool:
    """Lines that enclose something are a box or a grid. Three that meet in a point enclose nothing."""
    inner = [line for line in net if not any(line.heads) and all(end.lines for end in ends[line])]
    return len(inner) > 3


def _feeds(line: Line, end: End, whole: Sequence[Line]) -> bool:
    """A straight line without a head from the side of an arrow may as well lead to a remark."""
    is_remark = bool(whole) and not any(line.heads) and line.length < 1.05 * distance(line.end(0), line.end(1))
    return end.node is not None and end.node.kind != "text" and not is_remark


def _can_join(one: Node, other: Node) -> bool:
    is_apart = one is not other and not one.is_within(other) and not other.is_within(one)
    return is_apart and one.has_name and other.has_name


def _is_adrift(tail: End, head: End, em: float) -> bool:
    """With no shape at either end, only a short gap shows that the texts are meant."""
    is_bare = all(end.node and end.node.kind == "text" for end in (tail, head))
    return is_bare and max(tail.gap, head.gap) > BARE_GAP * em


def _is_key(tail: End, head: End, em: float) -> bool:
    """In a legend, an arrow stands close before its meaning, and apart from whatever lies behind it."""
    if not (head.node and tail.node and head.node.kind == "text") or tail.has_head:
        return False
    is_rightwards = tail.node.box.x1 < head.node.box.x0 and tail.node.box.y_overlap(head.node.box) > 0
    return is_rightwards and tail.gap > (head.gap + em / 3 if tail.node.kind == "text" else em / 2)


def _link(line: Line, ends: Sequence[End], em: float) -> Iterator[Pair]:
    one, other = (end.node for end in ends)
    is_plain = not any(line.heads) and line.length > SHORTEST_LINK * em and all(end.gap < em / 2 for end in ends)
    if is_plain and one and other and one.kind == other.kind == "shape" and _can_join(one, other):
        yield one, other
