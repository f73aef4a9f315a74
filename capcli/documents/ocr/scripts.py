"""Mark the exponents in a line, which the recognizer reads as plain digits."""

import re
from statistics import median

from capcli.documents.ocr.runs import RAISED, Run
from capcli.geometry import Box

ASTRAY = 2.5  # characters by which a place in a line is misjudged, since they differ in width
_DIGITS = re.compile(r"(?<=[\w)\]])[-−]?\d+")
_POWER = re.compile(r"(?<![\d.])10(?=[-−]?\d\d?\b)")
_ON_BASELINE = re.compile(r"[\dA-PR-Za-fhik-orstu-xz]")


def with_exponents(text: str, run: Run) -> str:
    """Where each character has a blot of its own, it is known which are raised."""
    places = [place for place, character in enumerate(text) if character != " "]
    if "^" in text or not _DIGITS.search(text):
        return text
    if len(boxes := _characters(run)) != len(places):
        return _with_power_of_ten(text, boxes, run.digit_height)
    box_at = dict(zip(places, boxes, strict=True))
    standing = [box.y1 for place, box in box_at.items() if _ON_BASELINE.match(text[place])]
    baseline = median(sorted(standing)[len(standing) // 2 :])
    raised = {place for place, box in box_at.items() if box.y1 < baseline - RAISED * run.digit_height}

    def starts_exponent(place: int) -> bool:
        found = _DIGITS.match(text, place)
        return bool(found and place - 1 not in raised and raised.issuperset(range(*found.span())))

    return "".join("^" * starts_exponent(place) + character for place, character in enumerate(text))


def _with_power_of_ten(text: str, boxes: list[Box], size: float) -> str:
    """Where letters touch, a raised digit still shows about where the text has one after a 10."""
    baseline, start = median(box.y1 for box in boxes), boxes[0].x0
    raised = (box for box in boxes if box.y1 < baseline - RAISED * size and box.height > 0.5 * size)
    places = [(box.centre_x - start) / (boxes[-1].x1 - start) * len(text) for box in raised]
    return _POWER.sub(lambda found: "10" + "^" * any(abs(found.end() - at) < ASTRAY for at in places), text)


def _characters(run: Run) -> list[Box]:
    """Blots that stand over each other are one, as those of "i" and "=" are."""
    boxes: list[Box] = []
    for _, box, _ in run.blots:
        if boxes and boxes[-1].x_overlap(box) > 0.5 * min(box.width, boxes[-1].width):
            box = box.joined(boxes.pop())
        boxes.append(box)
    return boxes
