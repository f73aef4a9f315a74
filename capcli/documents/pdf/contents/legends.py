"""The entries of a plot's legend: lines of text that each follow a small sample of a line or colour."""

import re

from capcli.documents.pdf.analysis import Found
from capcli.documents.pdf.page.parts import Line
from capcli.geometry import Box

SAMPLE_GAP, SAMPLE_WIDTH, SAMPLE_HEIGHT = 2.0, 6.0, 1.6  # ems, at most
MIN_SAMPLE = 0.35  # ems; a tick is shorter
ENTRY_STEP = 2.5  # ems from one entry to the next below it, at most


def key_entries(figure: Found) -> list[str]:
    marks = [mark.box.turned(figure.turn) for mark in figure.page.marks if mark.box.share_in(figure.box) > 0.9]
    lines = [line.turned(figure.turn) for line in figure.lines if re.search(r"[^\W\d]{3}|[A-Z]{2}", line.text)]
    sampled = [(line, box) for line in lines if not line.turn and (box := _sample(line, marks))]
    entries = (line.text for line, box in sampled if any(_is_next_entry(line, box, *other) for other in sampled))
    return list(dict.fromkeys(entries))


def _sample(line: Line, marks: list[Box]) -> Box | None:
    em, box = line.size, line.box
    beside = (
        mark
        for mark in marks
        if 0 < box.x0 - mark.x1 < SAMPLE_GAP * em
        and abs(mark.centre_y - box.centre_y) < 0.4 * em
        and MIN_SAMPLE * em < mark.width < SAMPLE_WIDTH * em
        and mark.height < SAMPLE_HEIGHT * em
    )
    return max(beside, key=lambda mark: mark.width, default=None)


def _is_next_entry(line: Line, sample: Box, other: Line, other_sample: Box) -> bool:
    em = line.size
    step = abs(line.box.centre_y - other.box.centre_y)
    stacked = abs(line.box.x0 - other.box.x0) < 0.3 * em and step < ENTRY_STEP * em
    in_a_row = step < 0.3 * em and min(line.box.gap(other_sample), other.box.gap(sample)) < SAMPLE_WIDTH * em
    return line != other and (stacked or (in_a_row and abs(sample.width - other_sample.width) < 0.3 * em))
