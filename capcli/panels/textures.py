"""Tell hatched fills apart, whether they are drawn stroke by stroke or are a pattern that only the picture shows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from capcli.documents.sheet import PATTERN, Mark, Picture, Sheet
from capcli.geometry import Box
from capcli.panels.shapes import Floats, is_rectangle, table, visible_box

WIDEST_SPACING = 1.3  # ems between the strokes of a hatching
WIDEST_BAR = 5.0  # ems
MOST_FILLS, MOST_STROKES = 400, 20_000
PIXELS_PER_EM, LONGEST_SIDE = 28, 2_400
PLAIN = 4.0  # the mean change between pixels below which a fill is a gradient
ALIKE = 0.42  # the distance between the traits of two fills of one pattern, at most


def with_hatching_gathered(marks: Sequence[Mark], em: float) -> Sequence[Mark]:
    """A rectangle takes the place of the slanted strokes that fill it."""
    strokes = [mark for mark in marks if len(mark.points) == 2 and min(mark.box.width, mark.box.height) > 1e-3]
    if not 5 < len(strokes) < MOST_STROKES:
        return marks
    boxes, ends = table(map(visible_box, strokes)), np.array([mark.points for mark in strokes])
    slack, kinds = 0.08 * em, list[Floats]()
    hatched: dict[Mark, Mark] = {}
    used: set[Mark] = set()
    for mark in [mark for mark in marks if mark.box.area > 0.2 * em**2 and is_rectangle(mark)][:MOST_FILLS]:
        margins = (boxes - visible_box(mark)) * (1, 1, -1, -1)
        across = np.flatnonzero((margins > -slack).all(axis=1) & ((margins < slack).sum(axis=1) > 1))
        if len(across) > 1 and (traits := _hatching(ends[across], em)) is not None:
            colour = np.array(strokes[across[0]].stroke or (0, 0, 0)) / 100
            hatched[mark] = replace(mark, texture=_number(np.r_[traits, colour], kinds))
            used.update(strokes[index] for index in across.tolist())
    return [hatched.get(mark, mark) for mark in marks if mark not in used]


def _hatching(ends: Floats, em: float) -> Floats | None:
    """Whether its strokes rise, fall or do both, and how close they lie."""
    steps = ends[:, 1] - ends[:, 0]
    rises = steps.prod(axis=1) < 0
    most = rises == (rises.mean() >= 0.5)
    longest = steps[most][np.hypot(*steps[most].T).argmax()]
    normal = np.array((-longest[1], longest[0])) / np.hypot(*longest)
    gaps = np.diff(np.sort(ends[most, 0] @ normal))
    gaps = gaps[gaps > 0.03 * em]
    if not len(gaps) or abs(steps[most] @ normal).max() > 0.05 * em or np.median(gaps) > WIDEST_SPACING * em:
        return None
    return np.array((rises.mean() > 0.25, rises.mean() < 0.75, 1.5 * np.log(np.median(gaps))))


def with_pictures_as_fills(marks: Sequence[Mark], pictures: Sequence[Picture], em: float) -> Sequence[Mark]:
    """A bar's pattern may be a picture under its outline, or many small ones."""
    boxes = table(picture.box for picture in pictures[:MOST_STROKES])

    def is_filled(mark: Mark) -> bool:
        if mark.fill or mark.traced or min(mark.box.width, mark.box.height) > WIDEST_BAR * em or not is_rectangle(mark):
            return False
        inside = boxes[((boxes - mark.box) * (1, 1, -1, -1) > -0.2 * em).all(axis=1)]
        return bool((inside[:, 2:] - inside[:, :2]).prod(axis=1).sum() > 0.7 * mark.box.area)

    return (
        [replace(mark, fill=PATTERN, patterned=True) if is_filled(mark) else mark for mark in marks]
        if pictures
        else marks
    )


def with_patterns_numbered(sheet: Sheet, em: float) -> Sheet:
    patterned = [mark for mark in sheet.marks if mark.patterned and min(mark.box.width, mark.box.height) > 0.4 * em]
    if not 1 < len(patterned) <= MOST_FILLS:
        return sheet
    scale = min(PIXELS_PER_EM / em, LONGEST_SIDE / max(sheet.box.width, sheet.box.height))
    pixels, kinds = np.asarray(sheet.render(sheet.box, scale)), list[Floats]()
    numbered: dict[Mark, Mark] = {}
    for mark in sorted(patterned, key=lambda each: -each.box.area):
        inner: Box = visible_box(mark).padded(-mark.width / 2 - 1.5 / scale).moved(-sheet.box.x0, -sheet.box.y0)
        x0, y0, x1, y1 = (max(0, round(side)) for side in inner.scaled(scale))
        if (traits := _pattern(pixels[y0:y1, x0:x1].astype(np.float64))) is not None:
            numbered[mark] = replace(mark, texture=-_number(traits, kinds))
    return replace(sheet, marks=tuple(numbered.get(mark, mark) for mark in sheet.marks))


def _pattern(pixels: Floats) -> Floats | None:
    """The directions and the number of its edges, and its colour from afar."""
    if min(pixels.shape[:2]) < 4:
        return None
    down, across = np.gradient(pixels.mean(axis=2))
    edges = across + 1j * down
    strength = abs(edges)
    if strength.mean() < PLAIN:
        return None
    twice, fourfold = ((strength * np.exp(1j * times * np.angle(edges))).sum() / strength.sum() for times in (2, 4))
    colour = pixels.mean(axis=(0, 1)) / 200
    return np.asarray(np.r_[twice.real, twice.imag, 0.6 * fourfold.real, 0.7 * np.log(strength.mean()), colour])


def _number(traits: Floats, kinds: list[Floats]) -> int:
    """From 1. A new kind is added to the known ones."""
    gaps = [float(np.linalg.norm(traits - known)) for known in kinds]
    if gaps and min(gaps) < ALIKE:
        return gaps.index(min(gaps)) + 1
    kinds.append(traits)
    return len(kinds)
