"""Draw what was found on a page, so that a miss can be seen and reported."""

from collections.abc import Sequence

from PIL import Image, ImageDraw

from capcli.documents.pdf.analysis import Found
from capcli.documents.pdf.figures.scene import Scene
from capcli.documents.pdf.page.reader import PdfReader
from capcli.geometry import Box

PAGE_PIXELS = 1_100
FIGURE, CAPTION, TABLE, TEXT = "#d7191c", "#2c7bb6", "#e69f00", "#b0b0b0"


def draw_page(scene: Scene, figures: Sequence[Found], reader: PdfReader) -> Image.Image:
    """The page as displayed: figures in red, captions in blue, tables in orange and running text in grey."""
    page = scene.page
    scale = PAGE_PIXELS / max(page.box.width, page.box.height)
    image = reader.render(page, page.box, scale, page.rotation - page.turn)
    draw = ImageDraw.Draw(image)

    def outline(box: Box, colour: str, width: int) -> Box:
        place = page.displayed(box).scaled(scale).padded(width)
        draw.rectangle(place, outline=colour, width=width)
        return place

    for wall in scene.walls:
        outline(wall, TABLE if wall in scene.tables else TEXT, 1)
    for caption in scene.captions:
        outline(caption.box, CAPTION, 2)
    for figure in figures:
        place = outline(figure.box, FIGURE, 2)
        name = figure.label or "no label"
        draw.text((place.x0 + 4, place.y0 + 2), name, FIGURE, font_size=16, stroke_width=2, stroke_fill="white")
    return image
