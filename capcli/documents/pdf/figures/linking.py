"""Join figures with captions that are printed on other pages."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from capcli.documents.pdf.figures.pairing import Region
from capcli.documents.pdf.figures.scene import Scene
from capcli.documents.pdf.layout.captions import PrintedCaption
from capcli.geometry import hull

PLATE_TEXT = 0.08  # of the page; with less running text than this, a page is given over to its figure


@dataclass
class Linked:
    """A figure, with its label and every part of its caption."""

    region: Region
    captions: list[PrintedCaption] = field(default_factory=list)

    @property
    def is_worded(self) -> bool:
        return any(not (caption.is_bare or caption.is_continuation) for caption in self.captions)


def link(scenes: Sequence[Scene], regions: Sequence[Region]) -> list[Linked]:
    """The figures in page order."""
    marked = {region.caption.label.key for region in regions if region.caption and region.caption.is_bare}
    # A caption in running text may have taken a formula for its figure, when the real one is marked elsewhere.
    regions = [each for each in regions if each.pictured or not (each.caption and each.caption.label.key in marked)]
    figures = [Linked(region, [region.caption] if region.caption else []) for region in regions]
    paired = {region.caption for region in regions}
    orphans = [caption for scene in scenes for caption in scene.captions if caption not in paired and not caption.start]
    named: dict[str, list[Linked]] = {}
    for figure in figures:
        if figure.captions and figure.captions[0].label.number:
            named.setdefault(figure.captions[0].label.key, []).append(figure)
    # Of a caption and an entry for it in a list of figures, the caption is the longer.
    for caption in sorted(orphans, key=lambda caption: (caption.is_continuation, -len(caption.label.rest))):
        for figure in named.get(caption.label.key, []) if not caption.is_bare else []:
            if (caption.is_continuation and 0 < caption.page - figure.region.page <= 2) or not figure.is_worded:
                figure.captions.append(caption)
    unnamed = {
        caption.label.key: caption for caption in orphans if caption.label.key not in named and not caption.is_bare
    }
    plates = _plates(scenes, figures)
    _match_plates(list(unnamed.values()), plates)
    on_plates = {figure.region.page: figure for figure in plates if figure.captions}
    figures = [each for each in figures if each.captions or each.region.page not in on_plates]
    for same in named.values():
        _share_caption(same)
    figures += on_plates.values()
    rests = {caption.start: caption for scene in scenes for caption in scene.captions if caption.start}
    for figure in figures:
        figure.captions += [rests[caption] for caption in figure.captions if caption in rests]
    return sorted(figures, key=lambda figure: figure.region.page)


def _plates(scenes: Sequence[Scene], figures: list[Linked]) -> list[Linked]:
    """For each page that has pictures but no caption for them, the pictures as one figure."""
    loose: dict[int, list[Region]] = {}
    for figure in figures:
        if not figure.captions:
            loose.setdefault(figure.region.page, []).append(figure.region)
    return [
        Linked(Region(page, hull(region.box for region in regions)))
        for page, regions in sorted(loose.items())
        if len(regions) == 1
        or sum(wall.area for wall in scenes[page - 1].walls) < PLATE_TEXT * scenes[page - 1].page.box.area
    ]


def _match_plates(captions: list[PrintedCaption], plates: list[Linked]) -> None:
    """A list of captions is followed by its figures in order. A lone caption faces its figure's page."""
    if not captions:
        return
    after = [plate for plate in plates if plate.region.page > captions[-1].page]
    if len(after) >= len(captions) > 1:
        for caption, plate in zip(captions, after, strict=False):
            plate.captions.append(caption)
        return
    by_page = {plate.region.page: plate for plate in plates}
    for caption in captions:
        near = [by_page.get(caption.page + step) for step in (-1, 1, 0)] + (after if len(captions) == 1 else [])
        if free := next((plate for plate in near if plate and not plate.captions), None):
            free.captions.append(caption)


def _share_caption(parts: list[Linked]) -> None:
    """A figure that runs over pages has one caption, whichever part it is printed under."""
    if worded := next((part for part in parts if part.is_worded), None):
        for part in parts:
            if not part.is_worded and part.captions[0].is_continuation:
                part.captions[:0] = worded.captions
