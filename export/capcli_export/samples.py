"""Figures and questions to trace and check a model with."""

import io

from PIL import Image, ImageDraw

from capcli.models.layout import Layout, Part
from capcli.runtime.engine import Exchange


def sample_figures() -> tuple[bytes, bytes]:
    """A wide bar chart and a tall line chart."""
    bars, curve = Image.new("RGB", (480, 300), "white"), Image.new("RGB", (170, 250), "white")
    draw = ImageDraw.Draw(bars)
    for place, height in enumerate((60, 140, 220)):
        draw.rectangle((80 + 130 * place, 260 - height, 170 + 130 * place, 260), "steelblue")
        draw.text((100 + 130 * place, 268), str(2020 + place), "black", font_size=20)
    draw.line((50, 20, 50, 260, 460, 260), "black", 2)
    draw = ImageDraw.Draw(curve)
    draw.line([(20 + 14 * step, 220 - 200 / (1 + step)) for step in range(11)], "firebrick", 3)
    draw.line((15, 10, 15, 225, 165, 225), "black", 2)
    draw.text((65, 229), "Epoch", "black", font_size=16)
    return _png(bars), _png(curve)


def sample_exchanges(layout: Layout) -> list[Exchange]:
    """Of different lengths, and one with two images where the model takes that."""
    bars, curve = sample_figures()
    both: list[Part] = [bars, "What does the next chart show?", curve] if layout.follows_instructions else [curve]
    texts: dict[str, list[Part]] = {
        " Three bars that rise each year.": [bars, "What does this chart show?"],
        " The loss falls.": both,
    }
    return [
        (layout.encode_prompt(parts), [part for part in parts if isinstance(part, bytes)], layout.encode_text(answer))
        for answer, parts in texts.items()
    ]


def _png(image: Image.Image) -> bytes:
    png = io.BytesIO()
    image.save(png, "PNG")
    return png.getvalue()
