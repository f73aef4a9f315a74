"""Tell watermarks and stamps from content. They are printed through the running text, which no figure is."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capcli.documents.pdf.page.overlays import PALE, Overlay, Place
from capcli.geometry import Box

Render = Callable[[Overlay, float], Image.Image]
"""An overlay alone on a clear page, at so many pixels to a point."""

PAGE_PIXELS = 500  # along the page: a line of text is then six pixels high
PAPER = 251  # the grey level from which there is no ink
PARTLY = (0.01, 0.9)  # of a line's box that has ink, when the line runs in and out of it; a shaded box has it all
SOLID = 0.6  # of an overlay's box; letters and seals leave more of it blank
CROSSED_LINES = 2  # of running text, for an overlay that most pages have
CROSSED_LINES_ONCE = 3  # for one that they don't
BANNER = 0.25  # of the page's width
STAMP_AREA = 0.5  # of the page; larger dark ink over the text is the scan of that text
PATTERN_AREA = 0.3  # of the page


class _Look(NamedTuple):
    is_pale: bool
    is_solid: bool
    is_see_through: bool
    is_translucent: bool
    """Whether none of its ink is opaque."""
    crossed: int
    """The lines of running text that lie partly on its ink."""


def find_watermarks(pages: Sequence[Sequence[Overlay]], render: Render) -> dict[int, list[Place]]:
    """The objects to leave out of each page that has any. What one page proves holds for all."""
    copies: defaultdict[Hashable, list[Overlay]] = defaultdict(list)
    for overlay in (overlay for page in pages for overlay in page):
        copies[overlay.likeness].append(overlay)
    found: defaultdict[int, list[Place]] = defaultdict(list)
    for same in copies.values():
        is_repeated = len({overlay.page for overlay in same}) >= max(2, len(pages) / 2)
        if _is_watermark(max(same, key=lambda overlay: len(overlay.prose)), render, is_repeated=is_repeated):
            for overlay in same:
                found[overlay.page] += overlay.places
    return dict(found)


def _is_watermark(overlay: Overlay, render: Render, *, is_repeated: bool) -> bool:
    if overlay.is_added and _is_central(overlay) and _is_veil(overlay, render):
        return True
    if overlay.is_text:
        return _is_stamped_text(overlay, is_repeated=is_repeated)
    is_outermost = overlay.is_first or overlay.is_last
    if is_repeated:
        is_behind_all = is_outermost and _is_central(overlay) and overlay.is_pale is not False
        if not (is_behind_all or len(overlay.prose) >= CROSSED_LINES):
            return False
        look = _look(overlay, render)
        if look.is_solid:  # a pale photograph is a watermark, but a plain ground belongs in the crop
            return look.is_pale and overlay.is_pale is None and overlay.box.area < 0.8 * overlay.sheet.area
        return look.crossed >= CROSSED_LINES or (look.is_pale and is_behind_all)
    may_be_stamp = overlay.is_last and overlay.box.area < STAMP_AREA * overlay.sheet.area
    if not (is_outermost and _paragraph_lines(overlay) >= CROSSED_LINES_ONCE):
        return False
    look = _look(overlay, render)
    is_stamp = may_be_stamp and look.is_see_through and not look.is_solid
    return look.crossed >= CROSSED_LINES_ONCE and (look.is_pale or is_stamp)


def _is_veil(overlay: Overlay, render: Render) -> bool:
    """Faint letters across the middle of a page, which may happen to cross nothing but figures."""
    look = _look(overlay, render)
    if overlay.is_text:
        return overlay.is_large and (look.is_translucent or look.is_pale)
    is_whole = overlay.is_pale is None or all(len(place) > 1 for place in overlay.places)  # unlike a plot's last curve
    return is_whole and look.is_translucent and not look.is_solid


def _is_stamped_text(overlay: Overlay, *, is_repeated: bool) -> bool:
    box, sheet, crossed = overlay.box, overlay.sheet, len(overlay.prose)
    is_pattern = overlay.is_tiled and box.area > PATTERN_AREA * sheet.area
    if is_pattern and (overlay.is_pale or overlay.is_added or crossed):
        return overlay.is_slanted or overlay.is_added or is_repeated or crossed >= CROSSED_LINES_ONCE
    is_banner = overlay.is_large and max(box.width, box.height) > BANNER * sheet.width
    if overlay.is_large and overlay.is_slanted and (overlay.is_added or is_repeated or (is_banner and overlay.is_pale)):
        return True
    if is_repeated:
        return crossed >= (1 if overlay.is_pale else CROSSED_LINES) or bool(
            is_banner and overlay.is_pale and _is_central(overlay)
        )
    stands_out = overlay.is_slanted or (is_banner and len(overlay.places) < 40)
    return stands_out and _paragraph_lines(overlay) >= CROSSED_LINES_ONCE - overlay.is_large


def _is_central(overlay: Overlay) -> bool:
    box, sheet = overlay.box, overlay.sheet
    reach = BANNER * sheet.width
    off_centre = max(abs(box.centre_x - sheet.centre_x), abs(box.centre_y - sheet.centre_y))
    return max(box.width, box.height) > reach and off_centre < reach / 2


def _paragraph_lines(overlay: Overlay) -> int:
    """How many of the lines under an overlay are in one size. A figure's long labels seldom are so many."""
    return max(Counter(round(line.size) for line in overlay.prose).values(), default=0)


def _look(overlay: Overlay, render: Render) -> _Look:
    sheet = overlay.sheet
    scale = PAGE_PIXELS / max(sheet.width, sheet.height)
    pixels = np.asarray(render(overlay, scale).convert("LA"), np.float32)
    opacity = pixels[..., 1] / 255
    grey = 255 - (255 - pixels[..., 0]) * opacity
    ink = grey < PAPER

    def share(mask: NDArray[np.bool_], box: Box) -> float:
        x0, y0, x1, y1 = (max(0, round(side)) for side in box.moved(-sheet.x0, -sheet.y0).scaled(scale))
        part = mask[y0:y1, x0:x1]
        return float(part.mean()) if part.size else 0.0

    is_pale = overlay.is_pale
    if is_pale is None:
        is_pale = bool(ink.any() and np.percentile(grey[ink], 2) >= PALE)
    crossed = sum(PARTLY[0] < share(ink, line.box) < PARTLY[1] for line in overlay.prose)
    return _Look(
        is_pale,
        share(ink, overlay.box) > SOLID,
        share(opacity > 0.99, overlay.box) < SOLID,
        bool(opacity.max() < 0.95),
        crossed,
    )
