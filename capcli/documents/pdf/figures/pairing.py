"""Give each caption on a page the region that it describes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from capcli.documents.pdf.figures.drawings import Kind
from capcli.documents.pdf.figures.regions import Side, bridged, core, facing, grown, hull_of, widened
from capcli.documents.pdf.figures.scene import Piece, Scene
from capcli.documents.pdf.layout.captions import PrintedCaption
from capcli.geometry import Box

SIDE_ODDS = {Side.ABOVE: 1.0, Side.BELOW: 0.7, Side.LEFT: 0.6, Side.RIGHT: 0.6}
HABIT_BONUS = 0.5  # for the side on which the paper's other figures lie
FARTHEST = 12.0  # ems from a worded caption to its figure
SMALLEST = 1.0  # ems; no figure is lower or narrower
ASIDE_ODDS = 0.7  # for a figure that faces only the blank beside its caption
BOXED_ODDS, TEXT_ODDS = 0.7, 0.2  # against a picture: text in a box, and bare text
TINY_ODDS, USUAL_AREA = 0.4, 60  # the odds of a speck, and the square ems that add 1 to them
GAP_COST = 0.03  # of the merit, for each em between a caption and its figure
CLASH = 0.3  # of the smaller figure; two may overlap by their margins
BLANK_MARGIN = 0.1  # of an image's height, that may reach past its caption
PLANS_KEPT = 32  # partial pairings of one page that are carried on to its next caption


@dataclass(frozen=True)
class Region:
    """A figure's place, and the caption that names it."""

    page: int
    box: Box
    caption: PrintedCaption | None = None
    side: Side | None = None
    pictured: bool = True
    """False if there is only text in it."""


class _Option(NamedTuple):
    caption: PrintedCaption
    side: Side
    pieces: frozenset[Piece]
    box: Box
    merit: float


def pair_pages(scenes: Sequence[Scene]) -> list[list[Region]]:
    """The captioned figures of each page."""
    options = [[_options(scene, caption) for caption in scene.captions if not caption.start] for scene in scenes]
    votes = Counter(option.side for page in options for option in _best_plan(page, None))
    habit = max(Side, key=votes.__getitem__)
    return [_regions(scene, _best_plan(page, habit)) for scene, page in zip(scenes, options, strict=True)]


def _options(scene: Scene, caption: PrintedCaption) -> list[_Option]:
    em, options = scene.em, []
    walls = [*scene.walls, *(other.box for other in scene.captions if other is not caption)]
    for side in Side:
        turn, origin = caption.turn + side.value, caption.box
        pieces = facing(origin, turn, scene.pieces, walls, em)
        upright, aside = side in (Side.ABOVE, Side.BELOW), 1.0
        if upright and not any(piece.is_solid for piece in pieces):
            wide = widened(origin, turn, walls, scene.page.box)
            if any(piece.is_solid for piece in facing(wide, turn, scene.pieces, walls, em)):
                origin, pieces, aside = wide, facing(wide, turn, scene.pieces, walls, em), ASIDE_ODDS
        if not (pieces := core(pieces, origin, em)):
            continue
        box = _own_share(hull_of(pieces), caption, scene) if upright else hull_of(pieces)
        if merit := _merit(pieces, box, origin, caption, upright, em):
            options.append(_Option(caption, side, frozenset(pieces), box, aside * merit * SIDE_ODDS[side]))
    return options


def _merit(pieces: list[Piece], box: Box, origin: Box, caption: PrintedCaption, upright: bool, em: float) -> float:
    kinds = {piece.kind for piece in pieces}
    gap = max(box.gap(origin), 0) / em
    if min(box.width, box.height) < SMALLEST * em or (gap > FARTHEST and not caption.is_bare):
        return 0
    if not any(piece.is_solid for piece in pieces):
        is_sure = upright and not caption.is_bare and (caption.label.separator or len(pieces) > 3)
        return TEXT_ODDS if is_sure else 0
    size = min(1.0, TINY_ODDS + box.area / (USUAL_AREA * em * em))
    return (1.0 if Kind.PICTURE in kinds else BOXED_ODDS) * size * (1 - GAP_COST * min(gap, FARTHEST))


def _own_share(box: Box, caption: PrintedCaption, scene: Scene) -> Box:
    """One picture may serve two captions that stand side by side. Each gets the part on its side."""
    own, box = caption.box.turned(caption.turn), box.turned(caption.turn)
    for other in (each.box.turned(caption.turn) for each in scene.captions if each is not caption):
        if other.y_overlap(own) > 0 and box.x_overlap(other) > other.width / 2:
            if other.x0 >= own.x1:
                box = box._replace(x1=max(box.x0, min(box.x1, (own.x1 + other.x0) / 2)))
            elif other.x1 <= own.x0:
                box = box._replace(x0=min(box.x1, max(box.x0, (other.x1 + own.x0) / 2)))
    return box.turned(-caption.turn)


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
    return max(a.share_in(b), b.share_in(a)) > CLASH


def _regions(scene: Scene, plan: tuple[_Option, ...]) -> list[Region]:
    boxes = [option.box for option in plan]
    taken = {piece for option in plan for piece in option.pieces}
    # Every figure takes its own labels before any reaches for further panels.
    for panels in (False, True):
        for index in range(len(plan)):
            walls = [*scene.walls, *(caption.box for caption in scene.captions), *boxes[:index], *boxes[index + 1 :]]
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
            option.caption,
            option.side,
            any(p.is_solid for p in option.pieces),
        )
        for box, option in zip(boxes, plan, strict=True)
    ]


def _is_nearest(piece: Piece, index: int, boxes: list[Box]) -> bool:
    return piece.is_solid or all(piece.box.gap(boxes[index]) <= piece.box.gap(box) for box in boxes)


def _clear_of(box: Box, option: _Option) -> Box:
    """An image's blank margin may reach under the caption."""
    turn = option.caption.turn + option.side.value
    box, origin = box.turned(turn), option.caption.box.turned(turn)
    if box.gap(origin) < 0 and box.centre_y < origin.y0 and box.y1 < origin.y1 + BLANK_MARGIN * box.height:
        box = box._replace(y1=origin.y0)
    return box.turned(-turn)
