"""Tell the images that adorn a document, or lead out of it, from those that show something."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from capcli.documents.pdf.page.parts import Ink, Mark, Page
from capcli.geometry import Box

Motif = tuple[int, ...]
"""An image's look, and its corner on the page."""

RETURNS = 3  # separate runs of pages; slides that build up one picture are a single run
FILLS = 0.8  # of a region, for an image that is all of it
THUMBNAIL = 0.025  # of the page, at most


def recurring_images(pages: Sequence[Page]) -> set[Motif]:
    """The images that keep coming back in one place, as on the slides that open each section."""
    shown: defaultdict[Motif, set[int]] = defaultdict(set)
    for page in pages:
        for image in images_in(page, page.box):
            shown[_motif(image)].add(page.number)
    return {motif for motif, numbers in shown.items() if sum(n - 1 not in numbers for n in numbers) >= RETURNS}


def is_decoration(box: Box, page: Page, motifs: Collection[Motif]) -> bool:
    """Whether a region is one of the `motifs`, or thumbnails that are links, as advertisements and teasers are."""
    images = images_in(page, box)
    if any(_motif(image) in motifs and box.share_in(image.box) > FILLS for image in images):
        # With anything drawn on it, it is the ground of a map or a diagram.
        return sum(mark.box.share_in(box) > 0.5 for mark in page.marks) == 1
    return len(images) > 1 and all(
        image.box.area < THUMBNAIL * page.box.area and any(image.box.share_in(link) > 0.5 for link in page.links)
        for image in images
    )


def _motif(image: Mark) -> Motif:
    return *image.look, round(image.box.x0), round(image.box.y0)


def images_in(page: Page, box: Box) -> list[Mark]:
    return [mark for mark in page.marks if mark.ink is Ink.IMAGE and mark.box.share_in(box) > 0.5]
