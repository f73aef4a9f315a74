"""Tell what each region of ink is, and give it its nodes or its labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from capcli.geometry import Box, hull
from capcli.panel import Panel
from capcli.panels.diagrams.graph import Graph, Pair
from capcli.panels.diagrams.phrases import Phrase, in_reading_order, merged
from capcli.panels.diagrams.shapes import Node
from capcli.panels.diagrams.wording import readable, spoken

# In ems.
TITLE_GAP = 1.6
LABEL_REACH = 2.0  # beside charts, text further from a region than this is theirs
PHOTO_SHARE = 0.45  # of a region, below which its photographs only illustrate a drawing
FRAGMENT = 0.2  # of the largest region: a smaller one is a key or a stray part of its neighbour
STRIP = 0.4  # of the pictures beside it: a thinner region is their colour bar or a line of text
MOST_PICTURES = 36  # a larger grid is one picture
LEAST_TICKS, MOST_TICKS = 3, 200
MANY_ARROWS = 5  # with as many labels, they make a diagram even if none could be followed
SURE_EDGES = 3  # fewer may be the arrows that annotate a plot


@dataclass(eq=False)
class _Part:
    kind: Literal["diagram", "picture", "other"]
    box: Box
    nodes: list[Node] = field(default_factory=list)


def panels_of(
    regions: Sequence[Box], graph: Graph, photos: Sequence[Box], charts: Sequence[Box], em: float
) -> Iterator[Panel]:
    parts = _without_fragments([part for box in regions for part in _parts(box, graph, photos)], charts)
    for node in (node for node in graph.nodes if node.phrases and parts):
        box = hull(phrase.box for phrase in node.phrases)
        nearest = min(parts, key=lambda part: part.box.gap(box))
        if not charts or nearest.box.gap(box) < LABEL_REACH * em:
            nearest.nodes.append(node)
    for part in in_reading_order(parts, lambda part: part.box):
        if part.kind == "diagram":
            yield _diagram(part, graph)
        elif part.kind == "picture":
            yield _picture(part, parts, em)
        else:
            yield Panel(bbox=_extent(part), phrases=_labels(part.nodes))


def _parts(region: Box, graph: Graph, photos: Sequence[Box]) -> list[_Part]:
    nodes = [node for node in graph.nodes if node.phrases and node.box.gap(region) < region.height / 8]
    axes = _rows_of_ticks(nodes)
    if _is_diagram(region, nodes, graph, has_ticks=axes > 0):
        return [_Part("diagram", region)]
    inside = [box for box in photos if box.share_in(region) > 0.5]
    # Between two numbered axes, an image is likely a heat map that was not read.
    if axes == 2 or sum(box.area for box in inside) <= PHOTO_SHARE * region.area:
        return [_Part("other", region)]
    return [_Part("picture", box) for box in (inside if len(photos) <= MOST_PICTURES else [hull(inside)])]


def _is_diagram(region: Box, nodes: Sequence[Node], graph: Graph, *, has_ticks: bool) -> bool:
    inside = {node for node in nodes if node.box.share_in(region) > 0.5}
    joints = sum(one in inside for one, _ in (*graph.edges, *graph.links))
    boxes = {node for node in inside if node.kind == "shape" and node.holds_name}
    if has_ticks:
        return joints >= SURE_EDGES or sum(boxes.issuperset(pair) for pair in graph.edges) > 1
    arrows = sum(arrow.share_in(region) > 0.5 for arrow in graph.arrows)
    return joints > 0 or (len(boxes) > 1 and arrows > 1) or min(arrows, len(_labels(nodes))) >= MANY_ARROWS


def _rows_of_ticks(nodes: Sequence[Node]) -> int:
    """In how many of the two directions several bare numbers line up."""
    numbers = [node.box for node in nodes if node.kind == "text" and node.phrases[0].is_number][:MOST_TICKS]
    rows = (sum(abs(one.centre_y - other.centre_y) < one.height / 3 for other in numbers) for one in numbers)
    columns = (sum(abs(one.x1 - other.x1) < one.height / 2 for other in numbers) for one in numbers)
    return sum(any(count >= LEAST_TICKS for count in counts) for counts in (rows, columns))


def _without_fragments(parts: Sequence[_Part], charts: Sequence[Box]) -> list[_Part]:
    """Ink that is not understood is not counted in panels either: it is one, as far as nothing lies between."""
    largest = max((part.box.area for part in parts), default=0)
    pictures = [part.box for part in parts if part.kind == "picture"]
    thinnest = STRIP * min((min(box.width, box.height) for box in pictures), default=0)
    kept = [part for part in parts if part.kind != "other"]
    for part in sorted((part for part in parts if part.kind == "other"), key=lambda part: -part.box.area):
        is_fragment = part.box.area < FRAGMENT * largest or min(part.box.width, part.box.height) < thinnest
        hosts = [each for each in kept if each.kind == "other" or (is_fragment and each.kind == "diagram")]
        host = min(hosts, key=lambda each: each.box.gap(part.box), default=None)
        apart = [*charts, *(each.box for each in kept if each is not host)]
        if host and not any(box.share_in(host.box.joined(part.box)) > 0.2 for box in apart):
            host.box = host.box.joined(part.box)
        elif not is_fragment:
            kept.append(part)
    return kept


def _phrases(nodes: Sequence[Node]) -> list[Phrase]:
    return in_reading_order((merged(node.phrases, node.name) for node in nodes), lambda phrase: phrase.box)


def _labels(nodes: Sequence[Node]) -> tuple[str, ...]:
    return readable(phrase.text for phrase in _phrases(nodes))


def _extent(part: _Part) -> Box:
    return hull([part.box, *(phrase.box for node in part.nodes for phrase in node.phrases if not phrase.is_subcaption)])


def _diagram(part: _Part, graph: Graph) -> Panel:
    members = set(part.nodes)
    edges, links = ([pair for pair in pairs if members.issuperset(pair)] for pairs in (graph.edges, graph.links))
    # Among arrows, a plain line is as often a leader, a guide or an arrow whose head was missed.
    links = links if len(links) > len(edges) else []
    joined = {node for pair in (*edges, *links) for node in pair}
    shown = [node for node in part.nodes if node in joined or (node.kind in ("shape", "picture") and node.holds_name)]
    names = _names(in_reading_order(shown, lambda node: node.phrases[0].box), joined)
    places = {node: place for place, node in enumerate(names)}

    def named(pairs: Sequence[Pair]) -> tuple[tuple[str, str], ...]:
        ordered = sorted(pairs, key=lambda pair: (places[pair[0]], places[pair[1]]))
        return tuple((names[one], names[other]) for one, other in ordered)

    return Panel(
        kind="diagram",
        bbox=_extent(part),
        nodes=tuple(dict.fromkeys(names.values())),
        edges=named(edges),
        links=named(links),
        phrases=_labels([node for node in part.nodes if node not in names]),
    )


def _names(nodes: Sequence[Node], joined: set[Node]) -> dict[Node, str]:
    """Nodes with one text are numbered where their edges would else be taken for one node's."""
    counts, seen = Counter(node.name for node in joined), Counter[str]()
    names = {}
    for node in nodes:
        seen[node.name] += 1
        names[node] = f"{node.name} ({seen[node.name]})" if counts[node.name] > 1 else node.name
    return names


def _picture(part: _Part, parts: Sequence[_Part], em: float) -> Panel:
    phrases = _phrases(part.nodes)
    titles = [each for each in phrases if _is_title(each, part, parts, em)]
    title = titles[0] if len(titles) == 1 else None
    rest = readable(each.text for each in phrases if each is not title)
    return Panel(kind="picture", bbox=part.box, title=title.text if title else None, phrases=rest)


def _is_title(phrase: Phrase, part: _Part, parts: Sequence[_Part], em: float) -> bool:
    """Above or below the picture, and clearly nearer to it than to any other."""
    box, gap = phrase.box, phrase.box.gap(part.box)
    is_centred = abs(box.centre_x - part.box.centre_x) < part.box.width / 5 and box.width < 1.3 * part.box.width
    column = (each for each in parts if each is not part and each.box.x_overlap(box) > box.width / 4)
    is_its_own = all(each.box.gap(box) > 1.5 * gap for each in column)
    is_legible = spoken(phrase.text) == phrase.text and any(map(str.isalpha, phrase.text))
    return is_centred and -box.height / 2 < gap < TITLE_GAP * em and is_its_own and is_legible
