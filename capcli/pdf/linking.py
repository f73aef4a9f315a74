"""Join figures with captions that are printed on other pages."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from capcli.pdf.captions import Legend
from capcli.pdf.geometry import hull
from capcli.pdf.pairing import Region
from capcli.pdf.scene import Scene

PLATE_TEXT = 0.08  # of the page; with less running text than this, a page is given over to its figure


@dataclass
class Linked:
    """A figure, with its label and every part of its caption."""

    region: Region
    legends: list[Legend] = field(default_factory=list)

    @property
    def is_worded(self) -> bool:
        return any(not (legend.is_bare or legend.is_continuation) for legend in self.legends)


def link(scenes: Sequence[Scene], regions: Sequence[Region]) -> list[Linked]:
    """The figures in page order."""
    marked = {region.legend.label.key for region in regions if region.legend and region.legend.is_bare}
    # A legend in running text may have taken a formula for its figure, when the real one is marked elsewhere.
    regions = [each for each in regions if each.pictured or not (each.legend and each.legend.label.key in marked)]
    figures = [Linked(region, [region.legend] if region.legend else []) for region in regions]
    paired = {region.legend for region in regions}
    orphans = [legend for scene in scenes for legend in scene.legends if legend not in paired]
    named: dict[str, list[Linked]] = {}
    for figure in figures:
        if figure.legends:
            named.setdefault(figure.legends[0].label.key, []).append(figure)
    # Of a legend and an entry for it in a list of figures, the legend is the longer.
    for legend in sorted(orphans, key=lambda legend: (legend.is_continuation, -len(legend.label.rest))):
        for figure in named.get(legend.label.key, []) if not legend.is_bare else []:
            if (legend.is_continuation and 0 < legend.page - figure.region.page <= 2) or not figure.is_worded:
                figure.legends.append(legend)
    unnamed = {legend.label.key: legend for legend in orphans if legend.label.key not in named and not legend.is_bare}
    plates = _plates(scenes, figures)
    _match_plates(list(unnamed.values()), plates)
    on_plates = {figure.region.page: figure for figure in plates if figure.legends}
    figures = [each for each in figures if each.legends or each.region.page not in on_plates]
    for same in named.values():
        _share_caption(same)
    return sorted([*figures, *on_plates.values()], key=lambda figure: figure.region.page)


def _plates(scenes: Sequence[Scene], figures: list[Linked]) -> list[Linked]:
    """For each page that has pictures but no caption for them, the pictures as one figure."""
    loose: dict[int, list[Region]] = {}
    for figure in figures:
        if not figure.legends:
            loose.setdefault(figure.region.page, []).append(figure.region)
    return [
        Linked(Region(page, hull(region.box for region in regions)))
        for page, regions in sorted(loose.items())
        if len(regions) == 1
        or sum(wall.area for wall in scenes[page - 1].walls) < PLATE_TEXT * scenes[page - 1].page.box.area
    ]


def _match_plates(legends: list[Legend], plates: list[Linked]) -> None:
    """A list of legends is followed by its figures in order. A lone legend faces its figure's page."""
    if not legends:
        return
    after = [plate for plate in plates if plate.region.page > legends[-1].page]
    if len(after) >= len(legends) > 1:
        for legend, plate in zip(legends, after, strict=False):
            plate.legends.append(legend)
        return
    by_page = {plate.region.page: plate for plate in plates}
    for legend in legends:
        near = [by_page.get(legend.page + step) for step in (-1, 1, 0)] + (after if len(legends) == 1 else [])
        if free := next((plate for plate in near if plate and not plate.legends), None):
            free.legends.append(legend)


def _share_caption(parts: list[Linked]) -> None:
    """A figure that runs over pages has one caption, whichever part it is printed under."""
    if worded := next((part for part in parts if part.is_worded), None):
        for part in parts:
            if not part.is_worded and part.legends[0].is_continuation:
                part.legends[:0] = worded.legends
