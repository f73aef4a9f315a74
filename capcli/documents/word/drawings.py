"""What a drawing is, and its alt text. Word writes DrawingML, and older files have VML."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from capcli.documents.word.package import Element, attribute, find, find_all, is_on, name_of, number
from capcli.text.fillers import is_filler

EMUS_PER_POINT = 12_700
ICON_SIDE = 30  # points; a drawing no higher is a symbol or a formula in a line of text
ROW_HEIGHT = 100  # points; floating drawings whose tops are much nearer stand side by side
_POINTS = {"pt": 1, "in": 72, "cm": 28.35, "mm": 2.835, "px": 0.75}
_SHOWING = ("blip", "imagedata", "chart", "relIds")


@dataclass(frozen=True)
class Drawing:
    element: Element

    @property
    def properties(self) -> Element | None:
        """The element that has the alt text."""
        if name_of(self.element) == "drawing":
            return find(self.element, "*/docPr")
        return next((each for each in self.element if name_of(each) in ("shape", "group", "rect")), None)

    @property
    def alt_text(self) -> str | None:
        """The drawing's own, or else what a person gave to the pictures of its group."""
        own = attribute(self.properties, "descr") or attribute(self.properties, "alt")
        inner = (each.get("descr") for each in own_elements(self.element) if name_of(each) == "cNvPr")
        return next((" ".join(text.split()) for text in (own, *inner) if text and not is_filler(text)), None)

    @property
    def size(self) -> tuple[float, float]:
        if name_of(self.element) == "drawing":
            extent = find(self.element, "*/extent")
            return number(extent, "cx") / EMUS_PER_POINT, number(extent, "cy") / EMUS_PER_POINT
        sides = re.findall(
            r"(?<![\w-])(width|height):(\d+(?:\.\d+)?)([a-z]{2})", attribute(self.properties, "style") or ""
        )
        points = {side: float(amount) * _POINTS.get(unit, 1) for side, amount, unit in sides}
        return points.get("width", 0), points.get("height", 0)

    @property
    def is_floating(self) -> bool:
        return find(self.element, "anchor") is not None

    @property
    def offset(self) -> tuple[float, float]:
        """Of a floating drawing from what it is anchored to."""
        texts = (_text(find(self.element, f"anchor/position{axis}/posOffset")) for axis in "HV")
        across, down = (int(text) / EMUS_PER_POINT if re.fullmatch(r"-?\d{1,12}", text) else 0 for text in texts)
        return across, down

    @property
    def reading_order(self) -> tuple[float, float]:
        """Among those of one paragraph. The file lists floating drawings as they were inserted."""
        return round(self.offset[1] / ROW_HEIGHT), self.offset[0]

    @property
    def is_figure(self) -> bool:
        """A text box or an arrow is none, nor is what the author has marked as decorative."""
        names = [name_of(each) for each in own_elements(self.element)]
        program = attribute(find(self.element, "OLEObject"), "ProgID") or ""
        if program.startswith("Equation") or is_on(find(self.properties, "/decorative")):
            return False
        is_group = any(name in ("wgp", "wpc", "group") for name in names)
        if self.size[1] <= ICON_SIDE:  # but a row of boxes may be as low as a line
            return is_group and self.size[0] > ICON_SIDE and find(self.element, "/t") is not None
        return (is_group and len(find_all(self.element, "/wsp")) != 1) or any(name in _SHOWING for name in names)

    @property
    def needs_caption(self) -> bool:
        """To count as a figure: it is as low as a line, or has neither words nor a picture."""
        return self.size[1] <= ICON_SIDE or not any(name_of(each) in ("t", *_SHOWING) for each in self.element.iter())


def _text(element: Element | None) -> str:
    return "" if element is None else (element.text or "").strip()


def own_elements(drawing: Element) -> Iterator[Element]:
    """Without what is in its text boxes, which are read as paragraphs."""
    for child in drawing:
        if name_of(child) not in ("txbxContent", "Fallback"):
            yield child
            yield from own_elements(child)
