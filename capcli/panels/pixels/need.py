"""Whether OCR could find anything in a figure."""

from itertools import pairwise

from capcli.documents.sheet import Mark, Sheet
from capcli.geometry import Box

PICTURE_SHARE = 0.08  # of a figure; smaller pictures are icons and colour bars
LETTER_SIZE = 0.06  # of a figure's longer side, at most
FEWEST_LETTERS = 6  # different outlines that stand side by side; markers come in fewer shapes
MOST_LOOKED_AT = 20_000  # marks


def may_hide_print(sheet: Sheet) -> bool:
    if sheet.marks and not sheet.words:  # its font may have no map to Unicode
        return True
    unlabelled = (each.box for each in sheet.pictures if not _has_typeset_axis(each.box, sheet))
    is_pictured = sum(box.area for box in unlabelled) > PICTURE_SHARE * sheet.box.area
    return is_pictured or _has_pictured_text(sheet) or _has_outlined_text(sheet)


def _has_pictured_text(sheet: Sheet) -> bool:
    """Some writers make a small picture of each label. Icons and markers are fewer than the words, or all alike."""
    largest = LETTER_SIZE * max(sheet.box.width, sheet.box.height)
    small = [each.box for each in sheet.pictures if 0 < each.box.height < min(largest, each.box.width)]
    shapes = {round(4 * box.width / box.height) for box in small}
    return len(small) >= max(FEWEST_LETTERS, len(sheet.words)) and len(shapes) > 2


def _has_typeset_axis(box: Box, sheet: Sheet) -> bool:
    """Then the picture is a plot's data, or a photograph in axes."""
    near = (word for word in sheet.words if 0 < word.box.gap(box) < 1.5 * word.size)
    return sum(word.text.lstrip("-−").replace(".", "").isdigit() for word in near) > 3


def _has_outlined_text(sheet: Sheet) -> bool:
    largest = LETTER_SIZE * max(sheet.box.width, sheet.box.height)
    letters = [mark for mark in sheet.marks[-MOST_LOOKED_AT:] if _may_be_letter(mark, largest)]
    shapes = set()
    for before, after in pairwise(letters):
        size = max(after.box.width, after.box.height)
        if -0.1 * size < after.box.gap(before.box) < 0.6 * size and len(after.points) != len(before.points):
            shapes.add((len(after.points), round(8 * after.box.width / size)))
    return len(shapes) >= FEWEST_LETTERS


def _may_be_letter(mark: Mark, largest: float) -> bool:
    is_small = 0 < max(mark.box.width, mark.box.height) < largest
    return is_small and len(mark.points) > 5 and (mark.fill is not None or mark.curved)
