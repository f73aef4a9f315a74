"""Give each caption on a page the region that it describes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from capcli.pdf.captions import Legend
from capcli.pdf.drawings import Kind
from capcli.pdf.geometry import Box
from capcli.pdf.regions import Side, bridged, core, facing, grown, hull_of, widened
from capcli.pdf.scene import Piece, Scene

SIDE_ODDS = {Side.ABOVE: 1.0, Side.BELOW: 0.7, Side.LEFT: 0.6, Side.RIGHT: 0.6}
HABIT_BONUS = 0.5  # for the side on which the paper's other figures lie
FARTHEST = 12.0  # ems from a worded caption to its figure
SMALLEST = 1.0  # ems; no figure is lower or narrower
PLANS_KEPT = 32  # partial pairings of one page that are carried on to its next caption


@dataclass(frozen=True)
class Region:
    """A figure's place, and the caption that names it."""

    page: int
    box: Box
    legend: Legend | None = None
    side: Side | None = None
    pictured: bool = True
    """False if there is only text in it."""


class _Option(NamedTuple):
    legend: Legend
    side: Side
    pieces: frozenset[Piece]
    box: Box
    merit: float


def pair_pages(scenes: Sequence[Scene]) -> list[list[Region]]:
    """The captioned figures of each page."""
    options = [[_options(scene, legend) for legend in scene.legends] for scene in scenes]
    votes = Counter(option.side for page in options for option in _best_plan(page, None))
    habit = max(Side, key=votes.__getitem__)
    return [_regions(scene, _best_plan(page, habit)) for scene, page in zip(scenes, options, strict=True)]


def _options(scene: Scene, legend: Legend) -> list[_Option]:
    em, options = scene.em, []
    walls = [*scene.walls, *(other.box for other in scene.legends if other is not legend)]
    for side in Side:
        turn, caption = legend.turn + side.value, legend.box
        pieces = facing(caption, turn, scene.pieces, walls, em)
        upright, aside = side in (Side.ABOVE, Side.BELOW), 1.0
        if upright and not any(piece.is_solid for piece in pieces):
            wide = widened(caption, turn, walls, scene.page.box)
            if any(piece.is_solid for piece in facing(wide, turn, scene.pieces, walls, em)):
                caption, pieces, aside = wide, facing(wide, turn, scene.pieces, walls, em), 0.7
        if not (pieces := core(pieces, caption, em)):
            continue
        box = _own_share(hull_of(pieces), legend, scene) if upright else hull_of(pieces)
        if merit := _merit(pieces, box, caption, legend, upright, em):
            options.append(_Option(legend, side, frozenset(pieces), box, aside * merit * SIDE_ODDS[side]))
    return options


def _merit(pieces: list[Piece], box: Box, caption: Box, legend: Legend, upright: bool, em: float) -> float:
    kinds = {piece.kind for piece in pieces}
    gap = max(box.gap(caption), 0) / em
    if min(box.width, box.height) < SMALLEST * em or (gap > FARTHEST and not legend.is_bare):
        return 0
    if not any(piece.is_solid for piece in pieces):
        return 0.2 if upright and not legend.is_bare and (legend.label.separator or len(pieces) > 3) else 0
    size = min(1.0, 0.4 + box.area / (60 * em * em))
    return (1.0 if Kind.PICTURE in kinds else 0.7) * size * (1 - 0.03 * min(gap, FARTHEST))


def _own_share(box: Box, legend: Legend, scene: Scene) -> Box:
    """One picture may serve two captions that stand side by side. Each gets the part on its side."""
    own, box = legend.box.turned(legend.turn), box.turned(legend.turn)
    for other in (each.box.turned(legend.turn) for each in scene.legends if each is not legend):
        if other.y_overlap(own) > 0 and box.x_overlap(other) > other.width / 2:
            if other.x0 >= own.x1:
                box = box._replace(x1=max(box.x0, min(box.x1, (own.x1 + other.x0) / 2)))
            elif other.x1 <= own.x0:
                box = box._replace(x0=min(box.x1, max(box.x0, (other.x1 + own.x0) / 2)))
    return box.turned(-legend.turn)


def _best_plan(options: list[list[_Option]], habit: Side | None) -> tuple[_Option, ...]:
    """At most one option for each caption, with no two overlapping and the most merit in all."""
    plans: list[tuple[float, tuple[_Option, ...]]] = [(0.0, ())]
    for choices in options:
        plans += [
            (merit + option.merit * (1 + HABIT_BONUS * (option.side is habit)), (*plan, option))
            for merit, plan in plans
            for option in choices
            if not any(_clash(option.box, other.box) for other in plan)
        ]
        plans = sorted(plans, key=lambda plan: -plan[0])[:PLANS_KEPT]
    return plans[0][1]


def _clash(a: Box, b: Box) -> bool:
    return max(a.share_in(b), b.share_in(a)) > 0.3


def _regions(scene: Scene, plan: tuple[_Option, ...]) -> list[Region]:
    boxes = [option.box for option in plan]
    taken = {piece for option in plan for piece in option.pieces}
    # Every figure takes its own labels before any reaches for further panels.
    for panels in (False, True):
        for index in range(len(plan)):
            walls = [*scene.walls, *(legend.box for legend in scene.legends), *boxes[:index], *boxes[index + 1 :]]
            free = [piece for piece in scene.pieces if piece not in taken and _is_nearest(piece, index, boxes)]
            boxes[index], more = grown(boxes[index], free, walls, scene.em, panels=panels)
            taken |= more
            if panels:
                hard = [wall for wall in walls if wall not in scene.headings]
                boxes[index], more = bridged(boxes[index], [each for each in free if each not in more], hard, scene.em)
                taken |= more
    return [
        Region(
            scene.page.number,
            _clear_of(box, option),
            option.legend,
            option.side,
            any(p.is_solid for p in option.pieces),
        )
        for box, option in zip(boxes, plan, strict=True)
    ]


def _is_nearest(piece: Piece, index: int, boxes: list[Box]) -> bool:
    return piece.is_solid or all(piece.box.gap(boxes[index]) <= piece.box.gap(box) for box in boxes)


def _clear_of(box: Box, option: _Option) -> Box:
    """An image's blank margin may reach under the caption."""
    turn = option.legend.turn + option.side.value
    box, caption = box.turned(turn), option.legend.box.turned(turn)
    if box.gap(caption) < 0 and box.centre_y < caption.y0 and box.y1 < caption.y1 + 0.1 * box.height:
        box = box._replace(y1=caption.y0)
    return box.turned(-turn)
